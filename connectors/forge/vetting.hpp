#pragma once

#include <map>

#include "connectors/forge/forge.hpp"
#include "core/jobs/item.hpp"

namespace pastor::connectors {

/// Finds out whether text comes from, or was approved by, someone with write access. Whatever
/// cannot be shown counts against it.
class Vetting {
public:
    explicit Vetting(Forge& forge) : forge_(forge) {}

    Access access_of(const std::string& user);

    /// Sets `stranger` and `vouched`. A writer vouches for it by applying `label`, or else by
    /// asking for the work at `asked_at`.
    void judge(const Issue& issue, const std::string& label, std::optional<Time> asked_at,
               ItemFacts& facts);

    /// When a writer applied it, if one did.
    std::optional<Time> labelled_at(const Issue& issue, const std::string& label);

    /// Whether the forge would not say what someone may do.
    bool was_refused() const { return was_refused_; }

private:
    std::string refusal() const;
    bool is_unchanged_since(const Issue& issue, Time time);
    /// Why the label is no writer's approval of the text as it stands; nothing if it is.
    std::optional<std::string> label_objection(const Issue& issue, const std::string& label,
                                               const IssueHistory& history);

    Forge& forge_;
    std::map<std::string, Access> access_;
    bool was_refused_ = false;
};

}  // namespace pastor::connectors
