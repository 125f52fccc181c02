#pragma once

#include <functional>

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// Text with `{{ item.title }}` placeholders. It is cut up once, when it is read, so nothing
/// that a value holds can ever become a placeholder.
class Template {
public:
    struct Part {
        std::string text;
        /// The placeholder after `text`, such as "item.title"; empty for the last part.
        std::string variable;
    };

    Template() = default;

    /// Knows `item.*` and `job.name`, and with `has_task` also `task.id`. Throws an `Error`.
    Template(std::string_view text, bool has_task);

    const std::vector<Part>& parts() const { return parts_; }
    const std::string& source() const { return source_; }
    bool is_constant() const { return parts_.size() <= 1; }

    /// What to put in place of a variable, given its name and its value as text.
    using Insert = std::function<std::string(const std::string& variable, std::string value)>;

    /// `values` is `{"item": …, "job": …, "task": …}`. Throws an `Error` past 4 MiB.
    std::string expand(const Json& values, const Insert& insert = {}) const;

    /// The same for a path or a ref: throws if an item's value could lead anywhere else.
    std::string expand_path(const Json& values) const;

private:
    std::string source_;
    std::vector<Part> parts_;
};

bool is_item_variable(std::string_view variable);

/// Without control characters, but for newline and tab.
std::string without_controls(std::string_view text);

}  // namespace pastor
