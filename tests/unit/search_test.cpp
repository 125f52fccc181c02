#include "core/store/search_store.hpp"
#include "head/retention/batch.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {
namespace {

using Ids = std::vector<TaskId>;

Ids found_by(DeskApi& desk, Strings flags) {
    flags.insert(flags.begin(), "list");
    Ids ids;
    for (const Json& task : desk.task_json(flags)) {
        ids.push_back(count_at(task, "id"));
    }
    return ids;
}

Ids grep(DeskApi& desk, const std::string& words) { return found_by(desk, {"--grep=" + words}); }

}  // namespace

TEST_CASE("a search finds words in prompts, summaries and changed paths, as they change") {
    DeskWork desk;
    const TaskId id = desk.start({});
    const TaskId other = desk.shell("# Exporting the café's menu, 修复导出超时\ntrue");
    CHECK(grep(desk, "exports CAFE") == Ids{other});
    CHECK(grep(desk, "导出") == Ids{other});
    CHECK(grep(desk, "\"the café\" men*") == Ids{other});
    CHECK(grep(desk, "\"café the\"").empty());
    CHECK(grep(desk, "walrus").empty());

    desk.report(id, event::Started{{}, Checkout{"/work", std::string(40, '0'), ""}});
    desk.report(id, event::Summarised{"done: fed the walrus"});
    CHECK(grep(desk, "walrus") == Ids{id});
    desk.report(id, event::Changed{true, std::string(40, '1')});
    desk.report(id, event::Patch{"diff --git a/src/zoo/tu"});
    desk.report(id, event::Patch{"sk.py b/src/zoo/tusk.py\n+narwhal\n"});
    desk.report(id, event::Ended{Ending::finished});
    CHECK(grep(desk, "zoo/tusk.py") == Ids{id});
    CHECK(grep(desk, "narwhal").empty());
    CHECK(found_by(desk, {"--unkept"}) == Ids{id});

    desk.task_json({"send", "1", "Now the penguins"});
    CHECK(grep(desk, "penguin walrus") == Ids{id});
    CHECK(found_by(desk, {"--unkept"}).empty());
}

TEST_CASE("nothing that is typed into a search is an operator") {
    DeskApi desk;
    const TaskId id = desk.shell("echo NOT text: near or");
    for (const char* typed :
         {"NOT", "text:", "OR near", "NEAR(", "\"echo", "^echo -near", "{text} *", "echo\""}) {
        CHECK(grep(desk, typed) == Ids{id});
    }
    for (const char* typed : {"stat*", "task*", "\uE000task*", "t-2", "\"t-1\""}) {
        CHECK(grep(desk, typed).empty());
    }
    CHECK(grep(desk, "t-1") == Ids{id});
    CHECK_THAT(desk.task_error({"list", "--grep", "()"}), Catch::Contains("has none"));
    CHECK_THAT(desk.task_error({"list", "--grep", std::string(501, 'a')}), Catch::Contains("500"));
}

TEST_CASE("a search narrows by repo, time and state, and says when it is cut") {
    DeskWork desk;
    const TaskId old = desk.shell("true", {"--repo", "~/src/app "});
    desk.end(old, Ending::failed);
    desk.now = current_time();
    const TaskId first = desk.shell("true", {"--repo", "~/src/app"});
    const TaskId second = desk.shell("true", {"--repo", "/srv/lib"});

    CHECK(found_by(desk, {"--repo", "~/src/app/"}) == Ids{first, old});
    CHECK(found_by(desk, {"--repo", variable("HOME") + "/src/app"}) == Ids{first, old});
    CHECK(found_by(desk, {"--repo", "lib"}) == Ids{second});
    CHECK(found_by(desk, {"--since", "1h"}) == Ids{second, first});
    CHECK(found_by(desk, {"--grep", "true", "--failed", "--job", "run"}) == Ids{old});
    CHECK(found_by(desk, {"--grep", "true", "--before", "t-3"}) == Ids{first, old});
    CHECK_THAT(desk.task({"list", "--grep", "true", "--limit", "2"}).err,
               Catch::Contains("--before t-2"));
    CHECK_THAT(desk.task({"list", "--all", "--limit", "1"}).err, Catch::Contains("--before t-3"));
    CHECK(desk.task({"list", "--grep", "true", "--limit", "3"}).err.empty());
}

TEST_CASE("a pruned task's words leave the index, and the file") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "pastor.db";
    DeskHead head(config_of(""), file);
    const auto has_word = [&] {
        head.store.erase_log();
        return read_file(file, 1 << 26).value().find("zanzibar") != std::string::npos;
    };
    // Only the index has it in lower case.
    for (const char* prompt : {"ZANZIBAR", "other"}) {
        head.transaction([&] {
            actions::submit(head.ledger, {{}, prompt, {}});
            SearchStore(head.store).catch_up(10);
        });
    }
    head.end(1);
    CHECK(has_word());

    std::vector<TaskId> pruned;
    for (bool more = true; more;) {
        head.transaction([&] {
            more = prune_batch(head.ledger, {{State::done}, head.now}, pruned);
        });
    }
    CHECK_FALSE(has_word());
    CHECK(SearchStore(head.store).find({{.all = true}}) == Ids{2});
}

}  // namespace pastor::test
