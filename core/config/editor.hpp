#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// Changes the `[[machine]]`, `[[flock]]` and `[repos.NAME]` tables of valid TOML, and leaves every
/// other byte as it is. A line that is only a comment is never removed.
class Editor {
public:
    /// The table under `[[kind]]` that has this `name`, or else `[kind.name]`.
    struct Entry {
        std::string kind;
        std::string name;
    };

    explicit Editor(std::string_view text);
    std::string text() const;

    bool has_any(const std::string& kind) const;
    /// With no `keys`, whether the entry exists.
    bool has(const Entry& entry, const Strings& keys = {}) const;

    void add(const Entry& entry);
    /// As `[kind.name]`.
    void add_named(const Entry& entry);
    /// `keys` is one key, or a table's and one of its own. A null `value` changes nothing.
    void set(const Entry& entry, const Strings& keys, const Json& value);
    /// With no `keys`, the whole entry. What is not there is left alone.
    void erase(const Entry& entry, const Strings& keys = {});

private:
    std::string byte_order_mark_;
    std::string text_;
    std::string newline_;
};

}  // namespace pastor
