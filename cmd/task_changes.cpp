#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::cli {
namespace {

constexpr Option kTask{"ID", "The task, such as t-7"};
constexpr Seconds kGitPatience = std::chrono::minutes(10);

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

Captured git_here(Strings arguments) {
    arguments.insert(arguments.begin(), "git");
    return capture({std::move(arguments), current_environment(), fs::current_path()}, kGitPatience);
}

/// Makes the branch, and touches neither the files nor the branch that is checked out.
Json keep_here(const Invocation& call, Json request) {
    const Captured root = git_here({"rev-parse", "--show-toplevel"});
    if (!root.succeeded) {
        throw Error(
            "not_kept",
            "this folder is not in a git repository; run --here inside the one to keep it in");
    }
    const Json change = call.head.call(request, IfDown::start_head);
    const std::string branch = call.value("--branch").value_or(text_of(change, "branch"));
    const std::string base = to_hex(from_hex(text_of(change, "base")));
    if (!is_ref_name(branch)) {
        throw UsageError(fmt::format("\"{}\" is not a branch's name", clip(branch, 80)));
    }
    if (!base.empty() && !git_here({"cat-file", "-e", base}).succeeded &&
        !git_here({"fetch", "--quiet", "origin", base}).succeeded) {
        throw Error(
            "not_kept",
            "this repo lacks {:.12}, the commit that the task began at; fetch it, and try again",
            base);
    }
    const fs::path bundle = fs::temp_directory_path() / ("pastor-" + random_hex(12) + ".bundle");
    write_file(bundle, from_hex(text_of(change, "bundle")));
    const Captured unpacked = git_here({"bundle", "unbundle", bundle});
    fs::remove(bundle);
    if (!unpacked.succeeded) {
        throw Error("not_kept", "git cannot read the change: {}", trim(unpacked.output));
    }
    const Captured moved = git_here(
        {"fetch", "--no-write-fetch-head", ".",
         fmt::format("{}:refs/heads/{}", to_hex(from_hex(text_of(change, "tip"))), branch)});
    if (!moved.succeeded) {
        throw Error("not_kept",
                    "git cannot put it on the branch {} ({}); name another with --branch", branch,
                    trim(last_lines(trim(moved.output), 1)));
    }
    request.update(
        {{"op", "task.kept"}, {"as", fmt::format("branch {} of {}", branch, trim(root.output))}});
    return call.head.call(std::move(request), IfDown::start_head);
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
                    {"to", call.value("--to")}});
    const Json workspace = call.has("--here")
                               ? keep_here(call, std::move(request))
                               : call.head.call(std::move(request), IfDown::start_head);
    call.json() ? print_json(workspace)
                : print(printable_line("kept as " + text_of(workspace, "kept_as")) + "\n");
}

void discard(const Invocation& call) {
    const Json workspace =
        call.head.call(task_request(call, "task.discard", chosen_task(call)), IfDown::start_head);
    call.json() ? print_json(workspace)
                : print(fmt::format("discarded the changes of {}\n", task_name(chosen_task(call))));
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
