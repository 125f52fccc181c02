#include "agents/claude/usage.hpp"
#include "core/base/json.hpp"
#include "head/gateway/meter.hpp"
#include "head/gateway/request_rules.hpp"
#include "head/gateway/reservations.hpp"
#include "tests/fuzz/deaf_host.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

/// At a dollar for each token of input.
Usage cost_of_reply(std::string_view reply, const char* model = "m") {
    const Prices prices{{"m", {1e6, 5e6, 1e5, 1.25e6}}, {"advisor", {1e7, 5e7, 1e6, 1.25e7}}};
    Meter meter(0);
    meter.feed(reply);
    meter.close();
    return meter.take(prices, model);
}

double dollars_for(std::string_view usage) {
    return cost_of_reply(fmt::format(R"({{"usage":{}}})", usage)).dollars();
}

struct Requests {
    explicit Requests(const char* settings)
        : head(config_of(fmt::format("agents.claude.provider = 'p'\n{}", settings))) {}

    Reservations::Id ask(TaskId task, double dollars) {
        const auto id = reservations.ask(head.ledger.task(task), {dollars, 0, 0, 0, 0, 1},
                                         [this, task] { sent.push_back(task); });
        grant();
        return id;
    }

    void grant() {
        for (const auto& granted : reservations.grant(head.ledger.board())) {
            granted();
        }
    }

    DeskHead head;
    Reservations reservations;
    std::vector<TaskId> sent;
};

}  // namespace

TEST_CASE("each way of stating what a reply cost is counted") {
    CHECK(dollars_for(R"({"cache_creation_input_tokens":10,"cache_creation":
        {"ephemeral_5m_input_tokens":4,"ephemeral_1h_input_tokens":6}})") == Approx(5 + 12));
    CHECK(dollars_for(R"({"prompt_tokens":1,"cost":0.5,"is_byok":true,
        "cost_details":{"upstream_inference_cost":10}})") == Approx(10.5));
    CHECK(dollars_for(R"({"prompt_tokens":3,"cost":0.5,"is_byok":true})") == Approx(3.5));
    CHECK(dollars_for(R"({"prompt_tokens":1,"cost":10,"is_byok":false,
        "cost_details":{"upstream_inference_cost":10}})") == Approx(10));
    CHECK(dollars_for(R"({"input_tokens":1,"output_tokens":2,"iterations":[
        {"type":"compaction","input_tokens":1000},
        {"type":"message","input_tokens":1,"output_tokens":1},
        {"type":"advisor_message","model":"advisor","input_tokens":10},
        {"type":"message","input_tokens":3,"output_tokens":1}]})") == Approx(1000 + 14 + 100));
    CHECK(dollars_for(R"({"prompt_tokens":115,"prompt_tokens_details":{"cached_tokens":100},
        "cache_read_input_tokens":100,"cache_creation_input_tokens":12})") == Approx(3 + 10 + 15));
}

TEST_CASE("Claude's own login is counted in the same way") {
    struct Host : fuzz::DeafHost {
        Usage spend(const std::string& /*model*/, const Usage& usage) override {
            spent += usage;
            return usage;
        }
        Usage spent;
    } host;
    Plan plan;
    plan.prices = {{"m", {1e6, 5e6, 1e5, 1.25e6}}};
    claude::UsageCounter counter(plan, host);
    counter.on_event(parse_json(R"({"type":"assistant","message":{"id":"1","model":"m","usage":
        {"cache_creation_input_tokens":6,"cache_creation":{"ephemeral_1h_input_tokens":6}}}})"));
    counter.on_event(parse_json(R"({"event":{"type":"message_delta","usage":
        {"output_tokens":1,"iterations":[{"type":"advisor_message","input_tokens":100}]}}})"));
    CHECK(host.spent.cost_usd == Approx(12 + 5 + 100));
    CHECK(host.spent.turns == 1);
}

TEST_CASE("a reply is counted however it is framed") {
    const std::string usage = R"("usage":{"input_tokens":2,"output_tokens":2})";
    std::string crowded = "{\"content\":[";
    for (int count = 0; count < 60'000; ++count) {
        crowded += "{},";
    }
    const Strings replies{"\xef\xbb\xbf: hello\n\ndata:{" + usage + "}\n\ndata: [DONE]",
                          "event: x\rdata: {" + usage + "}\r\rdata: [DONE]\r\r",
                          "data: {" + usage + "}",
                          "data: {\ndata: " + usage + "\ndata: }\n\ndata: [DONE]\n",
                          " \n{" + usage + "}",
                          "{\"a\":1}\n{" + usage + "}\n",
                          crowded + "{}]," + usage + "}"};
    for (const std::string& reply : replies) {
        INFO(clip(reply, 80));
        CHECK(cost_of_reply(reply).dollars() == Approx(12));
    }
}

TEST_CASE("a model with no price is counted dearly, cache reads included") {
    const Usage used = cost_of_reply(
        R"({"usage":{"cache_read_input_tokens":1000000,"output_tokens":100000}})", "unknown");
    CHECK(used.cost_usd == 0);
    CHECK(used.unpriced_tokens == 1'100'000);
    CHECK(used.dollars() == Approx(6));
    CHECK(parse_json(R"({"unpriced_tokens":200000})").get<Usage>().dollars() == 1);
}

TEST_CASE("what does not fit a task's budget waits, and holds up no other task") {
    Requests requests("providers.p.api = 'anthropic'\ndefaults.budget = 4");
    const TaskId one = requests.head.submit();
    const TaskId other = requests.head.submit();
    const auto first = requests.ask(one, 1.5);
    requests.ask(one, 1.5);
    requests.ask(one, 1.5);
    requests.ask(one, 0.1);  // It would fit, but has to keep its place.
    requests.ask(other, 100);
    CHECK(requests.sent == std::vector{one, one, other});

    requests.reservations.release(first);
    requests.grant();
    CHECK(requests.sent.size() == 5);
}

TEST_CASE("tasks share what is left of a daily budget") {
    Requests requests("providers.p = { api = 'anthropic', daily_budget = 2 }");
    const auto first = requests.ask(requests.head.submit(), 1.5);
    requests.ask(requests.head.submit(), 1.5);
    CHECK(requests.sent.size() == 1);
    requests.reservations.release(first);
    requests.grant();
    CHECK(requests.sent.size() == 2);
}

TEST_CASE("turns are reserved as dollars are") {
    Requests requests("providers.p.api = 'anthropic'\ndefaults.max_turns = 2");
    const TaskId task = requests.head.submit();
    for (int count = 0; count < 3; ++count) {
        requests.ask(task, 0);
    }
    CHECK(requests.sent.size() == 2);
}

TEST_CASE("a request reserves the longest reply that it allows") {
    const auto dollars = [](const char* request) {
        return worst_case_of(parse_json(request), 0, {0, 100}, {}, true).dollars();
    };
    CHECK(dollars(R"({"max_tokens":20000})") == Approx(2));
    CHECK(dollars(R"({"max_completion_tokens":20000,"n":3})") == Approx(6));
    CHECK(dollars(R"({"generationConfig":{"maxOutputTokens":30000}})") == Approx(3));
    CHECK(dollars("{}") == Approx(12.8));

    const auto later = [](bool is_strict) {
        return worst_case_of({{"max_tokens", 128'000}}, 0, {0, 100}, {.turns = 1}, is_strict);
    };
    CHECK(later(true).output_tokens == 128'000);
    CHECK(later(false).output_tokens == 32'000);
}

TEST_CASE("a shell that runs at the provider is refused under rules") {
    Setup guarded;
    guarded.mode = Mode::workspace;
    const auto refused = [](const char* tool, const Setup& setup) {
        return objection_to({{"tools", Json::array({parse_json(tool)})}}, setup).has_value();
    };
    constexpr const char* kHosted = R"({"type":"shell","environment":{"type":"container_auto"}})";
    CHECK(refused(kHosted, guarded));
    CHECK(refused(R"({"type":"namespace","tools":[{"type":"shell"}]})", guarded));
    CHECK_FALSE(refused(kHosted, {}));
    CHECK_FALSE(refused(R"({"type":"shell","environment":{"type":"local"}})", guarded));
    CHECK_FALSE(refused(R"({"type":"function","name":"shell"})", guarded));
}

}  // namespace pastor::test
