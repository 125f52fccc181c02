#include "head/gateway/gateway.hpp"

#include <asio/io_context.hpp>

#include "core/base/json.hpp"
#include "head/state/accounts.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr const char* kChatPath = "/v1/chat/completions";
constexpr const char* kQuestion = R"({"model":"gpt-5.5","messages":[]})";
/// At $30 a million, $1.50.
constexpr const char* kDearReply = R"({"usage":{"prompt_tokens":1,"completion_tokens":50000}})";
constexpr const char* kDearQuestion = R"({"model":"gpt-5.5","max_tokens":50000})";

Config config_with_provider(const std::string& defaults, const std::string& flock) {
    setenv("PASTOR_TEST_KEY", "the-key", 1);
    return config_of(
        "providers.up = {api = 'openai', base_url = 'http://up/v1', key_env = 'PASTOR_TEST_KEY'}\n"
        "agents.script = {kind = 'shell', provider = 'up'}\n"
        "[defaults]\nagent = 'script'\n" +
            defaults,
        "machine = [{name = 'm', local = true}]\n[[flock]]\nname = 'f'\ndefault = true\n" + flock);
}

/// The real gateway, between one running task and a provider that answers when it is told to.
class GatewayRig {
public:
    explicit GatewayRig(const std::string& defaults = "", const std::string& flock = "")
        : head(config_with_provider(defaults, flock)) {
        upstream_.fetch = [this](Fetch::Request request, Fetch::Handlers handlers) {
            sent.push_back(std::move(request));
            auto fetch = std::make_unique<HeldFetch>();
            fetch->handlers = std::make_shared<Fetch::Handlers>(std::move(handlers));
            unanswered_.emplace_back(fetch->handlers);
            return fetch;
        };
        id_ = head.submit();
        REQUIRE(head.starts.size() == 1);
        head.report(id_, event::Started{});
        token = head.starts[0].plan.token;
    }

    /// Sends a request on a new stream, which it returns.
    std::int64_t post(const std::string& body, const std::string& path = kChatPath) {
        gateway_.on_frame("m", frame::Open{++last_stream_, task().round.launch});
        gateway_.on_frame(
            "m", frame::Flow{last_stream_, fmt::format("POST {} HTTP/1.1\r\nAuthorization: Bearer "
                                                       "{}\r\nContent-Length: {}\r\n\r\n{}",
                                                       path, token, body.size(), body)});
        run_timers();
        return last_stream_;
    }

    void hang_up(std::int64_t stream) { gateway_.on_frame("m", frame::Shut{stream}); }

    /// Gives this reply to each request that has reached the provider, and to those that then do.
    void answer(const std::string& reply, const std::string& type = "application/json") {
        for (; !unanswered_.empty(); run_timers()) {
            const auto handlers = unanswered_.front().lock();
            unanswered_.pop_front();
            REQUIRE(handlers);
            handlers->head(200, {{"content-type", type}});
            handlers->body(reply);
            handlers->ended(std::nullopt);
        }
    }

    /// The status that the task gets.
    int ask(const std::string& body, const std::string& path = kChatPath) {
        const std::int64_t stream = post(body, path);
        answer(usual_reply);
        return std::stoi(received_.at(stream).substr(std::string_view("HTTP/1.1 ").size()));
    }

    Task task() { return head.ledger.task(id_); }
    Usage usage() { return task().usage.value(); }

    /// Its command exits with 0.
    Task finish() {
        head.report(id_, event::Ended{Ending::finished});
        return task();
    }

    DeskHead head;
    std::string token;
    std::string usual_reply = R"({"usage":{"prompt_tokens":100,"completion_tokens":10}})";
    std::vector<Fetch::Request> sent;
    bool is_disk_full = false;

private:
    struct HeldFetch : Fetch {
        void pause(bool /*paused*/) override {}
        std::shared_ptr<Handlers> handlers;
    };

    /// Those that are due. Timers fire in order, so this one is the last.
    void run_timers() {
        Timer last(loop_);
        last.set({}, [this] { loop_.stop(); });
        loop_.run();
        loop_.context().restart();
    }

    TaskId id_ = 0;
    std::int64_t last_stream_ = 0;
    std::map<std::int64_t, std::string> received_;
    std::deque<std::weak_ptr<Fetch::Handlers>> unanswered_;
    Loop loop_;
    Upstream upstream_{loop_, head.ledger, [this](const Callback& work) {
                           if (is_disk_full) {
                               throw std::runtime_error("database or disk is full");
                           }
                           head.transaction(work);
                       }};
    Gateway gateway_{upstream_, [this](const std::string& /*machine*/, const HeadFrame& frame) {
                         if (const auto* flow = std::get_if<frame::Flow>(&frame)) {
                             received_[flow->stream] += flow->bytes;
                         }
                     }};
};

int status_with_tool(const std::string& defaults, const char* tool) {
    return GatewayRig(defaults).ask(fmt::format(R"({{"input":[],"tools":[{}]}})", tool),
                                    "/v1/responses");
}

}  // namespace

TEST_CASE("a reply that a full disk kept from being booked holds up the next, and is not lost") {
    GatewayRig rig("budget = 1");
    rig.post(kDearQuestion);
    rig.is_disk_full = true;
    rig.answer(kDearReply);
    CHECK(rig.ask(kQuestion) == 502);
    rig.is_disk_full = false;
    CHECK(rig.ask(kQuestion) == 402);
    CHECK(rig.sent.size() == 1);
    CHECK(rig.usage().cost_usd == Approx(1.5).margin(0.01));
    CHECK(rig.head.store.take_replies_in_flight().empty());
}

TEST_CASE("a head that starts charges for the replies that its predecessor never saw end") {
    GatewayRig rig;
    rig.usual_reply = kDearReply;
    CHECK(rig.ask(kDearQuestion) == 200);
    rig.post(kDearQuestion);
    for (int starts = 0; starts < 2; ++starts) {
        rig.head.transaction([&] { accounts::on_head_start(rig.head.ledger); });
        CHECK(rig.usage().turns == 2);
        CHECK(rig.usage().cost_usd == Approx(1.5).margin(0.01));
        CHECK(rig.usage().dollars() == Approx(3).margin(0.01));
    }
}

TEST_CASE("the gateway swaps a running task's token for the key, and takes no other") {
    GatewayRig rig;
    CHECK(rig.ask(kQuestion) == 200);
    CHECK(contains(rig.sent.at(0).headers, "authorization: Bearer the-key"));
    const std::string token = std::exchange(rig.token, "a-guess");
    CHECK(rig.ask(kQuestion) == 401);
    rig.token = token;
    rig.finish();
    CHECK(rig.ask(kQuestion) == 401);
    CHECK(rig.sent.size() == 1);
}

TEST_CASE("only model routes pass the gateway") {
    GatewayRig rig;
    for (const char* path : {"/v1/files", "/v1/../v1/files", "/v1/chat/completions/../../keys",
                             "/v1/responses/resp_1/cancel"}) {
        CHECK(rig.ask(kQuestion, path) == 403);
    }
    CHECK(rig.ask(kQuestion, "/v1/chat/completions?key=x") == 200);
    CHECK(rig.ask(R"({"model":"gpt-5.5","background":true})") == 403);
    CHECK(rig.ask(R"("not an object")") == 403);

    REQUIRE(rig.sent.size() == 1);
    CHECK(rig.sent[0].url == "http://up/v1/chat/completions");
    std::string audit;
    for (const auto& entry : rig.head.store.audit_after(0, std::nullopt, {}, 100)) {
        audit += entry.text;
    }
    CHECK_THAT(audit, Catch::Contains("Gateway") && Catch::Contains("POST /v1/files"));
}

TEST_CASE("the provider does not reach the web for a task that may not") {
    const std::string sandbox = "isolation = 'sandbox'\n";
    for (const auto& [defaults, statuses] : std::map<std::string, std::vector<int>>{
             {sandbox, {403, 403}},
             {sandbox + "allow = ['WebSearch']", {200, 403}},
             {sandbox + "allow = ['WebSearch(docs)']", {403, 403}},
             {"", {200, 200}}}) {
        CHECK(std::vector{status_with_tool(defaults, R"({"type":"web_search"})"),
                          status_with_tool(defaults, R"({"type":"mcp"})")} == statuses);
    }
}

TEST_CASE("the gateway refuses a shell at the provider to a task with a deny") {
    constexpr const char* kShell = R"({"type":"shell","environment":{"type":"container_auto"}})";
    CHECK(status_with_tool("deny = ['Bash(nc:*)']", kShell) == 403);
    CHECK(status_with_tool("", kShell) == 200);
}

TEST_CASE("requests at once pass a budget by one reply at most") {
    for (const char* limit : {"budget = 1", "daily_budget = 1"}) {
        GatewayRig rig("", limit);
        for (int count = 0; count < 20; ++count) {
            rig.post(kDearQuestion);
        }
        rig.answer(kDearReply);
        CHECK(rig.sent.size() == 1);
        CHECK(rig.finish().state() == State::failed);
        CHECK(rig.usage().cost_usd == Approx(1.5).margin(0.001));
    }
}

TEST_CASE("the gateway stops a task at each limit") {
    const auto statuses_under = [](const std::string& limit, const std::string& flag) {
        GatewayRig rig(limit + "\n[prices.'gpt-5.5']\ninput = 9000\noutput = 10000");
        std::vector<int> statuses{rig.ask(kQuestion), rig.ask(kQuestion), rig.ask(kQuestion),
                                  rig.ask(kQuestion)};
        if (const Task task = rig.finish(); !limit.empty()) {
            CHECK(rig.sent.size() == 2);
            CHECK(task.state() == State::failed);
            CHECK_THAT(task.error().value(), Catch::Contains("pastor task resume t-1 " + flag));
        }
        return statuses;
    };
    for (const auto& [limit, flag] : StringMap{{"budget = 2", "--budget"},
                                               {"max_tokens = 200", "--max-tokens"},
                                               {"max_turns = 2", "--max-turns"}}) {
        CHECK(statuses_under(limit, flag) == std::vector{200, 200, 402, 402});
    }
    CHECK(statuses_under("", "") == std::vector{200, 200, 200, 200});
}

TEST_CASE("a stream is metered whatever its content type") {
    for (const char* type : {"text/plain", "Text/Event-Stream"}) {
        GatewayRig rig;
        rig.post(kQuestion);
        rig.answer(fmt::format("data: {}\n\ndata: [DONE]\n\n", kDearReply), type);
        CHECK(rig.usage().cost_usd == Approx(1.5).margin(0.001));
    }
}

TEST_CASE("a stream is metered even if it does not ask, or hangs up") {
    GatewayRig rig;
    rig.hang_up(rig.post(R"({"model":"gpt-5.5","stream":true})"));
    CHECK(parse_json(rig.sent.at(0).body)["stream_options"] == Json{{"include_usage", true}});
    rig.finish();
    rig.answer(kDearReply);
    CHECK(rig.usage().output_tokens == 50'000);
}

TEST_CASE("the gateway books each way of stating a cost") {
    for (const auto& [usage, dollars] : std::map<std::string, double>{
             {R"("cache_creation_input_tokens":1000000,
                 "cache_creation":{"ephemeral_1h_input_tokens":1000000})",
              6},
             {R"("cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2})", 2.1},
             {R"("iterations":[{"type":"advisor_message","model":"claude-opus-4-5",
                 "input_tokens":1000000}])",
              5},
             {R"("prompt_tokens":1000000,"cache_creation_input_tokens":1000000)", 3.75}}) {
        GatewayRig rig;
        rig.post(kQuestion);
        rig.answer(R"({"model":"claude-sonnet-4-5","usage":{)" + usage + "}}");
        CHECK(rig.usage().cost_usd == Approx(dollars).margin(0.001));
    }
}

TEST_CASE("cache reads of a model with no price count against a budget") {
    GatewayRig rig("budget = 1");
    rig.usual_reply = R"({"usage":{"cache_read_input_tokens":2000000}})";
    CHECK(rig.ask(R"({"model":"new"})") == 200);
    CHECK(rig.ask(R"({"model":"new"})") == 402);
    CHECK(rig.sent.size() == 1);
    CHECK(rig.finish().state() == State::failed);
}

}  // namespace pastor::test
