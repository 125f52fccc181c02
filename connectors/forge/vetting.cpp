#include "connectors/forge/vetting.hpp"

#include "connectors/steps.hpp"

namespace pastor::connectors {

Access Vetting::access_of(const std::string& user) {
    if (forge_.token().empty()) {
        return Access::unknown;
    }
    if (user.empty()) {
        return Access::none;
    }
    if (!access_.contains(user)) {
        const Access access = forge_.access_of(user);
        if (access == Access::unknown && !std::exchange(was_refused_, true)) {
            warn(fmt::format("{}, so writers count as strangers; {}", refusal(), token_advice()));
        }
        access_[user] = access;
    }
    return access_.at(user);
}

void Vetting::judge(const Issue& issue, const std::string& label, std::optional<Time> asked_at,
                    ItemFacts& facts) {
    const Access access = access_of(issue.author);
    if (access == Access::write) {
        facts.stranger.reset();
        return;
    }
    const std::string who = issue.author.empty() ? "a deleted account" : clip(issue.author, 60);
    if (forge_.token().empty()) {
        facts.stranger = fmt::format("{}'s access cannot be checked without a token", who);
        return;
    }
    facts.stranger = access == Access::unknown
                         ? fmt::format("{}'s access cannot be checked: {}", who, refusal())
                         : who + " is not known to have write access";
    if (label.empty() && !asked_at) {
        return;
    }
    const IssueHistory history = forge_.history_of(issue, label);
    if (asked_at && history.changed_at < *asked_at && is_unchanged_since(issue, *asked_at)) {
        facts.vouched = true;
        return;
    }
    const auto objection = label.empty() ? "it may have been edited since a writer asked; ask again"
                                         : label_objection(issue, label, history);
    facts.vouched = !objection;
    *facts.stranger += objection ? ", and " + *objection : "";
}

std::optional<Time> Vetting::labelled_at(const Issue& issue, const std::string& label) {
    const IssueHistory history = label.empty() ? IssueHistory{} : forge_.history_of(issue, label);
    return access_of(history.labelled_by) == Access::write ? std::optional(history.labelled_at)
                                                           : std::nullopt;
}

std::string Vetting::refusal() const {
    return fmt::format("the token may not ask for a user's permission (403), which takes {}",
                       forge_.what_access_takes());
}

bool Vetting::is_unchanged_since(const Issue& issue, Time time) {
    const bool is_untouched = issue.updated_at <= time && time <= issue.updated_at + Seconds(1);
    return is_untouched || forge_.is_unedited_since(issue, time);
}

std::optional<std::string> Vetting::label_objection(const Issue& issue, const std::string& label,
                                                    const IssueHistory& history) {
    // An issue template applies its labels in the author's name.
    if (const Access access = access_of(history.labelled_by); access != Access::write) {
        return access == Access::unknown
                   ? fmt::format("the access of {}, who applied the label, cannot be checked",
                                 clip(history.labelled_by, 60))
                   : fmt::format("no writer applied the label {}", label);
    }
    if (!history.changed_after_label && is_unchanged_since(issue, history.labelled_at)) {
        return std::nullopt;
    }
    return fmt::format("it may have been edited since it was labelled; apply {} again", label);
}

}  // namespace pastor::connectors
