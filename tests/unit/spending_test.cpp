#include "agents/sessions/endings.hpp"
#include "core/base/json.hpp"
#include "head/gateway/dialect.hpp"
#include "head/gateway/meter.hpp"
#include "head/gateway/request_rules.hpp"
#include "profiles/modes/tool_rules.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr const char* kOneMachine = "[[machine]]\nname = \"m\"\nlocal = true\n";

Usage metered(std::string_view reply) {
    const Prices free{{"m", {}}};
    Meter meter(400);
    Usage sum;
    for (const char& byte : reply) {
        if (meter.feed({&byte, 1})) {
            sum += meter.take(free, "m");
        }
    }
    meter.close();
    return sum += meter.take(free, "m");
}

void report(DeskHead& head, const std::vector<RoundEvent>& events) {
    const TaskId id = head.starts.back().plan.task;
    for (const RoundEvent& event : events) {
        head.report(id, event);
    }
}

}  // namespace

TEST_CASE("each API's reply gives the same usage, however it is cut") {
    const Usage expected{0, 70, 9, 30, 0, 1};
    CHECK(
        metered(
            R"(data: {"message":{"usage":{"input_tokens":70,"cache_read_input_tokens":30,"output_tokens":1}}})"
            "\r\n\r\n"
            R"(data: {"usage":{"output_tokens":9}})"
            "\n"
            R"(data: {"type":"message_stop"})"
            "\n") == expected);
    CHECK(
        metered(
            R"(data: {"type":"response.completed","response":{"usage":{"input_tokens":100,"output_tokens":9,)"
            R"("input_tokens_details":{"cached_tokens":30}}}})"
            "\n") == expected);
    CHECK(
        metered(
            R"({"usage":{"prompt_tokens":100,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":30}}})") ==
        expected);
    CHECK(metered(R"([{"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":30,)"
                  R"("candidatesTokenCount":4,"thoughtsTokenCount":5}}])") == expected);
}

TEST_CASE("a reply that is cut short is estimated") {
    CHECK(metered(fmt::format("data: {{\"delta\":\"{}\"}}\n", std::string(80, 'x'))) ==
          Usage{0, 100, 20, 0, 0, 1});
}

TEST_CASE("a price is found by the model's plain name, and else by the longest beginning") {
    const Prices prices{{"gpt-5", {1}}, {"qwen*", {2}}, {"qwen3*", {3}}};
    const auto input = [&](const char* model) {
        const Price* price = price_of(prices, model);
        return price != nullptr ? price->input : 0;
    };
    CHECK(input("openai/gpt-5-2025-08-07") == 1);
    CHECK(input("gpt-5-20250807[1m]") == 1);
    CHECK(input("gpt-5-pro") == 0);
    CHECK(input("qwen2:7b") == 2);
    CHECK(input("qwen3:8b") == 3);
}

TEST_CASE("any bytes cross a stream unchanged, on one line") {
    for (const std::string bytes : {"", "\n", "\033n", "\033\n\033-\033", "~1 \xff\xfe"}) {
        const std::string line = encode(HeadFrame(frame::Flow{7, bytes}));
        CHECK(line.find('\n') == line.size() - 1);
        CHECK(std::get<frame::Flow>(decode_machine_frame(line.substr(0, line.size() - 1))).bytes ==
              bytes);
    }
    CHECK(code_thrown_by([] { decode_machine_frame("~x bytes"); }) == "protocol_error");
}

TEST_CASE("Gemini's routes name a model and an action, and nothing else") {
    const Provider provider{"g", ModelApi::gemini, "https://g", {}, {}, {}};
    const auto url = [&](const char* target) {
        return dialect::route_of(provider, "POST", target).value_or(dialect::Route{}).url;
    };
    CHECK(url("/v1beta/models/m-1.5:streamGenerateContent?alt=sse") ==
          "https://g/v1beta/models/m-1.5:streamGenerateContent?alt=sse");
    for (const char* other :
         {"/v1beta/files", "/v1beta/models/..:generateContent",
          "/v1beta/models/m:batchGenerateContent", "/v1beta//models/m:generateContent",
          "/v1beta/models/%2e%2e%2fx:generateContent", "http://x/v1/models"}) {
        CHECK(url(other).empty());
    }
}

TEST_CASE("a request's outline keeps all but its long strings") {
    const std::string text = std::string(300, 'x') + R"(\\\", \"tools\": [\\)";
    const Json outline =
        outline_of(fmt::format(R"({{"a": "{0}", "b\"": ["{0}", "short\\"], "c": 1}})", text));
    CHECK(outline == parse_json(R"({"a": "", "b\"": ["", "short\\"], "c": 1})"));
    CHECK_THROWS(outline_of(R"({"a": "open)"));
}

TEST_CASE("an agent's error tells a limit, with its reset, and a lost login") {
    const Time now = current_time();
    CHECK(failed_with("a", "Quota exceeded. Please retry in 34.5s.", now).resets_in == Seconds(35));
    CHECK(failed_with("a", "Your quota will reset after 2h1m.", now).resets_in == Seconds(7261));
    CHECK(failed_with("a", "You’ve hit your usage limit. Try again at Jan 2nd, 2090 3:46 PM.", now)
              .resets_in > std::chrono::days(365));
    CHECK(failed_with("a", "unexpected status 401 Unauthorized", now).how == Ending::logged_out);
    CHECK(failed_with("a", "status 500, url: http://127.0.0.1:42900", now).how == Ending::failed);
}

TEST_CASE("rules on tools are read as Claude reads them") {
    const auto touched = [](const char* pattern, const char* tool, const std::string& subject) {
        ToolCall call{tool, subject, "/repo/src"};
        call.paths = call.reads() || call.writes() ? Strings{subject} : Strings{};
        return touches({pattern, ""}, call, {"/repo", "/home/me"});
    };
    CHECK(touched("Read(./.env)", "Read", "../.env"));
    CHECK(touched("Read(*.pem)", "Grep", "keys/a.pem"));
    CHECK(touched("Read(~/.ssh/**)", "Read", "/home/me/.ssh/id"));
    CHECK(touched("Read(//etc)", "Read", "/etc/passwd"));
    CHECK(touched("Edit(/src/**/*.lock)", "Write", "a.lock"));
    CHECK(touched("WebFetch(domain:*.example.com)", "WebFetch",
                  "Read https://a.org and https://x@B.example.com:8/p"));
    CHECK(touched("mcp__github", "mcp__github_create_issue", ""));
    CHECK(touched("WebFetch(domain:evil.com)", "WebFetch", "https://ev%69l.com"));
    CHECK_FALSE(touched("WebFetch(domain:evil.com)", "WebFetch", "https://good.com/evil.com"));
    CHECK_FALSE(touched("Read(./.env)", "Read", ".env"));
    CHECK_FALSE(touched("Edit(/docs/**)", "Edit", "docs/a"));
    CHECK_FALSE(touched("Bash(git push:*)", "Bash", "ls"));
}

TEST_CASE("a daily budget lets its tasks go on at midnight") {
    DeskHead head(config_of(
        "",
        fmt::format("[[flock]]\nname = \"f\"\ndefault = true\ndaily_budget = 1\n{}", kOneMachine)));
    const TaskId id = head.submit();
    report(head, {event::Started{}, event::ConversationStarted{"a-conversation"},
                  event::Spent{"model", {1.5}}, event::Ended{Ending::stopped}});
    CHECK(head.ledger.task(id).state() == State::waiting);
    REQUIRE(head.ledger.next_release() == next_local_midnight(head.now));

    head.now = next_local_midnight(head.now);
    head.transaction([] {});
    REQUIRE(head.starts.size() == 2);
    CHECK(contains(head.starts[1].plan.argv, "a-conversation"));
    CHECK(head.starts[1].plan.allowance.budget == 1);
}

TEST_CASE("a limit with no reset is waited out for longer each time") {
    DeskHead head(config_of("", kOneMachine));
    head.submit();
    for (const int minutes : {1, 5, 15, 60, 60}) {
        const auto rounds = head.starts.size();
        report(head, {event::Started{}, event::Ended{Ending::limited, "429"}});
        head.now += std::chrono::minutes(minutes) - Seconds(1);
        head.transaction([] {});
        CHECK(head.starts.size() == rounds);
        head.now += Seconds(1);
        head.transaction([] {});
        REQUIRE(head.starts.size() == rounds + 1);
    }
}

TEST_CASE("a machine cannot keep a task going round by saying that it is out of money") {
    DeskHead head(config_of("", kOneMachine));
    const TaskId id = head.submit();
    report(head, {event::Started{}, event::Ended{Ending::spent}});
    CHECK(head.ledger.task(id).state() == State::failed);
}

TEST_CASE("a machine cannot take back what its task has spent") {
    DeskHead head(config_of("", kOneMachine));
    const TaskId id = head.submit();
    report(head, {event::Started{}, event::Spent{"model", {2, 10}},
                  event::Spent{"model", {-2, -10, 0, 0, 0, 0, -400'000}}});
    CHECK(head.ledger.task(id).usage == Usage{2, 10});
}

}  // namespace pastor::test
