#include "head/state/notifications.hpp"
#include "head/state/outbox.hpp"
#include "tests/unit/jobs_desk.hpp"

namespace pastor::test {
namespace {

using Catch::Contains;
using std::chrono::hours;

constexpr const char* kButtons = "answers = 'answers'\ntoken_env = 'NTFY_TOKEN'\n";

struct NotifyDesk : JobsDesk {
    explicit NotifyDesk(const std::string& keys)
        : JobsDesk(config_of("[notify.phone]\nntfy = 'https://ntfy.invalid/pastor'\n" + keys,
                             "machine = [{name = 'local', local = true, max_agents = 200}]")) {
        now = next_local_time(now, hours(12));
    }

    TaskId run(const std::string& prompt = "Feed the walrus") {
        Request request;
        request.repo = "~/zoo";
        request.layer.agent = "shell";
        TaskId id = 0;
        transaction([&] { id = actions::submit(ledger, {request, prompt, {}}); });
        report(id, event::Started{});
        return id;
    }

    void fail(TaskId id, const std::string& why = "exit 3") {
        report(id, event::Ended{Ending::failed, why});
    }

    void ask(TaskId id, const std::string& request, const std::string& command,
             bool is_cut = false) {
        report(id, event::Asked{.request = request,
                                .tool = "Bash",
                                .detail = command,
                                .expires_at = now + hours(1),
                                .is_cut = is_cut});
    }

    /// What is sent once so much time has passed.
    std::vector<Message> after(Seconds wait) {
        now += wait;
        send();
        std::vector<Message> messages;
        for (const Started& step : std::exchange(started, {})) {
            messages.push_back(step.input.get<Message>());
        }
        return messages;
    }

    void press(const std::string& token, const std::string& notifier = "phone") {
        transaction([&] { notifications::press(ledger, notifier, token); });
    }

    std::optional<bool> answer_to(TaskId id, std::size_t request = 0) {
        const auto answer = ledger.task(id).approvals().at(request).answer;
        return answer ? std::optional(answer->allow) : std::nullopt;
    }
};

}  // namespace

TEST_CASE("a notification has the title, the repo and what to do, and no secret") {
    NotifyDesk head("on = ['failed']");
    const std::string secret = "ghp_" + std::string(36, 'a');
    head.fail(head.run("Use " + secret + "\x1b[2J"), "it printed " + secret);
    head.ask(head.run(), "1", "ls");
    CHECK(head.after(Seconds(9)).empty());

    const auto sent = head.after(Seconds(1));
    REQUIRE(sent.size() == 1);
    CHECK_THAT(sent[0].title, Contains("t-1 failed: Use [redacted]") && !Contains("\x1b"));
    CHECK(sent[0].text == "it printed [redacted]\nRepo: ~/zoo\nNext: pastor task describe t-1");
    CHECK(head.jobs().entries(true, 10).empty());
}

TEST_CASE("a notification has no output, and no part of a secret that a title cuts") {
    NotifyDesk head("all = true");
    for (std::size_t before = 20; before < 200; before += 10) {
        const TaskId id = head.run(std::string(before, 'x') + " ghp_" + std::string(36, 'a'));
        head.report(id, event::Output{"what it printed\n"});
        head.report(id, event::Ended{Ending::finished, ""});
        const Json sent = head.after(Seconds(10)).at(0);
        CHECK_THAT(sent.dump(), !Contains("ghp_") && !Contains("what it printed"));
    }
}

TEST_CASE("a burst is one message, which counts all that it cannot list") {
    NotifyDesk head("");
    for (int count = 0; count < 80; ++count) {
        head.fail(head.run());
    }
    const auto sent = head.after(Seconds(10));
    REQUIRE(sent.size() == 1);
    CHECK(sent[0].title == "pastor: 80 failed");
    const auto listed = split(replace_all(sent[0].text, "walrus", "\x01"), '\x01').size() - 1;
    CHECK_THAT(sent[0].text, Contains(fmt::format("{} more", 80 - listed)));
    CHECK(sent[0].text.size() < 1900);
}

TEST_CASE("quiet hours hold all but what is urgent, and drop what has been dealt with") {
    NotifyDesk head("quiet = '22:00-7:00'\nurgent = 'stale'");
    head.now += hours(11);
    head.fail(head.run());
    head.ask(head.run(), "1", "ls");
    head.report(head.run(), event::Ended{Ending::timed_out, "too long"});
    const auto urgent = head.after(Seconds(10));
    REQUIRE(urgent.size() == 1);
    CHECK_THAT(urgent[0].title, Contains("t-3 ran out of time"));

    head.report(2, event::Resolved{"1", event::Resolved::How::expired});
    CHECK(head.after(hours(7)).empty());
    const auto held = head.after(hours(1));
    REQUIRE(held.size() == 1);
    CHECK_THAT(held[0].title, Contains("t-1 failed"));
}

TEST_CASE("a message that could not be sent by the evening waits for the morning") {
    NotifyDesk head("quiet = '22:00-7:00'");
    head.programs["ntfy"] = {"", 1};
    head.fail(head.run());
    CHECK(head.after(Seconds(10)).size() == 1);
    head.programs.clear();
    CHECK(head.after(hours(11)).empty());
    CHECK(head.after(hours(8)).size() == 1);
}

TEST_CASE("a digest is due once a day, and tells how things stand") {
    NotifyDesk head("digest = '07:30'\non = []");
    head.fail(head.run());
    head.report(head.run("Wash the seals"), event::Ended{Ending::finished});
    head.ask(head.run(), "1", "ls");
    const auto next = [&] {
        std::optional<Time> due;
        head.transaction([&] { due = notifications::next_digest(head.ledger, "phone"); });
        return due.value();
    };
    CHECK(next() == head.now + std::chrono::minutes(19 * 60 + 30));
    head.now = next();
    head.transaction([&] { notifications::queue_digest(head.ledger, "phone"); });
    CHECK(next() == head.now + hours(24));

    const auto sent = head.after({});
    REQUIRE(sent.size() == 1);
    CHECK(sent[0].title == "pastor: 1 blocked, 1 in trouble, 1 done");
    CHECK_THAT(sent[0].text,
               Contains("t-2 done: Wash the seals\n~/zoo") && Contains("t-3 blocked"));
}

TEST_CASE("a button answers its own request, once") {
    NotifyDesk head(kButtons);
    const TaskId id = head.run();
    head.ask(id, "1", "rm -r build");
    head.ask(id, "2", "rm -r src");
    const Message first = head.after(Seconds(10)).at(0);
    CHECK_THAT(first.text, Contains("Bash: rm -r build"));

    head.press("guess");
    head.press(first.approve, "another");
    CHECK_FALSE(head.answer_to(id));
    head.press(first.refuse);
    head.press(first.refuse);
    head.press(first.approve);
    CHECK(head.answer_to(id) == false);
    CHECK_FALSE(head.answer_to(id, 1));

    const auto next = head.after(Seconds(10));
    REQUIRE(next.size() == 2);
    CHECK_THAT(next[0].text, Contains("\"Approve\" did nothing"));
    head.press(next[1].approve);
    CHECK(head.answer_to(id, 1) == true);
}

TEST_CASE("a command that is not shown whole gets no button") {
    const auto [command, is_cut] =
        GENERATE(std::pair{std::string("ls"), true}, std::pair{std::string(700, 'x'), false},
                 std::pair{"ls" + std::string(20, '\n') + "rm -r ~", false},
                 std::pair{"echo ghp_" + std::string(36, 'a'), false},
                 std::pair{std::string("echo [redacted]"), false},
                 std::pair{std::string("ls\u2028rm -r ~"), false},
                 std::pair{"ls" + std::string(300, ' ') + "; rm -r ~", false});
    NotifyDesk head(kButtons);
    head.ask(head.run(), "1", command, is_cut);
    const Message sent = head.after(Seconds(10)).at(0);
    CHECK(sent.approve.empty());
    CHECK_THAT(sent.text, Contains("may not be all") && Contains("pastor approvals"));
}

TEST_CASE("a burst of approvals has buttons for three") {
    NotifyDesk head(kButtons + std::string(GENERATE("", "quiet = '11:00-12:30'")));
    for (int count = 0; count < 10; ++count) {
        head.ask(head.run(), "1", "ls");
    }
    const auto sent = head.after(std::chrono::minutes(30));
    REQUIRE(sent.size() == 4);
    CHECK(sent[3].title == "pastor: 7 approval");
}

TEST_CASE("a mistake in a [notify] table is an error that says what to write") {
    const auto [keys, words] = GENERATE(table<std::string, std::string>(
        {{"on = ['failed']", "exactly one of"},
         {"ntfy = 'https://ntfy.sh'", "not a topic's address"},
         {"ntfy = 'https://h/t'\nanswers = 'a'", "needs a login"},
         {"ntfy = 'https://h/t'\ntoken_env = 'tk_abc'", "not a variable's name"},
         {"ntfy = 'https://h/t'\nanswers = 'a'\ntoken_env = 'T'\nbutton_token_env = 'T'",
          "own token"},
         {"command = ['x']\non = ['aproval']", "approval"},
         {"command = ['x']\nquiet = '10pm-7am'", "22:00-07:00"},
         {"command = ['x']\ndigest = '25:00'", "07:30"}}));
    const Problems problems = problems_in("[notify.phone]\n" + keys);
    REQUIRE(first_error(problems) != nullptr);
    CHECK_THAT(to_string(*first_error(problems)), Contains(words));
}

}  // namespace pastor::test
