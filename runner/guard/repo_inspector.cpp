#include "runner/guard/repo_inspector.hpp"

#include <fmt/core.h>

#include "core/base/process.hpp"
#include "runner/walls/repo.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {
namespace {

constexpr Seconds kGitQueryTimeout{5};

}  // namespace

RepoInspector::RepoInspector(const Plan& plan, const RoundContext& context)
    : context_(context),
      workspace_(fs::canonical(context.workdir)),
      home_(fs::weakly_canonical(variable(context.environment, "HOME"))),
      task_began_(current_time() - plan.age),
      has_git_copies_(plan.mode == Mode::workspace && !plan.containment.enclosed()),
      git_(find_git(context.environment)) {
    if (!repo_root_of(workspace_)) {
        return;
    }
    const auto ask = [&](const Strings& arguments) {
        return ask_git(arguments, context.command_environment(), workspace_).value_or("");
    };
    helpers_ = GitHelpers(ask({"config", "--list", "-z"}), context.environment);
    if (plan.mode == Mode::read_only) {
        variables_ = helpers_.keep_ssh_from_sharing();
    } else if (plan.age == Seconds(0)) {
        earlier_commits_ = split(ask({"rev-parse", "HEAD", "--branches"}), '\n');
    }
}

std::optional<std::string> RepoInspector::ask_git(const Strings& arguments,
                                                  const StringMap& environment, const fs::path& cwd,
                                                  std::optional<pid_t> asker) const {
    if (!git_ || !fs::is_directory(cwd)) {
        return std::nullopt;
    }
    Spawn request{{own_executable(), "sealed", "/dev/null", *git_}, {}, cwd};
    if (asker && has_git_copies_) {
        request.argv = {own_executable(), "beside", std::to_string(*asker), *git_};
    }
    request.argv.insert(request.argv.end(), arguments.begin(), arguments.end());
    for (const auto& [name, value] : environment) {
        if ((name.starts_with("GIT_") && !name.starts_with("GIT_TRACE")) ||
            contains(std::array{"HOME", "XDG_CONFIG_HOME", "PATH"}, name) ||
            std::any_of(arguments.begin(), arguments.end(), [&, &named = name](const auto& word) {
                return word.ends_with("=" + named) && !named.starts_with("LD_");  // --config-env
            })) {
            request.environment[name] = value;
        }
    }
    request.environment["GIT_OPTIONAL_LOCKS"] = "0";
    Captured answer = capture_apart(std::move(request), kGitQueryTimeout);
    return answer.succeeded ? std::optional(std::move(answer.output)) : std::nullopt;
}

CommandContext RepoInspector::context_of(Start& start) const {
    const fs::path cwd = start.caller.cwd();
    return {workspace_, context_.temp, home_, cwd,
            CommandContext::MachineAccess{
                task_began_, &earlier_commits_,
                [&start](const std::string& path) { return start.caller.locate(path); },
                [this, &start](const Strings& arguments) {
                    return ask_git(arguments, start.environment(), start.caller.cwd(),
                                   start.notice.thread);
                },
                fmt::format("/proc/{}/root", start.notice.thread)}};
}

CommandContext RepoInspector::context_at(const fs::path& cwd, pid_t agent) const {
    const auto locate = [cwd, agent](const std::string& path) {
        return Caller(agent).locate(cwd / path);
    };
    const auto git = [this, cwd, agent](const Strings& arguments) {
        return ask_git(arguments, context_.command_environment(), cwd, agent);
    };
    return {workspace_, context_.temp, home_, cwd,
            CommandContext::MachineAccess{task_began_, &earlier_commits_, locate, git,
                                          fmt::format("/proc/{}/root", agent)}};
}

}  // namespace pastor
