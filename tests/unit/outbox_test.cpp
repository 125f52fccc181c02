#include "head/state/outbox.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include "core/store/schema.hpp"
#include "core/tasks/input.hpp"
#include "head/state/workspaces.hpp"
#include "tests/unit/jobs_desk.hpp"

namespace pastor::test {
namespace {

using Catch::Contains;

constexpr const char* kFinishStep = "[finish]\ncommand = ['finish']\n";
constexpr const char* kGitHubSource = "use = 'github-issues'\nrepo = 'owner/app'\n";
constexpr const char* kStrangersFacts = R"(,"pastor":{"stranger":"not a writer"})";

void hand_in(JobsDesk& head, TaskId id, const std::string& summary) {
    head.report(id, event::Started{});
    head.transaction([&] { actions::mark_done(head.ledger, id, summary, Summary::Source::agent); });
    head.report(id, event::Ended{Ending::stopped});
}

/// Takes one item, whose task ends with a change that its job delivers.
struct PushDesk : JobsDesk {
    PushDesk(const std::string& facts, const std::string& dispatch, const std::string& source) {
        write_job(kTrueInShell + dispatch +
                      "\nrepo = 'https://github.com/owner/app'\nisolation = 'sandbox'\n"
                      "deliver = 'pr'",
                  kGitHubSource + source);
        programs = {{"list", {item_lines({"1"}, facts)}},
                    {"push", {R"({"type":"delivered","as":"pulls/1"})"}}};
        REQUIRE(run().size() == 1);
        transaction([&] {
            ledger.apply(1, input::OpenWorkspace{{"/work", "base", ""}});
            ledger.apply(1, input::Collect{{true, "tip"}});
            ledger.apply(1, input::BundlePiece{0, true});
        });
        end(1);
    }

    Workspace::State fate() { return ledger.task(1).workspace.value().state; }
    auto pushes() const {
        return std::count_if(started.begin(), started.end(),
                             [](const Started& one) { return one.step == "push"; });
    }
};

}  // namespace

TEST_CASE("a finish step outlives a failure and a crash") {
    JobsDesk head;
    head.add_connector(
        kFinishStep +
        std::string("[[events]]\non = ['connector.finish_failed']\ncommand = ['hook']"));
    head.write_job(kTrueInShell);
    head.programs = {{"list", {item_lines({"a"})}}, {"finish", {"", 1}}};
    head.run();
    for (int line = 0; line < 100; ++line) {
        head.report(1, event::Output{"a line\n"});
    }
    hand_in(head, 1, "done");
    head.now = head.send().value();
    CHECK(head.started.back().step == "hook");
    CHECK(head.jobs().entries(false, 9).at(0).error == "it ended with exit 1");

    head.sender->poll(head.now);
    head.restart_sender();
    head.programs["finish"] = {};
    head.now = head.send().value();
    head.send();
    const Json& given = head.started.back().input;
    CHECK(text_at(given, "state") == "done");
    CHECK(text_at(given, "job") == "work");
    CHECK(json_line(given["task"]["item"]) == "{\"key\":\"a\"}\n");
    CHECK(text_at(given["summary"], "outcome") == "done");
    CHECK(split(text_at(given, "last_output"), '\n').size() == 40);
    CHECK(head.jobs().entries(false, 9).empty());
}

TEST_CASE("an entry backs off, fails at its tenth attempt, and then waits for a person") {
    JobsDesk head;
    head.add_connector(kFinishStep);
    head.write_job(kTrueInShell);
    head.programs = {{"list", {item_lines({"a"})}}, {"finish", {"", 1}}};
    head.run();
    head.end(1);
    std::vector<std::int64_t> waits;
    while (const auto next = head.send()) {
        waits.push_back(seconds_between(std::exchange(head.now, *next), *next).count());
    }
    CHECK(waits == std::vector<std::int64_t>{3, 9, 27, 81, 243, 729, 2187, 3600, 3600});
    CHECK(head.jobs().entry(1).value().state == OutboxState::failed);

    head.transaction([&] { outbox::send_now(head.ledger, 1); });
    head.programs["finish"] = {R"({"type":"error","message":"slow down","retry_after":600})", 1};
    CHECK(head.send() == head.now + Seconds(600));
}

TEST_CASE("hooks come in order, and show only a connector's own text") {
    JobsDesk head;
    head.add_connector(
        "[[events]]\non = ['task.queued', 'task.done']\ncommand = ['all']\n"
        "[[events]]\non = ['task.queued', 'task.done']\ncommand = ['own']\nonly_own = true");
    head.programs = {{"list", {item_lines({"a"})}}, {"all", {"", 1}}};
    hand_in(head, head.submit(), "done: private");
    head.now = head.send().value();
    head.write_job(kTrueInShell);
    head.run();
    head.end(2);
    head.programs["all"] = {};
    head.started.clear();
    head.send();

    Strings calls;
    for (const auto& [step, record] : head.started) {
        calls.push_back(
            fmt::format("{} {} {}", step, text_at(record, "type"), count_at(record["task"], "id")));
        CHECK_THAT(json_line(record), !Contains("private") && !Contains("the prompt"));
        if (step == "own") {
            CHECK(json_line(record["task"]["item"]) == "{\"key\":\"a\"}\n");
            CHECK(text_at(record["task"], "prompt") == "true");
        }
    }
    CHECK(calls == Strings{"all task.queued 1", "all task.done 1", "all task.queued 2",
                           "own task.queued 2", "all task.done 2", "own task.done 2"});
    CHECK(head.ledger.task(1).summary.value().text.ends_with("private"));
}

TEST_CASE("a comment holds no secret of any connector") {
    JobsDesk head;
    head.sources.env_files["feed"] = {"KEY=made-up-key"};
    head.add_connector("[secrets.KEY]\ndescription = 'a key'");
    head.write_job(kTrueInShell, kGitHubSource + std::string("comment = 'auto'"));
    head.programs["list"] = {item_lines({"1"})};
    head.run();
    hand_in(head, 1, "done: made-up-key");
    head.send();
    CHECK_THAT(text_at(head.started.back().input, "body"), Contains("[redacted:KEY]"));
}

TEST_CASE("a stranger's change is pushed unread only if a writer or the job says so") {
    struct Case {
        const char* facts;
        const char* dispatch;
        const char* source;
        bool is_held;
    };
    const Case one = GENERATE(Case{kStrangersFacts, "", "", true},
                              Case{kStrangersFacts, "", "authors = 'anyone'", true},
                              Case{kStrangersFacts, "deliver_unread = ['strangers']", "", false},
                              Case{R"(,"pastor":{"stranger":"x","vouched":true})", "", "", false},
                              Case{"", "", "", false});
    PushDesk head(one.facts, one.dispatch, one.source);
    head.send();
    if (one.is_held) {
        const OutboxEntry push = head.jobs().unsettled_push(1).value();
        CHECK(push.state == OutboxState::review);
        CHECK_THAT(push.error.value(), Contains("a stranger may have"));
        CHECK(head.pushes() == 0);
        head.transaction([&] { outbox::send_now(head.ledger, push.id); });
        head.send();
    }
    CHECK(head.pushes() == 1);
    CHECK(head.fate() == Workspace::State::kept);
}

TEST_CASE("a push that was dropped goes unread when a person asks for it") {
    PushDesk head(kStrangersFacts, "", "");
    head.send();
    head.transaction([&] { outbox::drop(head.ledger, 1); });
    CHECK(head.fate() == Workspace::State::changed);
    head.transaction([&] {
        head.ledger.machine("local").channel = Channel::lost;  // So the head's bundle is used.
        workspaces::keep(head.ledger, 1,
                         {.branch = "pastor/t-1",
                          .destination = head.ledger.task(1).request->deliver,
                          .by = "me"});
    });
    head.send();
    CHECK(head.pushes() == 1);
    CHECK(head.fate() == Workspace::State::kept);
}

TEST_CASE("a push that arrived is settled, though its end could not be stored") {
    PushDesk head("", "", "");
    head.commits_left = 2;
    head.send();
    CHECK(head.fate() == Workspace::State::kept);
    CHECK(head.jobs().entry(1).value().state == OutboxState::sent);
}

TEST_CASE("the push of one commit does not count for a later one") {
    PushDesk head("", "", "");
    using Fate = Workspace::State;
    const Fate fate = GENERATE(Fate::kept, Fate::open, Fate::changed);
    head.transaction([&] {
        if (fate == Fate::open) {
            head.ledger.apply(1, input::OpenWorkspace{{"/work", "base", ""}});
        } else if (fate == Fate::changed) {
            head.ledger.apply(1, input::Collect{{true, "a later tip"}});
        }
    });
    head.send();
    CHECK(head.pushes() == 1);
    CHECK(head.fate() == fate);
}

TEST_CASE("a failure to keep one commit does not count for a later one") {
    PushDesk head("", "", "");
    head.transaction([&] { head.ledger.apply(1, input::Collect{{true, "a later tip"}}); });
    const auto error_after_failing = [&](const std::string& tip) {
        head.transaction([&] { workspaces::mark_not_kept(head.ledger, 1, "no room", tip); });
        return head.ledger.task(1).workspace.value().error;
    };
    CHECK_FALSE(error_after_failing("an earlier tip"));
    CHECK(error_after_failing("a later tip") == "no room");
}

TEST_CASE("a task's push is found behind any number of later entries") {
    PushDesk head("", "", "");
    OutboxEntry other;
    other.kind = OutboxKind::comment;
    head.transaction([&] {
        for (int count = 0; count < 1001; ++count) {
            outbox::add(head.ledger, other);
        }
    });
    CHECK(head.jobs().unsettled_push(1).value().id == 1);
    CHECK_FALSE(head.jobs().unsettled_push(2));
}

TEST_CASE("an entry of the first release keeps its server and the person who asked for it") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    {
        SQLite::Database old(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
        migrate(old, migrations().first(6));
        old.exec(R"sql(INSERT INTO outbox (lane, state, turn, body) VALUES
            ('c.push', 'pending', 0, json_object('id', 1, 'kind', 'push', 'task', 7, 'input',
                '{"by":"me","destination":{"url":"https://git.test/a/b"}}' || char(10))),
            ('c.comment', 'sent', 0, json_object('id', 2, 'kind', 'comment', 'task', 7, 'input',
                '{"config":{"api_url":"https://git.test/api/v1"}}')),
            ('c.hook', 'pending', 0, json_object('id', 3, 'kind', 'hook', 'input', '{}')))sql");
    }
    Store store(file);
    JobStore jobs(store);
    CHECK(jobs.unsettled_push(7).value().asked_by == "me");
    CHECK(jobs.entry(1).value().url == "https://git.test/a/b");
    CHECK(jobs.entry(2).value().url == "https://git.test/api/v1");
    CHECK_FALSE(jobs.entry(2).value().asked_by);
    CHECK(jobs.entries(true, 1).at(0).id == 2);
    CHECK(jobs.prune_entries() == 1);
    CHECK(jobs.entries(true, 9).size() == 2);
}

}  // namespace pastor::test
