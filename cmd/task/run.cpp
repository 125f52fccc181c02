#include "cmd/attach/attachment.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_description.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/task/batch.hpp"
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

template <NamedEnum Enum>
std::optional<std::string> choice_of(const Invocation& call, std::string_view flag) {
    auto name = call.value(flag);
    if (name && !from_name<Enum>(*name)) {
        throw UsageError(fmt::format("{} is one of: {}", flag, all_names<Enum>()));
    }
    return name;
}

std::optional<std::string> isolation_of(const Invocation& call) {
    auto named = choice_of<Isolation>(call, "--isolation");
    if (call.has("--worktree") && !call.has("--repo")) {
        throw UsageError("--worktree needs --repo");
    }
    return call.has("--worktree") && named.value_or("none") == "none" ? "worktree" : named;
}

std::optional<std::string> ref_of(const Invocation& call) {
    const auto number = call.count("--pr");
    if (number && call.has("--ref")) {
        throw UsageError("give either --pr or --ref");
    }
    return number ? fmt::format("refs/pull/{}/head", *number) : call.value("--ref");
}

Json settings_of(const Invocation& call) {
    const auto priority = call.value("--priority");
    if (priority && !from_name<Priority>(*priority)) {
        throw Error("unknown_priority", "there is no priority \"{}\"; use one of: {}",
                    clip(*priority, 80), all_names<Priority>());
    }

    if (call.duration("--timeout") == Seconds(0)) {
        throw UsageError("--timeout must be above zero");
    }
    return {{"agent", call.value("--agent")},
            {"agent_args", call.has("--agent-arg") ? Json(call.values("--agent-arg")) : Json()},
            {"profile", call.value("--profile")},
            {"model", call.value("--model")},
            {"priority", priority},
            {"timeout", call.duration("--timeout")},
            {"summary", choice_of<SummaryPolicy>(call, "--summary")},
            {"approvals", choice_of<Approvals>(call, "--approvals")},
            {"guard", choice_of<GuardPolicy>(call, "--guard")},
            {"pass_env", call.has("--pass-env") ? Json(call.values("--pass-env")) : Json()},
            {"limits", limits_of(call)},
            {"fallback", call.has("--fallback") || call.has("--no-fallback")
                             ? Json(split(call.value("--fallback").value_or(""), ','))
                             : Json()},
            {"ask", call.values("--ask")},
            {"isolation", isolation_of(call)},
            {"allow", call.values("--allow")},
            {"deny", call.values("--deny")}};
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
                   {"layer", settings_of(call)}}}};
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
        "run",
        "Start a task",
        "pastor task run \"Read PR #42 and list anything risky\" --flock sandbox --repo "
        "'~/src/app'",
        {{"[PROMPT]",
          "What to do; for the shell agent, a script. Put -- before one that looks like a flag"},
         {"--prompt-file FILE", "Take the prompt from a file, or from stdin with -"},
         {"--batch FILE",
          "Queue a task for each line: a prompt, or a JSON object with one. All or none"},
         {"--flock NAME", "Run in this flock"},
         {"--machine NAME", "Run on this machine"},
         {"--tag TAG...", "Run only on a machine with this tag; may repeat"},
         {"--each", "Run a copy on every matching machine; --wait ends with a pass/fail table"},
         {"--repo PATH",
          "The folder to work in, or an https address; quote '~/…' to mean the machine's home"},
         {"--isolation LEVEL",
          "none, worktree, clone, sandbox, container or vm; the strongest wins"},
         {"--worktree", "The same as --isolation worktree"},
         {"--branch NAME", "The branch of its own workspace; else pastor/t-N"},
         {"--ref REF", "Start from this branch, tag or commit, and not the default branch"},
         {"--pr NUMBER", "Start from this pull request"},
         {"--agent NAME",
          "claude, codex, opencode, gemini, cursor, shell, or one from pastor.toml"},
         {"--agent-arg ARG...", "An argument for the agent; may repeat"},
         {"--model NAME", "A model from pastor.toml"},
         {"--fallback MODELS", "Models to move to at a usage limit, parted by commas"},
         {"--no-fallback", "Wait for the reset instead"},
         {"--budget DOLLARS", "Stop it once its model has cost this much; the lowest budget wins"},
         {"--max-tokens COUNT", "Likewise by tokens, not counting cache reads"},
         {"--max-turns COUNT", "Likewise by replies of its model"},
         {"--profile NAME", "review, develop, unrestricted, or a profile from pastor.toml"},
         {"--allow PATTERN...", "Also allow this, unless it is denied; may repeat"},
         {"--deny PATTERN...", "Also deny this, such as 'Bash(git push:*)'; may repeat"},
         {"--ask PATTERN...",
          "Also need a person's approval for this; under a profile, add --approvals risky"},
         {"--approvals POLICY", "risky, auto, all or refuse: what a person is asked about"},
         {"--guard POLICY", "auto, or required to run only where every wall can be raised"},
         {"--pass-env NAME...",
          "Of the secret variables that its flock passes, only this; may repeat"},
         {"--priority LEVEL", "low, normal, high or critical"},
         {"--timeout DURATION", "Stop it after this much running time, such as 1h30m"},
         {"--summary POLICY", "ask, require or off"},
         {"--description TEXT", "A line for `task list --wide`"},
         {"--keep-pane", "Accepted for old scripts; output is always kept until it is pruned"},
         {"-i,--interactive",
          "Run the agent's own interface, and attach to it if this is a terminal"},
         {"--wait", "Stream its output, and exit 0 only if it ends as done, with no work left"},
         {"--dry-run", "Show how it would run, and start nothing"},
         kJson},
        run};
}

}  // namespace pastor::cli
