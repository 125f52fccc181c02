#include "cmd/attach/attachment.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_description.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/batch.hpp"
#include "cmd/task/setting_flags.hpp"
#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/protocol/frames.hpp"

namespace pastor::cli {
namespace {

/// A file's byte order mark and CRLF line ends are how it was saved, not what it says.
std::string as_typed(std::string_view text) {
    return replace_all(without_byte_order_mark(text), "\r\n", "\n");
}

std::string prompt_of(const Invocation& call) {
    if (call.has("--prompt-file") == call.has("PROMPT") &&
        (call.has("PROMPT") || !call.has("--interactive"))) {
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

void run_on_each(const Invocation& call, Json request) {
    request["op"] = "task.run_each";
    const Json copies = call.head.call(std::move(request), IfDown::start_head);
    if (!call.has("--wait")) {
        return call.json() ? print_json(copies) : print_task_table(copies, false);
    }
    notify(fmt::format("waiting for {} to {}; they run on if you interrupt this",
                       name_of_task(copies.front()), name_of_task(copies.back())));
    const Json results = await_results(call, {copies[0]["id"].get<TaskId>()});
    call.json() ? print_json(results) : print_results(results);
    require_all_passed(results);
}

void run(const Invocation& call) {
    const auto repo = call.value("--repo");
    Json request{{"description", call.value("--description")},
                 {"brief", !call.json()},
                 {"request",
                  {{"flock", call.value("--flock")},
                   {"machine", call.value("--machine")},
                   {"repo", repo ? Json(repo_argument(*repo)) : Json()},
                   {"branch", call.value("--branch")},
                   {"ref", ref_of(call)},
                   {"interactive", call.has("--interactive")},
                   {"tags", call.values("--tag")},
                   {"layer", layer_of(call)}}}};
    if (call.has("--batch")) {
        return run_batch(call, std::move(request));
    }
    request["prompt"] = prompt_of(call);
    if (call.has("--dry-run")) {
        request["op"] = "task.dry_run";
        Json task = call.head.call(std::move(request), IfDown::read_store);
        if (call.has("--each") && !call.json()) {
            task["machine"] = task["matching_machines"];
        }
        return call.json() ? print_json(task) : print_description(task, false);
    }
    request.update({{"op", "task.run"}, {"token", random_hex(32)}});
    if (call.has("--each")) {
        return run_on_each(call, std::move(request));
    }
    Json task = call.head.call(std::move(request), IfDown::start_head);
    if (call.has("--interactive") && !call.has("--wait") && !call.json() && is_on_terminal()) {
        return attach(call, task["id"].get<TaskId>());
    }
    if (!call.has("--wait")) {
        return print_task(call, task);
    }
    notify(fmt::format("waiting for {}; it runs on if you interrupt this", name_of_task(task)));
    task =
        await_task(call, {{"id", task["id"]}, {"brief", !call.json()}, {"output", !call.json()}});
    if (call.json()) {
        print_json(task);
    }
    require_done(task);
}

}  // namespace

std::string repo_argument(const std::string& typed) {
    const bool as_is =
        typed.empty() || typed.starts_with('/') || typed.starts_with('~') || is_repo_address(typed);
    return as_is ? typed : fs::absolute(typed).lexically_normal().string();
}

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
             {"--repo PATH",
              "The folder to work in, or an https address; quote '~/…' to mean the machine's home"},
             {"--isolation", {}},
             {"--worktree", "The same as --isolation worktree"},
             {"--branch NAME", "The branch of its own workspace; else pastor/t-N"},
             {"--ref REF", "Start from this branch, tag or commit, and not the default branch"},
             {"--pr NUMBER", "Start from this pull request"},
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
