#include "runner/keeper/round_resources.hpp"

#include "agents/probe/probe.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/workspace/check_out.hpp"

namespace pastor {

void RoundResources::prepare(bool on_head_machine) {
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
    const auto engine = enclosed ? find_engine(plan_, launch_.login) : std::nullopt;
    if (plan_.containment.level != Isolation::none) {
        enter_workspace();
    }
    prepare_agent();
    if (enclosed) {
        sandboxed_.emplace(plan_, launch_, engine, workspace_.value());
    }
}

void RoundResources::enter_workspace() {
    workspace_ =
        plan_.visit ? workspace_folder_.load() : check_out(workspace_folder_, plan_, launch_.login);
    if (plan_.visit && (!workspace_ || !workspace_->checked_out)) {
        workspace_.reset();
        throw Error("no_workspace", "the workspace of {} is gone",
                    task_name(plan_.workspace_owner()));
    }

    RoundContext& context = launch_.context;
    const auto below = [&](const fs::path& root) {
        return workspace_->prefix.empty() ? root : (root / workspace_->prefix).parent_path();
    };
    context.workdir = below(workspace_->checkout);
    if (!lies_within(context.workdir, workspace_->checkout) || !fs::is_directory(context.workdir)) {
        throw Error("runtime_error", "its checkout has no folder {}", context.workdir.string());
    }
    context.environment["PWD"] = context.workdir;
    context.instructions =
        plan_.ref || plan_.containment.enclosed() ? below(workspace_folder_.instructions()) : "";
}

void RoundResources::prepare_agent() {
    RoundContext& context = launch_.context;
    context.home = own_folder_.agent_home();
    context.conversation = own_folder_.conversation();
    remove_tree(context.home);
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
        remove_tree(own_folder_.agent_home());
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
