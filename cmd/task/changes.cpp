#include "cmd/cli/local_repo.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::cli {
namespace {

constexpr Option kTask{"ID", "The task, such as t-7"};

void diff(const Invocation& call) {
    std::string whole;
    Json request = task_request(call, "task.diff", chosen_task(call));
    request["stat"] = call.has("--stat");
    Json workspace = call.head.call(std::move(request), IfDown::read_store, [&](const Json& piece) {
        call.json() ? void(whole += text_of(piece, "text")) : print(text_of(piece, "text"));
    });
    if (call.json()) {
        workspace["diff"] = call.has("--stat") ? Json() : Json(whole);
        return print_json(workspace);
    }
    if (call.has("--stat")) {
        print(text_of(workspace, "stat"));
    }
    if (workspace["state"] == "unchanged") {
        notify("it changed nothing");
    } else if (!call.has("--stat") && !workspace["remarks"].empty()) {
        notify(join(workspace["remarks"].get<Strings>(), " "));
    }
}

/// Tells what the machine has left in place.
void tell_what_is_left(const Invocation& call, const Json& workspace) {
    for (const Json& sentence : member(workspace, "left")) {
        notify(sentence.get<std::string>());
    }
    if (member(workspace, "stays") == true) {
        notify(fmt::format("so its workspace stays, until `pastor task discard {}`",
                           task_name(chosen_task(call))));
    }
}

Json keep_here(const Invocation& call, Json request) {
    const LocalRepo repo;
    const Json change = call.head.call(request, IfDown::start_head);
    if (member(change, "bundle").is_null()) {
        throw Error("no_changes", "it was kept meanwhile, as {}", text_of(change, "kept_as"));
    }
    const auto named = call.value("--branch");
    const std::string tip = to_hex(from_hex(text_of(change, "tip")));
    std::string branch = named.value_or(text_of(change, "branch"));
    if (!is_ref_name(branch)) {
        throw UsageError(fmt::format("\"{}\" is not a branch's name", clip(branch, 80)));
    }
    repo.take(from_hex(text_of(change, "bundle")), to_hex(from_hex(text_of(change, "base"))));
    if (!named && branch.starts_with(default_branch_of(chosen_task(call)))) {
        branch = repo.free_name(branch, tip);
    }
    const auto before = repo.move_forward(branch, tip);
    request.update(
        {{"op", "task.kept"}, {"as", fmt::format("branch {} of {}", branch, repo.root())}});
    try {
        Json workspace = call.head.call(std::move(request), IfDown::start_head);
        workspace["collected_again"] = member(change, "collected_again");
        return workspace;
    } catch (const Error& failure) {
        if (failure.code() == "not_kept") {
            repo.move_back(branch, tip, before);
        }
        throw;
    }
}

void keep(const Invocation& call) {
    const bool pr = call.has("--pr") || call.has("--to");
    if (pr && call.has("--here")) {
        throw UsageError("give either --here or --pr");
    }
    Json request = task_request(call, "task.keep", chosen_task(call));
    request.update({{"branch", call.value("--branch")},
                    {"here", call.has("--here")},
                    {"pr", pr},
                    {"untracked", call.has("--untracked")},
                    {"to", call.value("--to")}});
    const Json workspace = call.has("--here")
                               ? keep_here(call, std::move(request))
                               : call.head.call(std::move(request), IfDown::start_head);
    call.json() ? print_json(workspace)
                : print(printable_line("kept as " + text_of(workspace, "kept_as")) + "\n");
    if (member(workspace, "collected_again") == true) {
        notify(
            "its workspace was collected again, and had changed; `pastor task diff` shows what was "
            "kept");
    }
    tell_what_is_left(call, workspace);
}

void discard(const Invocation& call) {
    const Json workspace =
        call.head.call(task_request(call, "task.discard", chosen_task(call)), IfDown::start_head);
    const char* what = workspace["state"] == "kept" ? "what was left" : "the changes";
    call.json() ? print_json(workspace)
                : print(fmt::format("discarded {} of {}\n", what, task_name(chosen_task(call))));
    tell_what_is_left(call, workspace);
}

}  // namespace

std::vector<Command> task_change_commands() {
    return {
        {"diff",
         "Show all that a task changed in its workspace, committed or not",
         "pastor task diff t-31 --stat",
         {kTask, {"--stat", "Only the files, and how much of each"}, kJson},
         diff},
        {"keep",
         "Bring a task's change into its repo as a branch, and remove its workspace",
         "pastor task keep t-31 --branch fix-export",
         {kTask,
          {"--branch NAME", "The branch; else the task's own"},
          {"--here", "Into the repo of this folder, not the one on the task's machine"},
          {"--pr", "Have the head push it, and open a draft pull request"},
          {"--to URL", "The repository for --pr, if it is not the repo's origin on a known server"},
          {"--untracked", "Even if it has over a thousand files that nobody added to git"},
          kJson},
         keep},
        {"discard",
         "Drop a task's change, and remove its workspace",
         "pastor task discard t-31",
         {kTask, kJson},
         discard},
    };
}

}  // namespace pastor::cli
