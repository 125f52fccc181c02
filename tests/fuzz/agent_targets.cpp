#include "agents/adapter.hpp"
#include "agents/setup/front_matter.hpp"
#include "agents/setup/slash_command.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/deaf_host.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

/// The first line names the agent.
void agent_events(std::string_view input) {
    const auto [kind, output] = halves(input);
    if (!contains(agent_kinds(), kind) || kind == "shell") {
        return;
    }
    Plan plan;
    plan.kind = kind;
    plan.mode = Mode::workspace;
    plan.lists.deny = {{"Bash(git push:*)", "fuzz"}, {"Read(./.env)", "fuzz"}};
    static const ScratchFolder round;
    const RoundContext context{round.path, round.path, {{"HOME", round.path}}};
    DeafHost host;
    const auto session = adapter_for(kind).open(plan, context, host);
    session->begin();
    try {
        session->on_output(output);
        session->on_errors(output);
        if (const auto hook =
                unless_refused([&, line = halves(output).first] { return parse_json(line); })) {
            session->on_hook(*hook, [](const Json&) {});
        }
    } catch (const std::exception&) {
        return;  // The keeper ends a round whose agent it cannot understand.
    }
    session->on_exit(0);
}

void check_front_matter(const std::string& text) {
    FrontMatter file(text);
    const Strings harmless{"name", "description"};
    file.keep_only(harmless);
    const std::string description = file.value("description");
    file.set("name", "chosen");
    const std::string kept = file.text();
    require(kept.ends_with("\n---\n" + file.body()), "the body is kept");
    for (const std::string& line :
         split(kept.substr(4, kept.size() - file.body().size() - 8), '\n')) {
        require(line.starts_with("name:") || line.starts_with("description:") || line[0] == ' ' ||
                    line[0] == '\t' || line.starts_with("- "),
                "only harmless keys are kept");
    }
    const FrontMatter again(kept);
    require(again.text() == kept && again.value("name") == "chosen" &&
                again.value("description") == description,
            "front matter survives being written");
}

/// The first line is a command's arguments, and the rest is its file.
void setup_files(std::string_view input) {
    const auto [arguments, text] = halves(input);
    check_front_matter(text);
    const std::string body = FrontMatter(text).body();
    if (const auto prompt = unless_refused([&, given = arguments] {
            return expand_slash_command(body, given, static_cast<int>(input.size() % 2));
        })) {
        require(prompt->size() <= kMaxPromptBytes, "a prompt has a limit");
        require(!has_text(body, "{{args}}") || has_text(*prompt, arguments),
                "arguments are passed on as they are");
        require(contains(body, '$') || has_text(body, "{{") || prompt->starts_with(trim(body)),
                "text with no placeholder stays as it is");
    }
}

const Strings kAgentSamples{
    R"(claude
{"type":"system","subtype":"init","session_id":"s","model":"m","permissionMode":"default"}
{"type":"assistant","message":{"id":"1","model":"m","usage":{"input_tokens":5,"output_tokens":2},"content":[{"type":"text","text":"hi"},{"type":"tool_use","id":"u","name":"Bash","input":{"command":"ls"}}]}}
{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"git push"}}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"u","content":"x","is_error":true}]}}
{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0.1}
)",
    R"(codex
{"type":"thread.started","thread_id":"s"}
{"type":"item.completed","item":{"type":"command_execution","command":"ls","aggregated_output":"x","exit_code":0}}
{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}
{"type":"turn.failed","error":{"message":"429 try again in 5s"}}
{"type":"turn.completed","usage":{"input_tokens":5,"output_tokens":2}}
)",
    R"(codex
{"op":"hook","hook":{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"cat .env"}}}
)",
    R"(gemini
{"type":"init","session_id":"s","model":"m"}
{"type":"message","role":"assistant","content":"hi","delta":true}
{"type":"tool_use","tool_name":"read_file","parameters":{"file_path":"x"}}
{"type":"result","status":"success","stats":{"input_tokens":5}}
)",
    R"(opencode
{"type":"text","sessionID":"s","part":{"text":"hi"}}
{"type":"tool_use","part":{"tool":"bash","state":{"status":"completed","input":{"command":"ls"},"output":"x"}}}
{"type":"step_finish","part":{"reason":"stop","cost":0.1,"tokens":{"input":5,"output":2}}}
)",
    R"(cursor
{"type":"system","subtype":"init","session_id":"s"}
{"type":"tool_call","subtype":"started","tool_call":{"shellToolCall":{"args":{"command":"ls"}}}}
{"type":"result","subtype":"success","result":"Done."}
)"};

}  // namespace

Targets agent_targets() {
    return {{"agent_events", {agent_events, kAgentSamples}},
            {"setup_files",
             {setup_files,
              {"'a $1' \"b\" c\n---\nname: x\ndescription: >-\n  Two\n\tlines\n# c\nhooks:\n- "
               "a\n---\nFix $1, $0 and $ARGUMENTS[2]: $ARGUMENTS !`ls`",
               "x\n\xef\xbb\xbf---\r\ndescription: \"a\"\u2028\"hooks\": b\u0085---\r\n{{args}} "
               "!{ls}"}}}};
}

}  // namespace pastor::fuzz
