#pragma once

#include "core/base/loop.hpp"
#include "core/config/provider.hpp"

namespace pastor {

struct Key {
    /// Empty where a provider has none, as a local server need not.
    std::string value;
    /// Why its source gave none, and the fix.
    std::optional<std::string> failure = {};
};

/// How to give a provider a key that works.
std::string key_fix(const Provider& provider);

/// The providers' keys. One from a program is kept in memory for a few minutes, and nowhere else.
class Keys {
public:
    using OnKey = std::function<void(const Key&)>;

    explicit Keys(Loop& loop) : loop_(loop) {}

    /// Calls back, at once or later, unless the caller has let go of `on_key` by then.
    void fetch(const Provider& provider, const std::shared_ptr<OnKey>& on_key);
    void forget_all();

private:
    struct Entry {
        Key key;
        std::chrono::steady_clock::time_point good_until;
        std::vector<std::weak_ptr<OnKey>> waiting;
        std::string printed;
        std::optional<Stream> lookup;
    };

    void look_up(const Provider& provider, const Strings& command, Entry& entry);

    Loop& loop_;
    /// By the command that gives each.
    std::map<Strings, Entry> entries_;
};

}  // namespace pastor
