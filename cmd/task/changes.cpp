#include "cmd/cli/arguments.hpp"
#include "cmd/cli/local_keep.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/pulls.hpp"
#include "core/api/workspace.hpp"

namespace pastor::cli {
namespace {

constexpr Option kChangedTask{
    "ID...",
    "The tasks, such as t-7; or a range, such as t-30..t-37, for those that have a change"};

bool means_no_change(const Error& failure) {
    return contains(std::array{"task_not_found", "no_workspace", "no_changes"}, failure.code());
}

/// `act` prints for a person, and returns the task's JSON.
using ChangeAction = Json (*)(const Invocation&, TaskId, bool is_one_of_several);

/// One that fails does not keep the others from their turn.
void for_each_change(const Invocation& call, ChangeAction act) {
    const api::TaskRanges ranges = task_ranges(call, "ID");
    if (ranges.size() == 1 && !contains(call.value("ID").value(), '.')) {
        const Json result = act(call, ranges[0].first, false);
        return call.json() ? print_json(result) : void();
    }
    Json results = Json::array();
    std::vector<Error> failures;
    for (const auto& [first, last] : ranges) {
        if (last - first >= static_cast<TaskId>(kMaxBatchTasks)) {
            throw UsageError(fmt::format("a range may have {} tasks", kMaxBatchTasks));
        }
        for (TaskId offset = 0; offset <= last - first; ++offset) {
            try {
                results.push_back(act(call, first + offset, true));
            } catch (const Error& failure) {
                if (first == last || !means_no_change(failure)) {
                    failures.push_back(failure);
                }
            }
        }
    }
    if (call.json()) {
        print_json(results);
    }
    for (std::size_t at = 0; at + 1 < failures.size(); ++at) {
        notify(failures[at].what());
    }
    if (!failures.empty()) {
        throw Error(failures.back());
    }
    if (results.empty()) {
        throw Error("no_changes", "none of those tasks has a change");
    }
}

Json diff(const Invocation& call, TaskId id, bool is_one_of_several) {
    std::string whole;
    const api::TaskDiff request{.id = id, .stat = call.has("--stat"), .live = true};
    auto workspace = call.head.call(request, IfDown::read_store,
                                    [&](const api::DiffPiece& piece) { whole += piece.text; });
    if (call.json()) {
        workspace.json["diff"] = request.stat ? Json() : Json(whole);
        return workspace.json;
    }
    if (is_one_of_several) {
        const auto task = call.head.call(api::TaskDescribe{id, true, true}, IfDown::read_store);
        print(printable_line(fmt::format("# {} {}", task_name(id), task.spec.repo.value_or(""))) +
              "\n");
    }
    print(request.stat ? workspace.stat : whole);
    if (workspace.state == Workspace::State::unchanged) {
        notify("it changed nothing");
    } else if (!request.stat && !workspace.remarks.empty()) {
        notify(join(workspace.remarks, " "));
    }
    return workspace.json;
}

/// Tells what the machine has left in place.
void tell_what_is_left(const api::WorkspaceRow& workspace) {
    for (const std::string& sentence : workspace.left) {
        notify(sentence);
    }
    if (workspace.stays) {
        notify(fmt::format("so its workspace stays, until `pastor task discard {}`",
                           task_name(workspace.task)));
    }
}

Received<api::KeptWorkspace> keep_change(const Invocation& call, const api::TaskKeep& request) {
    if (request.here) {
        const LocalRepo repo(fs::current_path());
        return keep_in(repo, call.head, request, call.head.call(request));
    }
    return finish_keeping(call.head, request, call.head.call(request));
}

/// Stops those that still run. One that has been kept stays kept.
void discard_other_tries(const Invocation& call, const api::TaskRow& kept) {
    const FanOut tries = kept.tries.value();
    api::TaskRanges others{{tries.first, kept.id - 1}, {kept.id + 1, tries.last}};
    call.head.call(api::TaskCloseUnfinished{others});
    for (TaskId id = tries.first; id <= tries.last; ++id) {
        try {
            if (id == kept.id) {
                continue;
            }
            if (call.head.call(api::TaskDescribe{id, true, true}).state == State::closed) {
                call.head.call(api::TaskClose{id, true});  // Which waits until it has stopped.
            }
            call.head.call(api::TaskDiscard{id});
            notify("discarded the changes of " + task_name(id));
        } catch (const Error& failure) {
            if (!means_no_change(failure)) {
                throw;
            }
        }
    }
}

/// A discard is final, and the first id of the tries is easily taken for the best.
void require_no_try_has_passed(const Invocation& call, const api::TaskRow& chosen) {
    for (const api::OutcomeRow& other :
         call.head.call(api::TaskCompare{{{chosen.id, chosen.id}}})) {
        if (other.verified == true && other.workspace == Workspace::State::changed) {
            throw Error("usage_error",
                        "{0} has not passed, and {1} has; keep {1}, or discard it yourself first",
                        task_name(chosen.id), task_name(other.id));
        }
    }
}

Json keep(const Invocation& call, TaskId id, bool is_one_of_several) {
    const api::TaskRow task = call.head.call(api::TaskDescribe{id, true, true});
    const bool discards_others = call.has("--discard-others");
    if (discards_others && (!task.tries || is_one_of_several)) {
        throw UsageError("--discard-others takes one task, which was started with --tries");
    }
    if (discards_others && task.verified == false) {
        require_no_try_has_passed(call, task);
    }
    const bool pr = call.has("--pr") || call.has("--to");
    const auto options = pull_options_of(call);
    if (options && !pr) {
        throw UsageError("those flags are for a pull request, so add --pr");
    }
    if (pr && call.has("--here")) {
        throw UsageError("give either --here or --pr");
    }
    const api::TaskKeep request{.id = id,
                                .branch = call.value("--branch"),
                                .here = call.has("--here"),
                                .pr = pr,
                                .to = call.value("--to"),
                                .untracked = call.has("--untracked"),
                                .takes_bundle = !call.head.remote(),
                                .pull = options};
    const auto workspace = keep_change(call, request);
    if (!call.json()) {
        print(
            printable_line(fmt::format("{}kept as {}", is_one_of_several ? task_name(id) + " " : "",
                                       workspace.kept_as.value_or(""))) +
            "\n");
    }
    if (workspace.collected_again) {
        notify(
            "its workspace was collected again, and had changed; `pastor task diff` shows what was "
            "kept");
    }
    tell_what_is_left(workspace);
    const auto pull = pr ? call.head.call(api::TaskDescribe{id, true, true}).pull : std::nullopt;
    for (const std::string& warning : pull ? pull->warnings : Strings{}) {
        notify(printable_line(warning));
    }
    if (task.verified == false) {
        notify(task_name(id) + " has not passed its checks or review");
    }
    if (task.from && pull && pull->base.starts_with(default_branch_of(*task.from))) {
        notify(fmt::format("that is on top of the pull request of {}", task_name(*task.from)));
    } else if (task.from) {
        notify(fmt::format("that also holds the work that {} started from, in {}", task_name(id),
                           task_name(*task.from)));
    }
    if (discards_others) {
        discard_other_tries(call, task);
    }
    return workspace.json;
}

Json discard(const Invocation& call, TaskId id, bool /*is_one_of_several*/) {
    const auto workspace = call.head.call(api::TaskDiscard{id});
    if (!call.json()) {
        print(
            fmt::format("discarded {} of {}\n",
                        workspace.state == Workspace::State::kept ? "what was left" : "the changes",
                        task_name(workspace.task)));
    }
    tell_what_is_left(workspace);
    return workspace.json;
}

}  // namespace

std::vector<Command> task_change_commands() {
    return {
        {"diff",
         "Show all that a task changed in its workspace, committed or not",
         "pastor task diff t-31 --stat",
         {kChangedTask, {"--stat", "Only the files, and how much of each"}, kJson},
         [](const Invocation& call) { for_each_change(call, diff); }},
        {"keep",
         "Bring a task's change into its repo as a branch, and remove its workspace",
         "pastor task keep t-31 --branch fix-export",
         {kChangedTask,
          {"--branch NAME", "The branch; else the task's own"},
          {"--here", "Into the repo of this folder, not the one on the task's machine"},
          {"--pr", "Have the head push it, and open a draft pull request"},
          {"--to URL", "The repository for --pr, if it is not the repo's origin on a known server"},
          {"--title TEXT", "The pull request's title; else the agent's"},
          {"--body TEXT", "Its description; else the agent's summary"},
          {"--body-file FILE", "Take that from a file, or from stdin with -"},
          {"--base BRANCH", "What it goes into; else the branch that the task started from"},
          {"--ready", "Ready for review, and not a draft"},
          {"--label NAME...", "Give it this label; may repeat"},
          {"--reviewer USER...", "Ask this user, or ORG/TEAM, for a review; may repeat"},
          {"--follow", "Fix its failed checks, reviews and conflicts until it is merged"},
          {"--untracked", "Even if it has over a thousand files that nobody added to git"},
          {"--discard-others", "Then stop its other tries, and drop their changes"},
          kJson},
         [](const Invocation& call) { for_each_change(call, keep); }},
        task_follow_command(),
        {"discard",
         "Drop a task's change, and remove its workspace",
         "pastor task discard t-31",
         {kChangedTask, kJson},
         [](const Invocation& call) { for_each_change(call, discard); }},
    };
}

}  // namespace pastor::cli
