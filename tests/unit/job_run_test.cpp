#include "head/state/items.hpp"
#include "tests/unit/jobs_desk.hpp"

namespace pastor::test {
namespace {

using Catch::Contains;

std::string shell_with(const std::string& keys) { return kTrueInShell + keys; }

std::string repeated_text(const std::string& text, int times) {
    std::string all;
    for (int count = 0; count < times; ++count) {
        all += text;
    }
    return all;
}

}  // namespace

TEST_CASE("each key becomes one task, and deferred items are not lost") {
    JobsDesk head;
    head.write_job(shell_with("max_tasks_per_run = 2"));
    head.programs["list"] = {item_lines({"0", "1", "2", "3", "4", "0"})};
    CHECK(head.run() == Strings{"0", "1"});
    CHECK(head.last_run.deferred == 3);

    head.programs["list"] = {};  // It never mentions them again.
    CHECK(head.run() == Strings{"2", "3"});
    CHECK(head.run() == Strings{"4"});
    CHECK(head.run().empty());

    for (TaskId id = 1; id <= 5; ++id) {
        head.end(id);
    }
    while (head.store.prune_one({State::done}, head.now)) {
    }
    REQUIRE_FALSE(head.store.task(4));
    head.programs["list"] = {item_lines({"0", "1", "2", "3", "4"})};
    CHECK(head.run().empty());
    CHECK(head.last_run.skipped_seen == 5);
    rearm_item(head.jobs(), "work", "3");
    CHECK(head.run() == Strings{"3"});
    CHECK(code_thrown_by([&] { rearm_item(head.jobs(), "work", "9"); }) == "item_not_found");
}

TEST_CASE("a run that is cut off at any transaction loses and doubles no item") {
    const int commits = GENERATE(range(0, 4));
    JobsDesk head;
    head.write_job(kTrueInShell);
    head.programs["list"] = {item_lines({"a", "b"}) + R"({"type":"cursor","value":"after b"})"};
    head.commits_left = commits;
    Strings keys = head.run();
    CHECK(head.last_run.error == "the disk is full");
    CHECK_FALSE(head.jobs().state("work").cursor);

    head.commits_left = INT_MAX;
    for (const auto& key : head.run()) {
        keys.push_back(key);
    }
    CHECK(keys == Strings{"a", "b"});
    CHECK(head.store.last_task_id() == 2);
    CHECK(head.jobs().state("work").cursor == "after b");
}

TEST_CASE("the cursor and since advance only when nothing was deferred") {
    JobsDesk head;
    head.write_job(shell_with("max_tasks_per_run = 1\nbackfill = '1h'"), "use = 'feed'\nany = [1]");
    head.programs["list"] = {"nonsense\n{\"type\":\"item\",\"key\":7}\n" + item_lines({"a", "b"}) +
                             R"({"type":"cursor","value":"old"}
                                {"type":"cursor","value":"new"})"};
    CHECK(head.run() == Strings{"a"});
    CHECK(head.run() == Strings{"b"});
    CHECK(head.run().empty());

    const Json& first = head.started.at(0).input;
    const Json& third = head.started.at(2).input;
    CHECK(first == head.started.at(1).input);
    CHECK(json_line(first["config"]) == "{\"any\":[1]}\n");
    CHECK(first.at("cursor").is_null());
    CHECK(text_at(third, "cursor") == "new");
    CHECK(text_at(third, "since") > text_at(first, "since"));
    CHECK_THAT(head.jobs().state("work").last_result.value(), Contains("2 lines skipped"));
    CHECK_THAT(read_file(*fs::directory_iterator(head.folder.path / "logs"), 1 << 20).value(),
               Contains("skipped a line"));
}

TEST_CASE("a run that prints too much is discarded, backs off and loses no item") {
    struct Flood {
        std::string line;
        int times;
        const char* words;
    };
    const Flood flood = GENERATE(Flood{item_lines({"b"}), 20'000, "10000 items"},
                                 Flood{"y\n", 20'000, "not in the protocol"},
                                 Flood{std::string(1 << 20, 'y') + "\n", 65, "64 MiB"},
                                 Flood{std::string(1 << 20, '\0'), 9, "longer than the limit"});
    JobsDesk head;
    head.add_connector("[[events]]\non = ['job.failed']\ncommand = ['hook']");
    head.write_job(kTrueInShell);
    head.programs["list"] = {item_lines({"a"}) + repeated_text(flood.line, flood.times)};
    head.run();

    CHECK_THAT(head.last_run.error.value(), Contains(flood.words));
    const JobState state = head.jobs().state("work");
    CHECK_THAT(state.error.value(), Contains(flood.words));
    CHECK(next_due(*head.services.catalog.job("work"), state, head.now) == head.now + Seconds(60));
    CHECK(head.store.last_task_id() == 0);
    head.send();
    CHECK(head.started.back().step == "hook");
    CHECK(text_at(head.started.back().input, "job") == "work");
    for (const auto& log : fs::directory_iterator(head.folder.path / "logs")) {
        CHECK(log.file_size() <= 256 << 10);
    }

    head.programs["list"] = {item_lines({"a"})};
    CHECK(head.run() == Strings{"a"});
    CHECK_FALSE(head.jobs().state("work").error);
}

TEST_CASE("an item becomes a task only once its connector has claimed it") {
    JobsDesk head;
    head.write_job(kTrueInShell, "use = 'paperclip'\napi_url = 'http://p.test'\ncompany = 'c'");
    head.programs = {{"list", {item_lines({"a"})}}, {"claim", {"", 1}}};
    CHECK(head.run().empty());
    CHECK_THAT(head.jobs().held_items("work", 9).at(0).reason, Contains("could not be claimed"));

    head.programs["claim"] = {R"({"type":"lost"})"};
    CHECK(head.run().empty());
    CHECK_FALSE(head.jobs().item_state("work", "a"));

    head.programs["claim"] = {};
    CHECK(head.run() == Strings{"a"});
}

TEST_CASE("a job's tasks have slots of their own") {
    JobsDesk head;
    head.submit();
    head.submit();
    head.write_job(kTrueInShell);
    head.programs["list"] = {item_lines({"1", "2"})};
    head.run();
    for (TaskId id = 1; id <= 4; ++id) {
        CHECK(head.ledger.task(id).awaits_machine() == (id == 4));
    }
}

TEST_CASE("a queued task of a job is not started under a config that its item was not vetted for") {
    JobsDesk head(config_of("defaults.profile = 'review'"));
    head.transaction([&] { head.ledger.set_cordon("local", ""); });
    const auto error_under = [&](const std::string& settings) {
        head.ledger.set_config(config_of(settings));
        head.transaction([&] { head.ledger.set_cordon("local", {}); });
        return head.ledger.task(1).error().value_or("");
    };

    SECTION("a prompt for a model never reaches a shell") {
        head.write_job("prompt = 'See {{ item.title }}'");
        head.programs["list"] = {item_lines({"1"}, R"(,"title":"; touch ~/ran")")};
        head.run();
        CHECK_THAT(error_under("defaults.agent = 'shell'"),
                   Contains("built for an agent of kind claude"));
    }
    SECTION("a stranger's task stays contained") {
        head.write_job("prompt = 'Look'", "use = 'github-issues'\nrepo = 'owner/app'");
        head.programs["list"] = {item_lines({"1"}, R"(,"pastor":{"stranger":"not checked"})")};
        CHECK(head.run() == Strings{"1"});
        CHECK_FALSE(head.started.at(0).input.at("vet_authors").get<bool>());
        CHECK_THAT(error_under("defaults.profile = 'develop'"),
                   Contains("a stranger wrote part of it"));
    }
}

}  // namespace pastor::test
