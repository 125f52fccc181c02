#pragma once

#include <set>

#include "connectors/github/forge.hpp"
#include "core/jobs/item.hpp"

namespace pastor::connectors {

/// Finds out whether an issue's text comes from, or was approved by, someone with write access.
/// Whatever cannot be shown counts against it.
class Vetting {
public:
    Vetting(Forge& forge, std::string label) : forge_(forge), label_(std::move(label)) {}

    /// Sets `stranger` and `vouched`.
    void judge(const Json& issue, bool is_pull, ItemFacts& facts);
    /// Whether the forge would not say what someone may do.
    bool was_refused() const { return !refused_.empty(); }

private:
    std::string refusal() const;
    bool can_write(const std::string& login);
    /// Why the label is no writer's approval of the text as it stands; nothing if it is.
    std::optional<std::string> label_objection(const Json& issue, bool is_pull);
    bool unedited_since(const Json& issue, Time labelled);

    Forge& forge_;
    std::string label_;
    std::map<std::string, bool> writers_;
    std::set<std::string> refused_;
};

}  // namespace pastor::connectors
