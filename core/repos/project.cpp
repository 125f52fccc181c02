#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/repos/proposal.hpp"

namespace pastor {

Project read_project(const fs::path& folder, const StringMap& environment) {
    constexpr std::array kRead{"package.json", "pyproject.toml", "setup.cfg",
                               "tox.ini",      "Makefile",       ".pastor.toml"};
    const auto git = [&](Strings arguments) {
        arguments.insert(arguments.begin(), {"git", "-c", "core.fsmonitor=false"});
        return capture_apart({std::move(arguments), environment, folder}, std::chrono::minutes(1));
    };
    const Captured listed = git({"ls-tree", "-z", "HEAD"});
    if (!listed.succeeded) {
        throw Error("lacking", "{} is not a git repository with a commit", folder.string());
    }
    Project project;
    for (const auto& entry : split(listed.output, '\0')) {
        const auto tab = entry.find('\t');
        const std::string name = entry.substr(tab + 1);
        const std::string id = split(entry.substr(0, tab), ' ').back();
        project.files[name] = contains(kRead, name) ? git({"cat-file", "blob", id}).output : "";
    }
    project.ignored = split(git({"ls-files", "-z", "--others", "--ignored", "--exclude-standard",
                                 "--directory", ":(glob).env*"})
                                .output,
                            '\0');
    std::erase_if(project.ignored, [](const std::string& name) { return name.ends_with('/'); });
    return project;
}

}  // namespace pastor
