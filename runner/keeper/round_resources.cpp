#include "runner/keeper/round_resources.hpp"

#include "agents/probe/probe.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/saved_conversation.hpp"
#include "runner/prepare/agent_files.hpp"
#include "runner/prepare/recipe.hpp"
#include "runner/round/out_files.hpp"
#include "runner/sandbox/toolchains.hpp"
#include "runner/services/supervisor.hpp"
#include "runner/workspace/check_out.hpp"
#include "runner/workspace/clone.hpp"
#include "runner/workspace/durability.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/git.hpp"

namespace pastor {

namespace {

/// A tool that is missing says so itself, but one of another version does not.
std::optional<std::string> warning_of_swaps(const Box& box, const StringMap& login,
                                            const WorkspaceRecord& workspace) {
    // In the user's own clone, since a version manager may obey a file of the task's.
    const fs::path folder = workspace.root.empty() ? fs::path(variable(login, "HOME"))
                                                   : workspace.workdir_in(workspace.root);
    Strings swaps;
    std::set<std::string> named;
    for (const HiddenTool& tool :
         hidden_tools(box, login, fs::is_directory(folder) ? folder : "/", false)) {
        if (tool.toolchain.empty() ||
            named.insert(tool.toolchain).second) {  // npm comes with node.
            swaps.push_back(
                fmt::format("{} is {} and not your {}", tool.name, tool.instead, tool.path));
        }
    }
    if (swaps.empty()) {
        return std::nullopt;
    }
    return fmt::format(
        "in the sandbox, {}; `pastor repo add` or `pastor doctor --repo` brings yours in",
        join(swaps, ", "));
}

}  // namespace

void RoundResources::look(bool on_head_machine) {
    const bool enclosed = plan_.containment.enclosed();
    if (plan_.kind == kProbeKind) {
        canaries_.emplace(plan_);
    }
    if (enclosed) {
        fs::create_directory(folder_.inside().path);
        fs::copy_file(folder_.prompt(), folder_.inside().prompt());
    }
    auto prepared = prepare_launch(plan_, enclosed ? folder_.inside() : folder_, on_head_machine);
    if (const auto* missing = std::get_if<Missing>(&prepared)) {
        throw Error(missing->is_login ? "logged_out" : "lacking", "{}", missing->diagnosis.text());
    }
    launch_ = std::get<Launch>(std::move(prepared));
    engine_ = enclosed ? find_engine(plan_, launch_.login) : std::nullopt;
    if (plan_.containment.level == Isolation::none) {
        if (has_checks_in_place(plan_, launch_.context.workdir)) {
            throw Error("needs_workspace", "{} has checks, which need a workspace; add --worktree",
                        kRecipeFile);
        }
        return;
    }
    workspace_ = reopen_workspace(workspace_folder_, plan_, launch_.login);
    if (workspace_) {
        overlay_.emplace(*workspace_,
                         plan_.only_looks() ? Overlay::Access::read : Overlay::Access::write);
    } else if (plan_.visit || plan_.sets_up) {
        throw Error("no_workspace", "the workspace of {} is gone",
                    task_name(plan_.workspace_owner()));
    }
}

Strings RoundResources::prepare() {
    RoundContext& context = launch_.context;
    fs::create_directory(context.out());
    if (workspace_) {
        enter_workspace();
    }
    const Recipe repos = workspace_ ? workspace_->recipe : Recipe{};
    recipe_ = recipe_for(plan_, repos);
    Strings warnings = plan_.preparation.notes;
    const auto warn = [&](const Strings& more) {
        warnings.insert(warnings.end(), more.begin(), more.end());
    };
    warn(recipe_warnings(plan_, repos, context.workdir));
    warn(give_agent_files(plan_, launch_, workspace_folder_, workspace_));
    if (workspace_) {
        warn(vet_instructions(plan_, workspace_folder_, *workspace_));
    }
    brief_agent(repos);
    prepare_agent();
    prepare_services();
    if (plan_.containment.enclosed()) {
        sandboxed_.emplace(plan_, launch_, engine_, workspace_.value(),
                           overlay_ ? overlay_->uppers() : DiskWatch::Uppers{});
    }
    if (plan_.containment.level == Isolation::sandbox && !plan_.sets_up && !plan_.check) {
        if (const auto swaps = warning_of_swaps(sandboxed_->box(), launch_.login, *workspace_)) {
            warn({*swaps});
        }
    }
    return warnings;
}

void RoundResources::brief_agent(const Recipe& repos) {
    Strings& facts = launch_.context.facts;
    facts.insert(facts.end(), plan_.briefing.begin(), plan_.briefing.end());
    if (plan_.mode != Mode::read_only) {
        std::transform(repos.checks.begin(), repos.checks.end(), std::back_inserter(facts),
                       briefing_on_check);
    }
}

/// A worktree has no list of its own of what to ignore, and the repo's is the user's.
void RoundResources::hide_made_files() {
    StringMap& environment = launch_.context.environment;
    const fs::path list = launch_.context.folder / "exclude";
    write_file(list, users_ignore_list(workspace_folder_, launch_.login) + "\n" +
                         join(workspace_->made, "\n") + "\n");
    if (Git::as_user({}, launch_.login).ignores_config_variables()) {
        std::string& settings = environment["GIT_CONFIG_PARAMETERS"];
        settings += fmt::format("{}'core.excludesFile={}'", settings.empty() ? "" : " ",
                                replace_all(list.string(), "'", "'\\''"));
        return;
    }
    const auto count = std::strtol(variable(environment, "GIT_CONFIG_COUNT").c_str(), nullptr, 10);
    environment[fmt::format("GIT_CONFIG_KEY_{}", count)] = "core.excludesFile";
    environment[fmt::format("GIT_CONFIG_VALUE_{}", count)] = list;
    environment["GIT_CONFIG_COUNT"] = std::to_string(count + 1);
}

void RoundResources::prepare_services() {
    if (recipe_.services.empty()) {
        return;
    }
    RoundContext& context = launch_.context;
    const RoundFolder seen{context.folder};
    write_file(seen.services(),
               json_line(ServiceOrder{recipe_.services, context.restored_for_commands}));
    launch_.wrapper = {own_executable(), kServicesRole, seen.path};
    for (const auto& [name, service] : recipe_.services) {
        context.facts.push_back(fmt::format("The service {} is running: {}", name,
                                            printable_line(clip(trim(service.command), 300))));
    }
}

void RoundResources::enter_workspace() {
    RoundContext& context = launch_.context;
    context.workdir = workspace_->workdir_in(workspace_->checkout);
    if (!lies_within(context.workdir, workspace_->checkout) || !fs::is_directory(context.workdir)) {
        throw Error("runtime_error", "its checkout has no folder {}", context.workdir.string());
    }
    context.environment["PWD"] = context.workdir;

    context.instructions = plan_.has_untrusted_files() || plan_.containment.enclosed()
                               ? workspace_->workdir_in(workspace_folder_.instructions())
                               : "";
    if (StringMap secrets = copied_secrets(workspace_folder_); !secrets.empty()) {
        secrets.insert(launch_.secrets.begin(), launch_.secrets.end());
        context.redactor = Redactor(secrets);
    }
    if (workspace_->is_worktree() && !workspace_->made.empty()) {
        hide_made_files();
    }
    if (workspace_->setup) {
        context.facts.push_back("The project has been set up there already, with: " +
                                printable_line(clip(trim(*workspace_->setup), 500)));
    }
    if (plan_.has_untrusted_files() && adapter_for(plan_.kind).converses()) {
        fs::create_directories(context.instructions);  // One that stayed after `keep` has none.
    }
    if (!workspace_->lower.empty()) {
        context.facts.emplace_back(
            "To rename a folder that was there at the start, use `mv` and `git add`; `git mv` "
            "cannot.");
    }
}

void RoundResources::prepare_agent() {
    RoundContext& context = launch_.context;
    context.home = own_folder_.agent_home();
    context.conversation = own_folder_.conversation();
    remove_tree(context.home);
    if (plan_.saves_conversation && !fs::exists(context.conversation)) {
        if (plan_.has_saved_conversation && plan_.continues) {
            restore_conversation(plan_, folder_, launch_);
        }
        make_private_folder(context.conversation);
    }
    has_conversation_ = plan_.saves_conversation;
    if (plan_.api) {
        gateway_listener_ = plan_.containment.enclosed() ? Fd() : listen_on_loopback(0);
        context.gateway = fmt::format(
            "http://127.0.0.1:{}", gateway_listener_ ? port_of(gateway_listener_) : kGatewayPort);
    }
    const AgentNeeds& needs = launch_.needs = adapter_for(plan_.kind).prepare(plan_, context);
    for (const auto& [name, value] : needs.environment) {
        context.environment[name] = value;
    }
    context.restored_for_commands = needs.restored_for_commands;
    if (plan_.api) {  // The token is for no proxy of the machine's.
        context.environment["no_proxy"] = context.environment["NO_PROXY"] =
            join(split(fmt::format("127.0.0.1,{},{}", variable(context.environment, "no_proxy"),
                                   variable(context.environment, "NO_PROXY")),
                       ','),
                 ",");
    }
    launch_.argv.insert(launch_.argv.end(), needs.arguments.begin(), needs.arguments.end());
}

void RoundResources::sync_new_workspace() const {
    if (workspace_) {
        sync_new_workspace_soon(workspace_folder_, *workspace_);
    }
}

Fd RoundResources::take_gateway_listener() {
    return sandboxed_ ? sandboxed_->take_gateway_listener() : std::move(gateway_listener_);
}

std::optional<Checkout> RoundResources::checkout() const {
    return workspace_ && !plan_.visit ? std::optional(workspace_->shown()) : std::nullopt;
}

std::optional<event::Ended> RoundResources::tear_down(Journal& journal) {
    std::optional<event::Ended> limit;
    try {
        limit = sandboxed_ ? sandboxed_->tear_down() : std::nullopt;
        overlay_.reset();
        remove_tree(own_folder_.agent_home());
        if (has_conversation_) {
            save_conversation(plan_, folder_, launch_, journal);
        }
        if (!launch_.context.folder.empty() && !plan_.sets_up && !plan_.check) {
            send_out_files(folder_, launch_.context.out(), launch_.context.redactor, journal);
        }
        if (canaries_) {
            journal.show(canaries_->stray_process_finding());
            canaries_.reset();
        }
    } catch (const std::exception& failure) {
        journal.show(fmt::format("\n[pastor: it could not be cleared away: {}]\n", failure.what()));
    }
    return limit;
}

}  // namespace pastor
