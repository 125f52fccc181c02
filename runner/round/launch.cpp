#include "runner/round/launch.hpp"

#include <fmt/core.h>

#include "core/base/process.hpp"
#include "runner/round/login.hpp"
#include "runner/round/out_files.hpp"
#include "runner/round/secrets.hpp"

namespace pastor {
namespace {

constexpr const char* kFolderWithoutRepo = "~/pastor-tasks";

std::variant<Launch, Missing> prepare_with(Login read, const Plan& plan,
                                           const RoundFolder& folder) {
    StringMap environment = std::move(read.environment);
    const std::string home = variable(environment, "HOME");
    const fs::path workdir = expand_home(plan.repo.value_or(kFolderWithoutRepo), home);
    StringMap login = environment;
    StringMap secrets = withhold_secrets(environment, plan);
    for (const auto& [name, value] : plan.env) {
        environment[name] = replace_all(environment[name], kRoundFolder, folder.path.native());
    }
    // The runner's own folder holds the `pastor` that a task is to find.
    environment["PATH"] =
        own_executable().parent_path().string() + ":" + variable(environment, "PATH");
    environment["PASTOR_TASK"] = task_name(plan.task);
    environment[kRoundVariable] = folder.path;
    environment[kOutVariable] = out_in(folder.path);
    environment["PWD"] = workdir;

    std::error_code failure;
    const bool is_made_later = plan.repo ? plan.repo_from_head || is_repo_address(*plan.repo)
                                         : plan.containment.level != Isolation::none;
    if (!plan.repo && !is_made_later && !fs::exists(workdir, failure)) {
        make_private_folder(workdir);
    }
    if (!is_made_later && !fs::is_directory(workdir, failure)) {
        return Missing{
            {fmt::format("the repo {} does not exist", workdir.string()), "clone it there"}};
    }
    const auto program =
        find_program(expand_home(plan.argv.at(0), home),
                     expand_home(kInstalledAgents, home) + "/bin:" + environment["PATH"]);
    if (!program && read.failure) {
        return Missing{{"the login environment could not be read: " + *read.failure, kFixForLogin}};
    }
    if (!program) {
        const bool is_on_npm =
            plan.argv[0] == plan.kind && adapter_for(plan.kind).traits.package != nullptr;
        return Missing{
            {fmt::format("{} was not found on the login PATH", plan.argv[0]),
             fmt::format(
                 "install it{}, or give its full path as `command` in the agent's config",
                 is_on_npm ? " with `pastor machine install NAME " + plan.kind + "`" : "")}};
    }
    Launch launch{{folder.path, workdir, std::move(environment), Redactor(secrets)},
                  plan.argv,
                  std::move(login)};
    launch.context.program = *program;
    launch.secrets = std::move(secrets);
    if (const Adapter& adapter = adapter_for(plan.kind);
        !plan.api && adapter.lacks_login(*program, launch.context)) {
        return Missing{
            {plan.kind + " is not logged in",
             fmt::format("run `{}` there", adapter.login_command(launch.context.environment))},
            true};
    }
    launch.argv[0] = *program;
    for (auto& argument : launch.argv) {
        if (const auto at = argument.find(kRoundFolder); at != std::string::npos) {
            argument.replace(at, kRoundFolder.size(), folder.path);
        }
    }
    return launch;
}

}  // namespace

std::variant<Launch, Missing> prepare_launch(const Plan& plan, const RoundFolder& folder,
                                             bool on_head_machine) {
    // The link read the login environment when it connected. That is fresh enough for a command,
    // which should start at once; an agent's key may have been changed since.
    const StringMap inherited = current_environment();
    if (!adapter_for(plan.kind).converses()) {
        if (auto prepared = prepare_with({inherited}, plan, folder);
            std::holds_alternative<Launch>(prepared)) {
            return prepared;
        }
    }
    return prepare_with(read_login(inherited, on_head_machine), plan, folder);
}

}  // namespace pastor
