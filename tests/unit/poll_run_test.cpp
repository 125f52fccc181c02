#include "head/state/poll_run.hpp"

#include "tests/unit/jobs_desk.hpp"

namespace pastor::test {
namespace {

/// An issue whose task is gone. A writer's mention on it has been passed on to a pull request.
struct PassedOn {
    PassedOn() {
        desk.write_job("prompt = 'Fix it'", "use = 'github-issues'\nrepo = 'o/r'");
        jobs_poller = {.job = desk.services.catalog.job("work"), .listing = "{}"};
        jobs_poller.start = [this](const Item& /*item*/, const Mention& /*mention*/) {
            ++starts;
            return std::optional<TaskId>();
        };
        desk.transaction([&] {
            desk.ledger.save(Thread{.repo = repo(),
                                    .number = 1,
                                    .task = kTask,
                                    .job = "work",
                                    .seen = {mention.id},
                                    .awaits_close = true});
        });
    }

    ForgeRepo repo() const { return jobs_poller.job->forge.value(); }

    void hand_back() {
        desk.transaction([&] {
            Thread item = desk.ledger.threads().find(repo(), 1).value();
            item.seen.clear();
            item.waiting = {mention};
            item.awaits_close = false;
            desk.ledger.save(item);
        });
    }

    /// Answers as the step does. `meanwhile` comes between the request and the report.
    void poll(
        const Poller& poller, const Callback& meanwhile = [] {}) {
        desk.now += std::chrono::minutes(10);
        PollRun run(desk.ledger, poller, repo());
        PollRequest request;
        desk.transaction([&] { request = run.begin(); });
        meanwhile();
        for (const WatchedThread& thread : request.threads) {
            ThreadReport report{.number = thread.number, .at = desk.now};
            if (!thread.seen.contains(mention.id)) {
                report.comments = {mention};
                report.item = request.listing.empty() ? "" : R"({"type":"item","key":"1"})";
            }
            desk.transaction([&] { run.on_report(report, ""); });
        }
    }

    static constexpr TaskId kTask = 7;
    JobsDesk desk;
    Poller jobs_poller;
    Comment mention{"13", Comment::Kind::mention, desk.now, "writer", "@pastor try again"};
    int starts = 0;
};

}  // namespace

TEST_CASE("a mention that is handed back to its issue waits for a poll that can start a task") {
    PassedOn issue;
    SECTION("the job's poll had begun before") {
        issue.poll(issue.jobs_poller, [&] { issue.hand_back(); });
    }
    SECTION("a person has the head poll") {
        issue.hand_back();
        issue.poll({.asked_for = {PassedOn::kTask}});
    }
    CHECK(issue.starts == 0);

    issue.poll(issue.jobs_poller);
    CHECK(issue.starts == 1);
}

TEST_CASE("only a poll that is newer than the close opens a thread again") {
    DeskHead head(config_of(""));
    const ForgeRepo repo{"https://forge/o/r", {}};
    const Poller poller;
    const auto is_open_after_poll_at = [&](Time at) {
        head.transaction([&] { PollRun(head.ledger, poller, repo).on_open({1}, at); });
        return head.ledger.threads().find(repo, 1).value().is_open();
    };
    head.transaction([&] {
        head.ledger.save(
            Thread{.repo = repo, .number = 1, .state = ThreadState::closed, .looked_at = head.now});
    });
    CHECK_FALSE(is_open_after_poll_at(head.now - Seconds(1)));
    CHECK(is_open_after_poll_at(head.now + Seconds(1)));
}

}  // namespace pastor::test
