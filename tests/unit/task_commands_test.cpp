#include <numeric>

#include "tests/unit/desk_api.hpp"

namespace pastor::test {
namespace {

using Catch::Contains;
using TaskIds = std::vector<TaskId>;

TaskIds listed_ids(DeskApi& desk, Strings flags = {}) {
    flags.insert(flags.begin(), "list");
    TaskIds ids;
    for (const Json& task : desk.task_json(flags)) {
        ids.push_back(count_at(task, "id"));
    }
    return ids;
}

Strings batch_command(Strings flags = {}) {
    flags.insert(flags.begin(), {"run", "--agent", "shell", "--batch", "-"});
    return flags;
}

std::string batch_of(std::size_t count) { return join(Strings(count, "true"), "\n") + "\n"; }

TEST_CASE("the JSON of a task has the documented fields") {
    DeskApi desk;
    desk.end(desk.shell("true", {"--description", "A check"}));
    const Json task = desk.task_json({"wait", "t-1"}).at(0);
    for (const auto& key :
         split("id job item prompt machine flock state error priority queue_pos role retry_of "
               "model profile fallback description description_from workspace_id pane_id "
               "agent_name created_at started_at finished_at updated_at spec summary",
               ' ')) {
        INFO(key);
        CHECK(task.contains(key));
    }
    CHECK(keys_of(task["spec"].get<std::map<std::string, Json>>()) ==
          split("agent agent_args branch machine ref repo tags timeout_secs worktree", ' '));
    CHECK((task["id"] == 1 && task["job"] == "run" && task["description"] == "A check"));
    CHECK(task["finished_at"] == "1970-01-01T01:00:00Z");
}

TEST_CASE("the CLI understands a newer head and an older one") {
    DeskApi desk;
    desk.shell("true");
    desk.edit_reply = [](Json& reply) {
        Json& task = reply.contains("tasks") ? reply["tasks"][0] : reply;
        task.update({{"state", "checking"}, {"from_the_future", 3}});
    };
    CHECK(desk.task_json({"describe", "1"})["from_the_future"] == 3);
    CHECK(desk.task_json({"list"})[0]["from_the_future"] == 3);
    CHECK_THAT(desk.task({"list"}).out, Contains("t-1  checking"));

    desk.edit_reply = [](Json& reply) { reply.erase("rounds"); };
    CHECK(!desk.task_json({"describe", "1"}).contains("rounds"));
    CHECK_THAT(desk.task({"describe", "1"}).out, Contains("\nround: 1\ncreated: "));
}

TEST_CASE("the list shows finished tasks until someone looks") {
    DeskApi desk;
    desk.end(desk.shell("true"));
    desk.end(desk.shell("false"), Ending::failed);
    desk.shell("read never");
    CHECK(desk.task({"wait", "1", "2"}).exit_code == 1);
    desk.task({"read", "1"});

    CHECK(listed_ids(desk) == TaskIds{3, 2});
    CHECK(listed_ids(desk, {"--all"}) == TaskIds{3, 2, 1});
    CHECK(listed_ids(desk, {"--done"}) == TaskIds{1});
    CHECK(listed_ids(desk, {"--blocked"}).empty());
    CHECK(listed_ids(desk, {"--job", "nightly"}).empty());
    CHECK(parse_json(desk.task({"list", "--flock", "nope"}).err)["code"] == "unknown_flock");
}

TEST_CASE("a long list comes whole as JSON, and a table that is cut hides no running task") {
    DeskApi desk;
    desk.report(desk.shell("read never"), event::Started{});
    desk.cordon("local");
    CHECK(desk.task_json(batch_command(), batch_of(450)) == Json{{"first", 2}, {"last", 451}});
    CHECK(desk.task_json({"describe", "451"})["queue_pos"] == 450);
    TaskIds all(451);
    std::iota(all.rbegin(), all.rend(), 1);
    CHECK(listed_ids(desk) == all);

    auto table = desk.task({"list"});
    CHECK(split(table.out, '\n').size() == 7);
    CHECK_THAT(table.out, Contains("\nt-1 "));
    CHECK(table.err == "pastor: 445 more are queued; see `pastor queue`\n");

    desk.transaction([&] { desk.ledger.machine("local").cordon.reset(); });
    for (TaskId id = 2; id < 131; ++id) {
        desk.end(id);
    }
    desk.cordon("local");
    desk.end(131);
    table = desk.task({"list"});
    CHECK(split(table.out, '\n').size() == 1 + 5 + 30 + 1);
    CHECK_THAT(table.out, Contains("\nt-131 ") && Contains("\nt-102 ") && Contains("\nt-1 "));
    CHECK_THAT(
        table.err,
        Contains("315 more are queued") &&
            Contains("100 older tasks are finished and unread; see `pastor task list --all`"));
    CHECK(split(desk.task({"list", "--all"}).out, '\n').size() == 1 + 451);
}

TEST_CASE("describe leads with the outcome, then the rounds, and ends with the settings") {
    DeskApi desk;
    desk.shell("make");
    desk.report(1, event::Started{});
    desk.now += Seconds(180);
    desk.report(1, event::Ended{Ending::failed, "no disk"});
    CHECK_THAT(desk.task({"describe", "1"}).out,
               Catch::StartsWith("id: t-1\nstate: failed\nerror: no disk\n") &&
                   Contains("\nnext: see why with `pastor task read t-1`"));

    desk.task_json({"resume", "1"});
    desk.report(1, event::Started{});
    CHECK(parse_json(desk.task({"done", "1", "--summary", " "}).err)["code"] == "summary_empty");
    desk.task_json({"done", "1", "--summary-file", "-"}, "Blocked: no disk\n");
    const std::string text = desk.task({"describe", "1"}).out;
    std::size_t at = 0;
    for (const char* part :
         {"state: done\n", "summary: blocked (round 2, from a person",
          "round 1: failed on local after 3m\n  no disk\n", "round 2: done on local",
          " (from a resume)\n", "prompt: 4 bytes\n", "priority: normal\n", "command: "}) {
        INFO(part << " in\n" << text);
        at = text.find(part, at);
        REQUIRE(at != std::string::npos);
    }
}

TEST_CASE("wait takes a range") {
    DeskApi desk;
    for (int count = 0; count < 3; ++count) {
        desk.end(desk.shell("true"));
    }
    const Json tasks = desk.task_json({"wait", "T-1..t-3"});
    CHECK((tasks.size() == 3 && tasks[0]["id"] == 1 && tasks[1]["id"] == 2 && tasks[2]["id"] == 3));
}

TEST_CASE("a prompt may look like something else") {
    DeskApi desk;
    for (Strings words : std::vector<Strings>{
             {"- a list item"}, {"--help me"}, {"--", "-rf"}, {"list"}, {"[a,b]"}}) {
        words.insert(words.begin(), {"run", "--dry-run"});
        const Json plan = desk.task_json(words);
        CHECK(plan["prompt"] == words.back());
        CHECK((plan.at("id").is_null() && plan["dry_run"] == true));
    }
}

TEST_CASE("a bad prompt is refused") {
    DeskApi desk;
    for (const auto& [content, cause] : StringMap{{std::string((4 << 20) + 1, 'x'), "4 MiB"},
                                                  {"caf\xe9", "UTF-8"},
                                                  {std::string("a\0b", 3), "NUL"},
                                                  {" \n", "empty"}}) {
        CHECK_THAT(desk.task_error({"run", "--agent", "shell", "--prompt-file", "-"}, content),
                   Contains(cause));
    }
    CHECK(listed_ids(desk, {"--all"}).empty());
}

TEST_CASE("one bad line of a batch is named, and nothing is queued") {
    DeskApi desk;
    const std::string good = "{\"prompt\": \"true\"}\n";
    for (const auto& [text, words] : StringMap{
             {good + R"({"promt": "x", "prompt": "x"})", R"(stdin:2: there is no key "promt")"},
             {good + "\n" + R"({"prompt": "x", "machine": "far"})",
              R"(stdin:3: there is no machine "far")"},
             {good + "true", "stdin:2:"},
             {"true\n" + good, "use one form throughout"},
             {batch_of(10'001), "stdin:10001: a batch may have 10000 tasks"},
             {"\n", "has no prompt"},
             {"{\n  \"prompt\": \"x\"\n}", "one JSON document"},
             {R"([{"prompt": "x"}])", "one JSON document"},
             {"one\rtwo", "CR alone"}}) {
        CHECK_THAT(desk.task_error(batch_command(), text), Contains(words));
    }
    CHECK(listed_ids(desk).empty());
}

TEST_CASE("a bad flag of a batch is blamed on no line") {
    CHECK_THAT(DeskApi().task_error(batch_command({"--machine", "far"}), "true\n"),
               Catch::StartsWith(R"(there is no machine "far")"));
}

TEST_CASE("two worktrees of a batch cannot be given one branch") {
    DeskApi desk;
    desk.cordon("local");
    const Strings command = batch_command({"--repo", "~/app", "--worktree", "--branch", "fix"});
    CHECK_THAT(desk.task_error(command, batch_of(2)),
               Contains("stdin:2: an earlier line has the branch fix"));
    const char* lines = "{\"prompt\": \"true\"}\n{\"prompt\": \"true\", \"branch\": \"other\"}\n";
    CHECK(desk.task_json(command, lines) == Json{{"first", 1}, {"last", 2}});
}

}  // namespace
}  // namespace pastor::test
