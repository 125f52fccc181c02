#include "core/tasks/setup.hpp"

#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr const char* kDefinitions = R"(
    agents = { d.kind = "claude", f.kind = "claude", m = { kind = "claude", env = { A = "agent" } } }
    models.d = { kind = "claude", args = [] }
    models.f = { kind = "claude", args = ["--model", "f"] }
    models.m = { kind = "claude", args = [] }
    models.sh = { kind = "shell", args = [] }
    profiles = { d = {}, f = {}, m = {} }
)";

Setup setup_with(const std::string& defaults, const std::string& flock, const std::string& machine,
                 const Layer& task = {}) {
    const Config config = config_of(
        kDefinitions + ("[defaults]\n" + defaults),
        fmt::format(
            "[[flock]]\nname='one'\ndefault=true\n{}\n[[machine]]\nname='box'\nlocal=true\n{}",
            flock, machine));
    Request request;
    request.layer = task;
    return resolve(config, config.flocks[0], config.machines[0], request);
}

std::string all_named(const char* name) {
    return fmt::format("agent='{0}'\nmodel='{0}'\nprofile='{0}'\nenv={{A='{0}',B='{0}',{0}='1'}}",
                       name);
}

}  // namespace

TEST_CASE("a machine outranks its flock for the agent and env, and yields for profile and model") {
    const Setup setup = setup_with(all_named("d"), all_named("f"), all_named("m"));
    CHECK(setup.agent == "m");
    CHECK(setup.origin_of("agent").text == "machine box");
    CHECK(setup.profile == "f");
    CHECK(setup.model_args == Strings{"--model", "f"});
    CHECK(setup.env == StringMap{{"A", "agent"}, {"B", "m"}, {"d", "1"}, {"f", "1"}, {"m", "1"}});
    CHECK(setup_with(all_named("d"), "", all_named("m")).profile == "m");
    CHECK(setup_with("timeout='1h'", "timeout='5m'", "").timeout == Seconds(300));
    CHECK(setup_with("", "", "").timeout == Seconds(7200));
}

TEST_CASE(
    "a layer's agent arguments count only for its own agent, and an empty list ends the search") {
    const std::string defaults = "agent_args=['d']";
    CHECK(setup_with(defaults, "agent='f'\nagent_args=['f']", "agent='m'").agent_args ==
          Strings{"d"});
    CHECK(setup_with(defaults, "agent_args=['f']", "agent='m'").agent_args == Strings{"f"});
    CHECK(setup_with(defaults, "agent_args=[]", "").agent_args.empty());
}

TEST_CASE("a model gets an agent of its own kind") {
    CHECK(setup_with("agent='d'", "model='f'", "agent='shell'").agent == "d");
    CHECK(setup_with("agents={shell='shell'}", "model='sh'", "").agent == "shell");
    CHECK(setup_with("", "agent='f'", "agent='shell'").agent == "f");
    CHECK(code_thrown_by([] { setup_with("", "model='sh'", ""); }) == "model_kind_mismatch");

    Layer task;
    task.agent = "shell";
    CHECK_FALSE(setup_with("model='d'", "", "", task).model);
    task.model = "d";
    CHECK(code_thrown_by([&] { setup_with("", "", "", task); }) == "model_kind_mismatch");
}

TEST_CASE("another profile takes only its own denies away") {
    Layer task;
    task.profile = "develop";
    const Strings deny =
        patterns_of(setup_with("", "profile='review'\ndeny=['Write']", "", task).lists.deny);
    CHECK(contains(deny, "Write"));
    CHECK_FALSE(contains(deny, "Edit"));
}

TEST_CASE("full mode needs a machine whose own profile has it") {
    Layer task;
    task.profile = "unrestricted";
    CHECK(setup_with("", "", "profile='unrestricted'", task).mode == Mode::full);
    CHECK(code_thrown_by([&] { setup_with("", "", "", task); }) == "profile_not_allowed");
    CHECK(code_thrown_by([] { setup_with("", "profile='unrestricted'", "profile='review'"); }) ==
          "profile_not_allowed");
}

TEST_CASE("what would lift a deny is refused, and nothing is queued") {
    const std::vector<std::pair<const char*, const char*>> layers_and_codes{
        {"agent='shell'\ndeny=['Bash(cd:*)']", "agent_tools_unsupported"},
        {"approvals='all'\nagent_args=['--dangerously-skip-permissions']", "profile_args_conflict"},
        {"agent='agy'", "unknown_agent"},
        {"profile='unrestricted'", "profile_not_allowed"},
        {"agent_args=['--bare']", "profile_args_conflict"},
        {"agent_args=['--settings={}']", "profile_args_conflict"},
        {"agent_args=['--max-turns']", "profile_args_conflict"},
        {"profile='develop'\nagent_args=['--permission-mode=acceptEdits']",
         "profile_args_conflict"},
    };
    DeskHead head(config_of("[defaults]\ndeny = ['WebFetch']"));
    for (const auto& [layer, code] : layers_and_codes) {
        INFO(layer);
        Request request;
        request.layer = config_of(std::string("[defaults]\n") + layer).defaults;
        CHECK(code_thrown_by([&] { head.submit(request); }) == code);
    }
    CHECK(head.store.last_task_id() == 0);
}

TEST_CASE("a rule whose tool is misspelt is refused, with the nearest tool") {
    DeskHead head(config_of(""));
    Request request;
    request.layer.deny = {"Bsah(git push:*)"};
    CHECK_THROWS_WITH(head.submit(request), Catch::Contains("did you mean \"Bash\"?"));
}

TEST_CASE("a pinned task takes its machine's flock and priority") {
    const Config config = config_of("", R"(
        flock = [{ name = "main", default = true }, { name = "far", machines = { box = 1 } }]
        machine = [{ name = "box", local = true, priority = "high" }])");
    Request request;
    CHECK(choose_priority(config, config.flock("far"), request).priority == Priority::normal);
    request.machine = "box";
    CHECK(choose_flock(config, request).name == "far");
    CHECK(choose_priority(config, config.flock("far"), request).priority == Priority::high);
    request.flock = "main";
    CHECK(code_thrown_by([&] { choose_flock(config, request); }) == "flock_mismatch");
}

}  // namespace pastor::test
