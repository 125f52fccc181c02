#include "core/api/task_queries.hpp"
#include "head/api/operation.hpp"
#include "tests/unit/desk_api.hpp"

namespace pastor::test {
namespace {

Config two_flocks() {
    return config_of("", R"(
        machine = [{name = "near", local = true}, {name = "beside", local = true}, {name = "far", local = true}]
        [[flock]]
        name = "home"
        default = true
        read_fleet = true
        machines = { near = 1, beside = 1 }
        [[flock]]
        name = "away"
        machines = { far = 1 }
    )");
}

/// A letter for each caller, in the order of `verdicts_on`: y if it may, and - if it is refused.
const std::map<std::string, std::string>& expected_rights() {
    // clang-format off
    static const std::map<std::string, std::string> rights{
        {"yyyyyy--", "ping"},
        {"yyyyyy-y", "task.list"},
        {"yyyyy--y", "task.describe task.read"},
        {"y-y-y---", "task.done"},
        {"yyyy----", "account.list approvals audit board changes connector.describe "
                     "connector.list events flock.describe flock.list inbox job.describe job.list "
                     "machine.describe machine.list metrics names outbox.list outbox.show "
                     "policy.test pool.list profile.describe profile.list queue status task.diff "
                     "repo.default repo.list task.file task.files task.service_log "
                     "task.compare task.review task.search "
                     "task.dry_run task.results task.wait task.wait_batch trust.list usage usage.pulls watch"},
        {"yy------", "config.read connector.inspect connector.try job.dry_run provider.describe"},
        {"y-------", "account.release config.save doctor fleet.edit inbox.dismiss job.enable "
                     "job.forget job.run keys.forget machine.await machine.cordon outbox.drop "
                     "notify.test machine.install task.not_kept task.sandbox task.trust "
                     "outbox.send pool.destroy sandbox.findings sandbox.probe serve.stop "
                     "task.answer task.attach task.close task.close_unfinished task.discard "
                     "task.follow task.keep task.kept task.priority task.prune task.resume task.retry "
                     "repo.ask repo.save task.forward task.exec task.takeover task.run_spread "
                     "task.run task.run_batch task.run_each task.send task.shell trust.set"},
    };
    // clang-format on
    return rights;
}

bool keeper_gets_answer(DeskApi& desk, const Json& request) {
    const Call call = desk.call_for(request);
    const Effects effects = desk.ledger.transaction(desk.now, [&] {
        frame::Question question;
        question.launch = desk.ledger.task(2).round.launch;
        question.line = json_line(request);
        answer_question(desk.ledger, call.config, call.jobs, "beside", question);
    });
    const auto& told = std::get<frame::Tell>(effects.frames.at(0).frame);
    return parse_json(std::get<order::Reply>(told.order).line).contains("ok");
}

/// For a request about t-1, which runs on `near`.
std::string verdicts_on(DeskApi& desk, const std::string& op) {
    struct Caller {
        bool online;
        std::optional<TaskId> inside;
        std::optional<std::string> machine;
        const char* refusal;
    };
    const std::vector<Caller> callers{
        {true, {}, {}, ""},                               // a person
        {false, {}, {}, "daemon_not_running"},            // the same, with no head running
        {true, 1, {}, "agent_refused"},                   // inside t-1
        {true, 2, {}, "agent_refused"},                   // inside another task
        {true, {}, "near", "not_allowed_for_agent"},      // the agent of its machine
        {true, {}, "beside", "not_allowed_for_agent"},    // that of another
        {true, {}, "removed", "not_allowed_for_agent"}};  // that of one that left the config
    std::string verdicts;
    for (const Caller& caller : callers) {
        Json request{{"op", op}, {"id", 1}, {"as_machine", caller.machine}};
        Call call = desk.call_for(request);
        call.online = caller.online;
        call.client.task = caller.inside;
        const std::string code = code_thrown_by([&] { api::authorize(call); });
        verdicts += code.empty() ? "y" : code == caller.refusal ? "-" : code;

        // A caller that says it is inside a task is believed.
        request["as_task"] = std::exchange(call.client.task, std::nullopt);
        CHECK(code_thrown_by([&] { api::authorize(call); }) == code);
    }
    // Last, another task's keeper under `read_fleet`.
    return verdicts + (keeper_gets_answer(desk, {{"op", op}, {"id", 1}}) ? "y" : "-");
}

/// A row in which every field that is ever hidden has a value.
api::TaskRow telling_row() {
    DeskApi desk;
    desk.shell("a secret");
    api::TaskRow row = desk.call(api::TaskList{}).tasks.at(0);
    row.item = {{"title", "a secret"}};
    row.workspace = api::WorkspaceRow{.task = 1, .stat = "a secret"};
    row.summary =
        api::SummaryRow{.round = 1, .outcome = Summary::Outcome::done, .text = "a secret"};
    row.approval = api::ApprovalRow{.detail = "a secret"};
    row.resources = api::ResourcesRow{.task = 1, .memory = 5};
    row.usage = Usage{.cost_usd = 1};
    return row;
}

TEST_CASE("every operation is open to just the callers that it should be") {
    DeskApi desk(two_flocks());
    desk.shell("true", {"--machine", "near"});
    desk.shell("true", {"--machine", "beside"});

    StringMap expected;
    for (const auto& [verdicts, ops] : expected_rights()) {
        for (const auto& op : split(ops, ' ')) {
            expected[op] = verdicts;
        }
    }
    CHECK(api::all_operations().size() == expected.size());
    for (const api::Operation& operation : api::all_operations()) {
        const std::string op(operation.name);
        INFO(op);
        CHECK(verdicts_on(desk, op) == expected[op]);
    }
    CHECK(verdicts_on(desk, "no.such") == "usage_errorusage_errorusage_errorusage_error----");
}

TEST_CASE("an agent lists its own flocks, and reads only what is on its machine") {
    DeskApi desk(two_flocks());
    for (const char* machine : {"near", "beside", "far"}) {
        desk.shell("true", {"--machine", machine});
    }
    const auto as_agent = [&](Json request) {
        request["as_machine"] = "near";
        return desk.ask(request);
    };
    const auto page = as_agent({{"op", "task.list"}})["ok"].get<api::TaskPage>();
    REQUIRE(page.tasks.size() == 2);
    CHECK((page.tasks[0].id == 2 && page.tasks[0].prompt.empty()));
    CHECK((page.tasks[1].id == 1 && page.tasks[1].prompt == "true"));
    CHECK(as_agent({{"op", "task.list"}, {"flock", "away"}})["error"]["code"] ==
          "not_allowed_for_agent");

    for (const char* op : {"task.describe", "task.read"}) {
        CHECK(as_agent({{"op", op}, {"id", 1}}) == desk.ask({{"op", op}, {"id", 1}}));
    }

    // Cutting a long queue shows none of another flock's.
    desk.task_json({"run", "--agent", "shell", "--flock", "away", "--batch", "-"},
                   join(Strings(60, "true"), "\n"));
    CHECK(as_agent({{"op", "task.list"}, {"short_queue", true}})["ok"]["tasks"].size() == 2);
}

TEST_CASE("each allow-list leaves out just the texts that its reader may not see") {
    api::TaskRow row = telling_row();
    CHECK(Json(for_agents(row)) == Json(row));

    Json expected = row;
    expected.update({{"prompt", ""}, {"item", nullptr}});
    for (const char* key : {"summary", "approval", "workspace"}) {
        expected.erase(key);
    }
    CHECK(Json(for_other_machines(row)) == expected);

    expected.update({{"title", ""}, {"description", ""}, {"summary", *row.summary}});
    expected["summary"]["text"] = "";
    CHECK(Json(for_connectors(row)) == expected);
    CHECK(json_line(for_connectors(row)).find("secret") == std::string::npos);

    row.description_from = "task";
    CHECK(for_connectors(row).description == row.description);
}

TEST_CASE("a malformed request is told what is wrong with it") {
    DeskApi desk;
    desk.shell("true");
    for (const auto& [request, message] :
         std::initializer_list<std::pair<const char*, const char*>>{
             {R"({"op":"task.read"})", R"(the request lacks "id")"},
             {R"({"op":"task.read","id":null})", R"(the request lacks "id")"},
             {R"({"op":"task.read","id":"x"})", R"(wrong type in "id")"},
             {R"({"op":"task.read","id":1,"as_task":"x"})", R"(wrong type in "as_task")"},
             {R"({"op":"task.answer","id":1,"allow":"yes"})", R"(wrong type in "allow")"},
             {R"({"op":"task.send","id":1})", R"(the request lacks "text")"},
             {R"({"op":"task.wait_batch","first":1})", R"(the request lacks "last")"},
             {R"({"op":"task.run","request":{"tags":1}})", R"(wrong type in "request")"},
             {R"({"op":"task.list","states":["new"]})", R"("new" is not one of: queued)"}}) {
        const Json error = desk.ask(parse_json(request))["error"];
        CHECK(error["code"] == "usage_error");
        CHECK_THAT(text_at(error, "message"), Catch::Contains(message));
    }
}

}  // namespace
}  // namespace pastor::test
