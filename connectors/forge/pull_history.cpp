#include "connectors/forge/pull_history.hpp"

#include "core/protocol/frames.hpp"

namespace pastor::connectors {
namespace {

/// A machine's set-up trusts a change's foundation, so that is never in an unmerged pull request.
PullCommits commits_of(Forge& forge, const Mirror& mirror, const Pull& pull,
                       const PullHistory& history, const std::string& base_tip) {
    const auto fork_from = [&](const std::string& commit) {
        return std::string(trim(mirror.read({"merge-base", history.head, commit})));
    };
    const std::string main = forge.default_branch();
    const std::string& base = pull.issue.base_branch;
    const auto own = base == main ? std::vector<Pull>{} : forge.pulls_from(base);
    const bool is_stacked = !own.empty() && !own.front().is_merged;
    const std::string fork = fork_from(base_tip);
    const std::string foundation = is_stacked ? fork_from(Mirror::ref_of(main)) : fork;
    PullCommits commits{{0, foundation, fork, history.head, true}};
    if (history.has_conflict) {
        commits.merge = {0, is_stacked ? foundation : base_tip, base_tip, history.head, true, true};
    }
    return commits;
}

}  // namespace

PullHistory history_of(Forge& forge, const Mirror& mirror, const Pull& pull,
                       const std::function<bool(const PullHistory&)>& wants_commits) {
    const auto head = mirror.tip_of(pull.head_branch);
    const auto base = mirror.tip_of(pull.issue.base_branch);
    if (!head || !base) {
        return {.head = pull.issue.head_commit, .no_commits = "its branch or its base is gone"};
    }
    if (!mirror.ask({"merge-base", *head, *base})) {
        return {.head = *head, .no_commits = "it has no history in common with its base"};
    }
    PullHistory history{*head};
    if (!mirror.holds(*head, *base)) {
        const auto known = pull.has_conflict && *head == pull.issue.head_commit
                               ? pull.has_conflict
                               : mirror.would_conflict(*head, *base);
        history.has_conflict = known.value_or(false);
        if (!known) {
            history.doubt =
                "git cannot say whether it conflicts with its base, which takes git 2.38";
        }
    }
    if (!wants_commits(history)) {
        return history;
    }
    const PullCommits commits = commits_of(forge, mirror, pull, history, *base);
    Strings tips{*head};
    if (commits.merge && commits.merge->foundation != *base) {
        tips.push_back(*base);
    }
    const std::string& foundation = commits.change.foundation;
    std::string bundle = foundation == *head ? "" : mirror.bundle(tips, foundation);
    if (std::ssize(bundle) > kMaxBundleBytes) {
        history.no_commits = "its commits are too large to travel to a machine";
    } else {
        history.commits = commits;
        history.bundle = std::move(bundle);
    }
    return history;
}

}  // namespace pastor::connectors
