#include "connectors/forge/ci_files.hpp"
#include "tests/unit/support.hpp"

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

}  // namespace pastor::test
