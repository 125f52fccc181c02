#include "connectors/forge/ci_files.hpp"

#include <fnmatch.h>

#include "core/base/text.hpp"

namespace pastor::connectors {

bool is_ci_file(std::string_view path) {
    // Whole folders, since a workflow calls the actions and scripts that lie beside it.
    static const Strings at_root = split(
        ".github .gitea .forgejo .gitlab .circleci .buildkite .woodpecker* .drone.* .travis.y*ml "
        ".cirrus.* .semaphore .teamcity .tekton .builds .build.yml .ci .harness appveyor.y*ml "
        ".appveyor.y*ml bitbucket-pipelines.y*ml bitrise.y*ml codemagic.y*ml",
        ' ');
    static const Strings anywhere = split(
        "action.y*ml jenkinsfile* *.jenkinsfile *.gitlab-ci.y*ml *azure-pipelines* "
        "cloudbuild*.y*ml cloudbuild*.json buildspec*.y*ml",
        ' ');
    const auto is_among = [](const Strings& patterns, const std::string& name) {
        return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
            return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
        });
    };
    const Strings names = split(lower(path), '/');
    return (!names.empty() && is_among(at_root, names[0])) ||
           std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return is_among(anywhere, name); });
}

}  // namespace pastor::connectors
