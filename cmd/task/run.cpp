#include "cmd/attach/attach.hpp"
#include "cmd/cli/arguments.hpp"
#include "cmd/cli/current_repo.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_description.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/batch.hpp"
#include "cmd/task/pulls.hpp"
#include "cmd/task/setting_flags.hpp"
#include "cmd/task/spread.hpp"
#include "core/base/random.hpp"
#include "core/config/values.hpp"
#include "core/protocol/frames.hpp"

namespace pastor::cli {
namespace {

/// A file's byte order mark and CRLF line ends are how it was saved, not what it says.
std::string as_typed(std::string_view text) {
    return replace_all(without_byte_order_mark(text), "\r\n", "\n");
}

std::string prompt_of(const Invocation& call) {
    if (call.has("--prompt-file") == call.has("PROMPT") &&
        (call.has("PROMPT") ||
         (!call.has("--interactive") && !call.has("--command") && !call.has("--follow")))) {
        throw UsageError("give either a PROMPT or --prompt-file");
    }
    std::string prompt = call.value("PROMPT").value_or("");
    if (call.has("--prompt-file")) {
        prompt = as_typed(call.file_content("--prompt-file", kMaxPromptBytes, "the prompt"));
    }
    if (!is_utf8(prompt)) {
        throw Error("usage_error",
                    "the prompt is not UTF-8 text; convert it, for example with iconv");
    }
    return prompt;
}

std::optional<std::string> ref_of(const Invocation& call) {
    const auto number = call.count("--pr");
    if (number && call.has("--ref")) {
        throw UsageError("give either --pr or --ref");
    }
    return number ? fmt::format("refs/pull/{}/head", *number) : call.value("--ref");
}

void run_on_each(const Invocation& call, const api::TaskRun& request) {
    const auto copies = call.head.call(api::TaskRunEach{request});
    if (!call.has("--wait")) {
        return print_tasks(call, copies);
    }
    notify(fmt::format("waiting for {} to {}; they run on if you interrupt this",
                       task_name(copies.at(0).id), task_name(copies.back().id)));
    const auto results = await_results(call, {copies[0].id});
    if (call.json()) {
        print_json(results);
    } else {
        print_results(results);
    }
    require_all_passed(results);
}

void dry_run(const Invocation& call, const api::TaskRun& request) {
    auto plan = call.head.call(api::TaskDryRun{request}, IfDown::read_store);
    if (call.json()) {
        return print_json(plan);
    }
    if (call.has("--each")) {
        plan.machine = join(plan.matching_machines, ", ");
    }
    print(dry_run_text(plan));
}

Request request_of(const Invocation& call) {
    Request request;
    request.flock = call.value("--flock");
    request.machine = call.value("--machine");
    if (const auto repo = call.value("--repo")) {
        request.repo = repo_argument(*repo);
    }
    request.branch = call.value("--branch");
    request.ref = ref_of(call);
    request.interactive = call.has("--interactive");
    request.tags = call.values("--tag");
    request.layer = layer_of(call);
    if (const auto name = call.value("--command")) {
        request.command = name->substr(name->starts_with('/') ? 1 : 0);
    }
    return request;
}

std::vector<Attachment> attachments_of(const Invocation& call) {
    std::vector<Attachment> files;
    for (const fs::path path : call.values("--attach")) {
        require_person("attaches no file");
        if (std::error_code absent; !fs::is_regular_file(path, absent)) {
            throw Error("usage_error", "--attach takes a file, and {} is none", path.string());
        }
        files.push_back({path.filename(), to_hex(read_file(path, kMaxAttachedBytes).value_or(""))});
        check_attachments(files);
    }
    return files;
}

void choose_repo(const Invocation& call, api::TaskRun& run) {
    const auto repo = call.value("--repo");
    if (repo && call.has("--no-repo")) {
        throw UsageError("give either --repo or --no-repo");
    }
    if (repo && is_name(*repo, true)) {
        run.repo_name = repo;
    }
    if (run.from && call.has("--no-repo")) {
        throw UsageError("--from takes the repo of that task, so leave out --no-repo");
    }
    if (!repo && !call.has("--no-repo") && !run.from) {
        use_current_repo(call, run);
    }
    if (call.has("--worktree") && !run.request.repo && !run.from) {
        throw UsageError("--worktree needs --repo");
    }
}

void choose_parents(const Invocation& call, api::TaskRun& run) {
    for (const auto& [first, last] : task_ranges(call, "--after")) {
        // The head refuses far fewer.
        for (TaskId id = first; id <= last && run.after.size() < kMaxBatchTasks; ++id) {
            run.after.push_back(id);
        }
    }
    if (const auto from = call.value("--from")) {
        run.from = task_id(*from);
    }
}

void run(const Invocation& call) {
    const bool is_several = is_spread(call);
    api::TaskRun request{.request = request_of(call),
                         .description = call.value("--description"),
                         .token = random_hex(32),
                         .brief = !call.json(),
                         .attachments = attachments_of(call)};
    choose_parents(call, request);
    choose_repo(call, request);
    request.adopt = adoption_of(call, request.request);
    if (call.has("--batch")) {
        return run_batch(call, request);
    }
    request.prompt = prompt_of(call);
    if (is_several) {
        return run_spread(call, request);
    }
    if (call.has("--dry-run")) {
        return dry_run(call, request);
    }
    if (call.has("--each")) {
        return run_on_each(call, request);
    }
    const auto task = call.head.call(request);
    if (call.has("--interactive") && !call.has("--wait") && !call.json() && is_on_terminal()) {
        return attach(call, task.id);
    }
    if (!call.has("--wait")) {
        return print_task(call, task);
    }
    notify(fmt::format("waiting for {}; it runs on if you interrupt this", task_name(task.id)));
    const auto ended =
        await_task(call, {.id = task.id, .output = !call.json(), .brief = !call.json()});
    if (call.json()) {
        print_json(ended);
    }
    require_done(ended);
}

}  // namespace

Command task_run_command() {
    return {
        "run", "Start a task",
        "pastor task run \"Read PR #42 and list anything risky\" --flock sandbox --repo "
        "'~/src/app'",
        with_setting_flags(
            {{"[PROMPT]",
              "What to do; for the shell agent, a script. Put -- before one that looks like a "
              "flag"},
             {"--prompt-file FILE", "Take the prompt from a file, or from stdin with -"},
             {"--batch FILE",
              "Queue a task for each line: a prompt, or a JSON object with one. All or none"},
             {"--flock NAME", "Run in this flock"},
             {"--machine NAME", "Run on this machine"},
             {"--tag TAG...", "Run only on a machine with this tag; may repeat"},
             {"--each", "Run a copy on every matching machine; --wait ends with a pass/fail table"},
             {"--repo PATH...",
              "The name of a [repos.NAME], a folder or an https address; quote '~/…' to mean the "
              "machine's home. May repeat, for a task in each"},
             {"--no-repo", "Work in an empty folder, and not on the repo that you are in"},
             {"--attach FILE...", "Give the agent this file, and an image as an image; may repeat"},
             {"--command NAME", "Run this slash command, with the prompt as its arguments"},
             {"--isolation", {}},
             {"--worktree", "The same as --isolation worktree"},
             {"--branch NAME", "The branch of its own workspace; else pastor/t-N"},
             {"--ref REF", "Start from this branch, tag or commit, and not the default branch"},
             {"--pr NUMBER", "Start from this pull request"},
             {"--follow", "With --pr: push to that pull request, and follow it until it is merged"},
             {"--to URL", "The repository for --follow, if pastor cannot tell"},
             {"--after ID...", "Start once these tasks are done, as in t-2,t-3 or t-2..t-5"},
             {"--from ID", "The same, and start from that task's change and summary"},
             {"--check", {}},
             {"--check-timeout", {}},
             {"--review", {}},
             {"--attempts", {}},
             {"--tries COUNT",
              "Run it so many times, taking in turn each --agent or --model that is named"},
             {"--agent", {}},
             {"--agent-arg", {}},
             {"--model", {}},
             {"--fallback", {}},
             {"--no-fallback", "Wait for the reset instead"},
             {"--budget", {}},
             {"--max-tokens", {}},
             {"--max-turns", {}},
             {"--profile", {}},
             {"--allow", {}},
             {"--deny", {}},
             {"--ask", {}},
             {"--approvals", {}},
             {"--guard", {}},
             {"--pass-env", {}},
             {"--mcp", {}},
             {"--no-mcp", "Give it no MCP server"},
             {"--priority", {}},
             {"--timeout", {}},
             {"--summary", {}},
             {"--description TEXT", "A line for `task list --wide`"},
             {"--keep-pane", "Accepted for old scripts; output is always kept until it is pruned"},
             {"-i,--interactive",
              "Run the agent's own interface, and attach to it if this is a terminal"},
             {"--wait", "Stream its output, and exit 0 only if it ends as done, with no work left"},
             {"--dry-run", "Show how it would run, and start nothing"},
             kJson},
            "--description"),
        run};
}

}  // namespace pastor::cli
