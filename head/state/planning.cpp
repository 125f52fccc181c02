#include "head/state/planning.hpp"

#include "agents/adapter.hpp"
#include "connectors/catalogue.hpp"
#include "core/routing/trust.hpp"

namespace pastor {

namespace {

void plan_spending(const Board& board, const Task& task, Plan& plan) {
    const Setup& setup = *task.setup;
    plan.api = setup.api;
    if (setup.provider) {
        plan.token = task.round.token;
        // The gateway reserves the longest reply that a request allows, and at Claude's own limit
        // few of its subagents would fit side by side.
        if (setup.kind == "claude" && has_set_budget(board, task)) {
            plan.env.emplace("CLAUDE_CODE_MAX_OUTPUT_TOKENS", std::to_string(kLongReplyTokens));
        }
    } else if (adapter_for(setup.kind).converses()) {
        plan.prices = board.config.prices;
        plan.used_before = task.usage.value_or(Usage{});
        plan.allowance = setup.limits.less(task.counted());
        // So that it stops even while the head cannot tell it to.
        if (const auto daily = board.accounts.daily(board.config, task.flock, std::nullopt)) {
            plan.allowance.budget =
                std::min(daily->left, plan.allowance.budget.value_or(daily->left));
        }
    }
}

void plan_repo(const Board& board, const Task& task, Plan& plan) {
    plan.repo = task.request->repo;
    plan.repo_from_head = gets_repo_from_head(board, task);
    plan.branch = task.branch();
    plan.ref = task.request->ref;
    plan.commit = task.request->commit;
    plan.trusts_repo = is_trusted(board, task.machine.value_or(""), *task.request);
    plan.preparation = task.setup->preparation;
}

/// The machine learns only the name of a server that runs on the head.
void plan_mcp(const Config& config, Plan& plan) {
    for (const auto& name : plan.mcp) {
        const auto found = config.mcp.find(name);
        const bool is_on_machine =
            found != config.mcp.end() && found->second.on == McpServer::Place::machine;
        plan.mcp_servers[name] = is_on_machine ? found->second : McpServer{};
    }
}

void plan_workspace(const Task& task, Plan& plan) {
    plan.change = task.round.kind == RoundKind::check ? task.change() : task.start;
    plan.is_scratch = task.traits().is_scratch;
    plan.reviews = task.round.kind == RoundKind::review;
    if (task.round.kind != RoundKind::agent) {
        return;
    }
    plan.earlier_checkout = task.workspace ? task.workspace->checkout.path : "";
    if (task.workspace && task.workspace->state == Workspace::State::kept) {
        // Not `kept_tip`, which may be another person's commit that this workspace lacks.
        plan.kept_tip = task.workspace->changes.tip;
    }
    plan.will_be_checked = !task.checks().empty();
    plan.saves_conversation = task.lease && task.setup->takes_feedback;
    plan.has_saved_conversation = task.has_saved_conversation;
}

void plan_briefing(const Task& task, Plan& plan) {
    if (task.round.kind != RoundKind::agent) {
        return;
    }
    if (!task.handover.empty() && !adapter_for(plan.kind).converses()) {
        plan.env["PASTOR_HANDOVER"] = task.handover;
    } else if (!task.handover.empty() && !task.conversation) {
        plan.briefing.push_back(task.handover);
    }
    for (const auto& command : task.setup->checks) {
        plan.briefing.push_back(briefing_on_check(command));
    }
}

/// For checks and for `task exec`. Whatever the agent could have left outside its change is kept
/// away.
void plan_script(const Task& task, Plan& plan) {
    plan.lists.allow.push_back({"Bash", "check"});
    plan.env.insert({{"CI", "1"}, {"GIT_TERMINAL_PROMPT", "0"}});
    plan.read_fleet = false;
    plan.command.reset();
    Sandbox& sandbox = plan.containment.sandbox;
    sandbox.home.reset();
    if (task.round.kind == RoundKind::check) {
        plan.check = CheckRun{task.round.subject, task.checks(), task.test_patterns()};
        plan.timeout = task.setup->check_timeout;
    }
}

}  // namespace

bool has_set_budget(const Board& board, const Task& task) {
    const Setup& setup = *task.setup;
    return setup.from.contains("budget") || setup.limits.max_tokens ||
           board.accounts.daily(board.config, task.flock, setup.provider);
}

std::optional<std::string> warning_of_unasked(const Request& request, const Setup& setup) {
    if (request.layer.ask.empty() || setup.oversight.may_ask(setup.mode)) {
        return std::nullopt;
    }
    if (setup.oversight.approvals.empty()) {
        return fmt::format(
            "under profile {} what --ask names is refused; add --approvals risky to be asked",
            setup.profile.value_or(""));
    }
    return fmt::format(
        "what --ask names is refused, since approvals is \"refuse\" (from {}); set it to \"risky\" "
        "there to be asked",
        setup.origin_of("approvals").text);
}

Strings secret_variables(const Config& config) {
    Strings names = built_in_secrets();
    for (const auto& [name, provider] : config.providers) {
        if (provider.key_env) {
            names.push_back(*provider.key_env);
        }
    }
    for (const auto& [name, notifier] : config.notifiers) {
        names = joined_without_repeats(std::move(names), notifier.variables());
    }
    for (const auto& [name, server] : config.mcp) {
        names.insert(names.end(), server.pass_env.begin(), server.pass_env.end());
        if (server.key_env) {
            names.push_back(*server.key_env);
        }
    }
    for (const Machine* machine : config.machines.pools()) {
        if (const auto* nomad = std::get_if<driver::Nomad>(&machine->pool.value().driver)) {
            names.push_back(nomad->token_env);
        }
    }
    return names;
}

bool gets_repo_from_head(const Board& board, const Task& task) {
    if (task.request->is_heads_repo) {
        const Machine* machine = board.config.find_machine(task.machine.value_or(""));
        return machine == nullptr || !machine->is_heads_computer();
    }
    const auto lease = board.leases.find(task.lease.value_or(""));
    return task.request->repo && lease != board.leases.end() &&
           !(lease->second.terms.clone_urls && is_repo_address(*task.request->repo));
}

bool runs_on_copy(const Board& board, const Task& task) {
    return task.request->is_heads_repo && gets_repo_from_head(board, task);
}

bool reads_fleet(const Config& config, const Task& task) {
    const Flock* flock = config.find_flock(task.flock);
    return flock != nullptr && flock->read_fleet;
}

Plan plan_for(const Board& board, const Task& task, Time now) {
    const bool is_check = task.round.kind == RoundKind::check;
    const Setup setup = is_check ? without_agent(*task.setup) : *task.setup;
    Plan plan;
    static_cast<RoundSettings&>(plan) = setup;
    plan.launch = task.round.launch;
    plan.task = task.id;
    plan.round = task.round.number;
    plan.kind = setup.kind;
    plan_repo(board, task, plan);
    plan_workspace(task, plan);
    plan_briefing(task, plan);
    plan_mcp(board.config, plan);
    plan.mode = setup.mode;
    plan.read_fleet = reads_fleet(board.config, task);
    plan.guarded = setup.guarded();
    plan.silent_after = has_terminal(setup) ? Seconds(0) : setup.silent_after;
    plan.interactive = setup.interactive;
    // A first round that never reached its agent is given again.
    if (!task.conversation) {
        plan.command = task.request->command;
    }
    plan.visit = task.visit;
    if (plan.visit || is_check) {
        const Agent agent =
            board.config.agent(is_check ? task.setup->agent : plan.visit->hosts_agent);
        plan.hosts_kind = agent.is_declared ? kDeclaredKind : agent.kind;
        plan.hosts_env = agent.env;
    }
    if (setup.interactive) {
        plan.env.insert({{"TERM", "xterm-256color"}, {"COLORTERM", "truecolor"}});
    }
    if (is_check || task.round.kind == RoundKind::exec) {
        plan_script(task, plan);
    } else {
        plan_spending(board, task, plan);
    }
    plan.head_folders = plan.guarded ? board.head_folders : StringMap{};
    plan.age = task.started_at ? seconds_between(*task.started_at, now) + Seconds(1) : Seconds(0);
    if (setup.mode == Mode::read_only) {
        // Or `git status` rewrites the index, and a fetch goes on to prune and repack.
        plan.env["GIT_OPTIONAL_LOCKS"] = "0";
        plan.env["GIT_CONFIG_PARAMETERS"] =
            "'maintenance.auto=false' 'fetch.prune=false' 'remote.origin.prune=false'";
    }
    plan.about = {{"job", task.job},
                  {"flock", task.flock},
                  {"machine", task.machine.value_or("")},
                  {"agent", setup.agent},
                  {"isolation", name_of(setup.containment.level)},
                  {"profile", setup.profile.value_or("")}};
    if (task.request->deliver) {
        plan.about["deliver"] = name_of(task.request->deliver->as);
    }
    adapter_for(setup.kind).plan(setup, task.conversation, plan);
    return plan;
}

}  // namespace pastor
