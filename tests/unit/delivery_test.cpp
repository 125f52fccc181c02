#include "connectors/forge/ci_files.hpp"
#include "core/tasks/input.hpp"
#include "head/state/planning.hpp"
#include "tests/unit/desk_work.hpp"

namespace pastor::test {

TEST_CASE("the files of the usual CI services are known, in any case") {
    for (const char* path :
         {".github/workflows/ci.yml", ".github", ".GitHub/actions/a/run.sh",
          ".gitea/workflows/a.yaml", ".forgejo/workflows/a.yml", ".gitlab-ci.yml",
          ".circleci/config.yml", "ci/Jenkinsfile", ".woodpecker.yml", ".drone.star",
          "azure-pipelines.yml", "tools/setup/action.yaml"}) {
        INFO(path);
        CHECK(connectors::is_ci_file(path));
    }
    for (const char* path : {"", "README.md", "src/action.cpp", "docs/.github/a", ".gitignore"}) {
        INFO(path);
        CHECK_FALSE(connectors::is_ci_file(path));
    }
}

TEST_CASE("a workspace that is still there builds on its own kept commit, and on nobody else's") {
    DeskWork desk;
    const TaskId id = desk.start({});
    desk.work(id, '1');
    const Change theirs{id, "", std::string(40, '0'), std::string(40, '2')};
    desk.transaction([&] {
        desk.ledger.apply(id, input::Keep{"a pull request"});
        desk.ledger.apply(id, input::Rebuild{true, theirs, "a pull request"});
    });
    const Plan plan = plan_for(desk.ledger.board(), desk.ledger.task(id), desk.now);
    CHECK(plan.change.value().tip == theirs.tip);
    CHECK(plan.kept_tip == std::string(40, '1'));
}

}  // namespace pastor::test
