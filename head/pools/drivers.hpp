#pragma once

#include <map>

#include "core/base/loop.hpp"
#include "head/state/ledger.hpp"

namespace pastor {

/// Creates and destroys what the leases ask for, each step in a `pastor-pool` of its own. A step
/// that outlives this head finishes, and the next one waits for it.
class Drivers {
public:
    struct Handlers {
        std::function<void(const Callback& work)> transaction;
        /// The head's variables that the lease's programs must not inherit.
        std::function<Strings(const Lease&)> withheld;
    };

    Drivers(Loop& loop, Ledger& ledger, fs::path folder, Handlers handlers);

    void catch_up();
    /// How to reach the machine.
    Address address_of(const Lease& lease) const;

private:
    struct Step {
        explicit Step(Loop& loop) : retry(loop) {}

        Lease::State state = Lease::State::creating;
        pid_t child = 0;
        std::string output;
        std::optional<Stream> stream;
        Timer retry;
        Seconds back_off{1};
    };

    void start(const Lease& lease, Step& step);
    void finish(const std::string& name, const std::optional<std::string>& failure);

    Loop& loop_;
    Ledger& ledger_;
    fs::path folder_;
    Handlers handlers_;
    std::map<std::string, Step> steps_;
};

}  // namespace pastor
