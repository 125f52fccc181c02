#include "cmd/cli/local_repo.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/workspace.hpp"

namespace pastor::cli {
namespace {

constexpr Option kChangedTask{"ID", "The task, such as t-7"};

void diff(const Invocation& call) {
    std::string whole;
    const api::TaskDiff request{chosen_task(call), call.has("--stat")};
    auto workspace = call.head.call(request, IfDown::read_store, [&](const api::DiffPiece& piece) {
        if (call.json()) {
            whole += piece.text;
        } else {
            print(piece.text);
        }
    });
    if (call.json()) {
        workspace.json["diff"] = request.stat ? Json() : Json(whole);
        return print_json(workspace);
    }
    if (request.stat) {
        print(workspace.stat);
    }
    if (workspace.state == Workspace::State::unchanged) {
        notify("it changed nothing");
    } else if (!request.stat && !workspace.remarks.empty()) {
        notify(join(workspace.remarks, " "));
    }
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

Received<api::KeptWorkspace> keep_in(const LocalRepo& repo, const Invocation& call,
                                     const api::TaskKeep& request,
                                     const api::KeptWorkspace& change) {
    if (!change.bundle) {
        throw Error("no_changes", "it was kept meanwhile, as {}", change.kept_as.value_or(""));
    }
    const std::string tip = to_hex(from_hex(change.tip));
    std::string branch = request.branch.value_or(change.branch);
    if (!is_ref_name(branch)) {
        throw UsageError(fmt::format("\"{}\" is not a branch's name", clip(branch, 80)));
    }
    repo.take(from_hex(*change.bundle), to_hex(from_hex(change.base)));
    if (!request.branch && branch.starts_with(default_branch_of(request.id))) {
        branch = repo.free_name(branch, tip);
    }
    const auto before = repo.move_forward(branch, tip);
    try {
        const std::string kept_as = fmt::format("branch {} of {}", branch, repo.root());
        Json workspace = call.head.call(api::TaskKept{request.id, kept_as}).json;
        workspace["collected_again"] = change.collected_again;
        return Received<api::KeptWorkspace>(std::move(workspace));
    } catch (const Error& failure) {
        if (failure.code() == "not_kept") {
            repo.move_back(branch, tip, before);
        }
        throw;
    }
}

Received<api::KeptWorkspace> keep_change(const Invocation& call, const api::TaskKeep& request) {
    if (request.here) {
        const LocalRepo repo(fs::current_path());
        return keep_in(repo, call, request, call.head.call(request));
    }
    auto change = call.head.call(request);
    if (change.repo && request.takes_bundle) {
        return keep_in(LocalRepo(expand_home(*change.repo, variable("HOME"))), call, request,
                       change);
    }
    return change;
}

void keep(const Invocation& call) {
    const bool pr = call.has("--pr") || call.has("--to");
    if (pr && call.has("--here")) {
        throw UsageError("give either --here or --pr");
    }
    const api::TaskKeep request{.id = chosen_task(call),
                                .branch = call.value("--branch"),
                                .here = call.has("--here"),
                                .pr = pr,
                                .to = call.value("--to"),
                                .untracked = call.has("--untracked"),
                                .takes_bundle = !call.head.remote()};
    const auto workspace = keep_change(call, request);
    if (call.json()) {
        print_json(workspace);
    } else {
        print(printable_line("kept as " + workspace.kept_as.value_or("")) + "\n");
    }
    if (workspace.collected_again) {
        notify(
            "its workspace was collected again, and had changed; `pastor task diff` shows what was "
            "kept");
    }
    tell_what_is_left(workspace);
}

void discard(const Invocation& call) {
    const auto workspace = call.head.call(api::TaskDiscard{chosen_task(call)});
    if (call.json()) {
        print_json(workspace);
    } else {
        print(
            fmt::format("discarded {} of {}\n",
                        workspace.state == Workspace::State::kept ? "what was left" : "the changes",
                        task_name(workspace.task)));
    }
    tell_what_is_left(workspace);
}

}  // namespace

std::vector<Command> task_change_commands() {
    return {
        {"diff",
         "Show all that a task changed in its workspace, committed or not",
         "pastor task diff t-31 --stat",
         {kChangedTask, {"--stat", "Only the files, and how much of each"}, kJson},
         diff},
        {"keep",
         "Bring a task's change into its repo as a branch, and remove its workspace",
         "pastor task keep t-31 --branch fix-export",
         {kChangedTask,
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
         {kChangedTask, kJson},
         discard},
    };
}

}  // namespace pastor::cli
