#include "tests/fuzz/targets.hpp"

#include <unistd.h>

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/base/request_reader.hpp"
#include "core/jobs/cron.hpp"
#include "core/jobs/prompts.hpp"
#include "core/policy/tool_patterns.hpp"
#include "profiles/commands/judge.hpp"
#include "profiles/modes/shell_words.hpp"
#include "runner/round/journal.hpp"
#include "runner/sandbox/proxy_request.hpp"
#include "runner/terminal/screen.hpp"
#include "tests/fuzz/deaf_host.hpp"

namespace pastor::fuzz {
namespace {

void require(bool holds, const char* rule) {
    if (!holds) {
        throw std::logic_error(rule);
    }
}

/// Nothing if it refuses in one of the two ways that callers expect.
template <typename Work>
auto unless_refused(Work work) -> std::optional<decltype(work())> {
    try {
        return work();
    } catch (const Error&) {
        return std::nullopt;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

/// The first line, and the rest.
std::pair<std::string, std::string> halves(std::string_view input) {
    const auto end = std::min(input.find('\n'), input.size());
    return {std::string(input.substr(0, end)),
            std::string(input.substr(std::min(end + 1, input.size())))};
}

template <typename Frame>
void round_trip(std::string_view input, Frame (*decode)(std::string_view)) {
    if (const auto frame = unless_refused([&] { return decode(input); })) {
        const std::string line = encode(*frame);
        require(line.find('\n') == line.size() - 1, "a frame is one line");
        require(encode(decode(std::string_view(line).substr(0, line.size() - 1))) == line,
                "a frame survives being sent on");
    }
}

void frames(std::string_view input) {
    round_trip(input, decode_machine_frame);
    round_trip(input, decode_head_frame);
    round_trip(input, decode_order);
}

void journal(std::string_view input) {
    const RoundFolder folder{fs::temp_directory_path() / fmt::format("pastor-fuzz-{}", ::getpid())};
    fs::create_directory(folder.path);
    write_file(folder.journal(), input);
    JournalReader reader(folder);
    fs::remove_all(folder.path);
    std::int64_t count = 0;
    while (const auto report = reader.next()) {
        require(report->seq == ++count, "events come in order");
    }
    const bool read_all = std::count(input.begin(), input.end(), '\n') == count &&
                          (input.empty() || input.ends_with('\n'));
    require(reader.is_damaged() != read_all, "what is not read is reported");
}

void patterns(std::string_view input) {
    static const CommandContext context{"/home/me/app", "/tmp/own", "/home/me", "/home/me/app"};
    const auto [pattern, line] = halves(input);
    auto commands = unless_refused([&, text = line] {
                        return plain_commands(text);
                    }).value_or(std::vector<Strings>{});
    commands.push_back(split(line, ' '));
    if (pattern_flaw(pattern)) {
        return;
    }
    pattern_doubt(pattern);
    blind_spot_of({pattern, "fuzz"});
    const Judge denying({{}, {{pattern, "fuzz"}}}, true);
    const Judge allowing_too({{{"Bash", "fuzz"}}, {{pattern, "fuzz"}}}, true);
    for (const Strings& words : commands) {
        if (!words.empty() && denying.rule_on(words, context).decision == Decision::deny) {
            require(allowing_too.rule_on(words, context).decision == Decision::deny,
                    "no allow lifts a deny");
        }
    }
}

void templates(std::string_view input) {
    const auto [value, text] = halves(input);
    const auto parsed = unless_refused([&, source = text] { return Template(source, true); });
    if (!parsed || !is_utf8(input)) {
        return;
    }
    const Json values{{"item", {{"title", value}, {"labels", {value, 1}}}},
                      {"job", {{"name", "j"}}},
                      {"task", {{"id", "t-1"}}}};
    unless_refused([&] { return parsed->expand(values); });
    unless_refused([&] { return parsed->expand_path(values); });
    unless_refused([&] { return agent_prompt(*parsed, values); });
    unless_refused([&] { return shell_script(*parsed, values); });
}

void cron(std::string_view input) {
    const auto [expression, rest] = halves(input);
    const auto zone = std::array{"UTC", "Europe/Oslo", "Australia/Lord_Howe"}.at(rest.size() % 3);
    if (const auto parsed = unless_refused([&, text = expression] { return Cron(text, zone); })) {
        const Time now = Time(std::chrono::days(20'000)) +
                         std::chrono::minutes(std::hash<std::string>()(rest) % 1'000'000);
        require(parsed->next_after(now) > now, "the next run is later");
    }
    if (const auto duration = parse_duration(expression)) {
        require(parse_duration(format_duration(*duration)) == duration,
                "a duration survives being shown");
    }
}

/// The first line names the agent.
void agent_events(std::string_view input) {
    const auto [kind, output] = halves(input);
    if (!contains(agent_kinds(), kind) || kind == "shell") {
        Screen screen;
        screen.feed(output);
        screen.take_picture({});
        Pane pane({});
        pane.feed(output);
        pane.close();
        require(!contains(pane.take(), '\033'), "a pane holds no escape");
        return;
    }
    Plan plan;
    plan.kind = kind;
    plan.mode = Mode::workspace;
    plan.lists.deny = {{"Bash(git push:*)", "fuzz"}, {"Read(./.env)", "fuzz"}};
    static const ScratchRound round;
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

void proxy_requests(std::string_view input) {
    if (const auto request =
            unless_refused([&] { return parse_proxy_request(input); }).value_or(std::nullopt)) {
        const HostPort& target = request->target;
        require(target.port && target.host.find_first_of(" \r\n/@") == std::string::npos,
                "a target is a host and a port");
    }
    RequestReader reader;
    unless_refused([&] {
        reader.feed(input.substr(0, input.size() / 2));
        reader.feed(input.substr(input.size() / 2));
        return true;
    });
}

Strings sample_journal() {
    Strings lines;
    for (const RoundEvent& event : std::initializer_list<RoundEvent>{
             event::Started{Walls{}, Checkout{}, "1.0", {"w"}}, event::Output{"text\n"},
             event::Audited{{{AuditRecord::Kind::tool, "ls"}}}, event::Asked{"r1", "Bash", "rm x"},
             event::Spent{"m", {}}, event::Changed{true},
             event::Ended{Ending::finished, "", 0, Seconds(1)}}) {
        lines.push_back(
            encode(MachineFrame(frame::Report{"t1-r1-0", std::ssize(lines) + 1, event})));
    }
    return lines;
}

Strings sample_frames() {
    Strings lines = sample_journal();
    for (const MachineFrame& frame : std::initializer_list<MachineFrame>{
             frame::Hello{1, "i", {"t1-r1-0"}, 1, {1}, Room{}}, frame::Flow{7, "a\n\033"},
             frame::Painted{}, frame::WorkspaceReply{1}, frame::Examined{"e", {{}}},
             frame::Open{}}) {
        lines.push_back(encode(frame));
    }
    for (const HeadFrame& frame : std::initializer_list<HeadFrame>{
             frame::Start{}, frame::Tell{"t1-r1-0", order::View{true, ScreenSize{}}},
             frame::WorkspaceRequest{}}) {
        lines.push_back(encode(frame));
    }
    for (auto& line : lines) {
        line.pop_back();
    }
    return lines;
}

constexpr const char* kTerminalSample =
    "shell\n\033[2J\033[3;4H\033[1;38;5;200mwide "
    "世界\033[2L\033[5@\033[?1049h\033[2;9r\033]0;t\a\r\n\t\b\033M";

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
)",   kTerminalSample};

}  // namespace

const std::map<std::string, Target>& targets() {
    static const std::map<std::string, Target> all{
        {"frames", {frames, sample_frames()}},
        {"journal", {journal, {join(sample_journal(), "")}}},
        {"patterns",
         {patterns,
          {"Bash(git push:*)\ngit -C . push -u origin main",
           "Bash(rm -rf *)\nenv A=1 rm -fr '../x' && ls | wc",
           "Bash(curl -X DELETE:*)\ncurl -sXDELETE \"u\"", "Read(./.env)\ncat .env"}}},
        {"templates",
         {templates,
          {"a'b $(c)\necho {{ item.title }} \"{{ task.id }}\" '{{job.name}}' # x\ncat <<EOF\n$({{ "
           "item.labels }})\nEOF",
           "x\nsrc/{{ item.title }}"}}},
        {"cron", {cron, {"*/5 2-4,7 * jan-mar mon\n", "30 2 29 2 *\nx", "@daily\nxx", "1h30m"}}},
        {"agent_events", {agent_events, kAgentSamples}},
        {"proxy_requests",
         {proxy_requests,
          {"CONNECT [::1]:443 HTTP/1.1\r\nHost: a\r\n\r\n",
           "POST http://Example.org.:80/a?b HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: "
           "chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"}}}};
    return all;
}

}  // namespace pastor::fuzz
