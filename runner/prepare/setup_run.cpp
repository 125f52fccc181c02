#include "runner/prepare/setup_run.hpp"

#include "agents/round_context.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/keeper_process.hpp"
#include "runner/round/launch.hpp"
#include "runner/round/linux.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {

Plan plan_setup(const Plan& task, const Recipe& recipe, bool with_secrets) {
    const RepoConfig& repo = task.preparation.repo;
    Plan plan = task;
    plan.sets_up = true;
    plan.kind = "shell";
    plan.argv = {"/bin/sh", "-e", prompt_in_plan()};
    plan.preparation.repo.recipe = {recipe.setup, recipe.cache_key, {}};
    plan.preparation.notes.clear();
    plan.interactive = plan.continues = plan.read_fleet = false;
    plan.api.reset();
    plan.token.clear();
    plan.command.reset();
    plan.check.reset();
    plan.saves_conversation = plan.has_saved_conversation = plan.reviews = false;
    plan.mcp_servers.clear();
    plan.agent_setup.clear();
    plan.summary = SummaryPolicy::off;
    plan.timeout = repo.setup_timeout;
    plan.silent_after = Seconds(0);
    plan.lists.allow.push_back({"Bash", "setup"});
    std::erase_if(plan.env, [&](const auto& entry) {
        return !contains(task.preparation.shared_variables, entry.first);
    });
    // Nobody is there to answer a question, or to watch a progress bar.
    plan.env.insert(
        {{"CI", "1"}, {"TERM", "dumb"}, {"PAGER", "cat"}, {"GIT_TERMINAL_PROMPT", "0"}});

    Sandbox& sandbox = plan.containment.sandbox;
    plan.pass_env = sandbox.env = with_secrets ? repo.setup_env : Strings{};
    sandbox.network.insert(sandbox.network.end(), repo.setup_network.begin(),
                           repo.setup_network.end());
    sandbox.home.reset();
    sandbox.memory += kAgentAllowance.memory;  // There is no agent yet.
    sandbox.pids += kAgentAllowance.threads;
    return plan;
}

SetupRun::SetupRun(Loop& loop, const RoundFolder& round, const Plan& plan, const StringMap& login,
                   bool on_head_machine, Journal& journal, Done done)
    : folder_(round.of_setup()), journal_(journal), done_(std::move(done)) {
    for (const Rule& rule : plan.lists.deny) {
        if (names_every_command(rule.pattern)) {
            throw Error("runtime_error", "the set-up cannot run, since {} denies every command",
                        cite(rule));
        }
    }
    make_private_folder(folder_.path);
    write_file(folder_.prompt(), plan.preparation.repo.recipe.setup.value() + "\n");
    write_file(folder_.journal(), "");
    events_.emplace(folder_);
    keeper_ = start_keeper(folder_, plan, login, on_head_machine).pid;
    Fd socket = connect_to(folder_.socket());
    if (!socket) {  // It has ended already.
        socket = make_socket_pair().first;
    }
    line_.emplace(loop, std::move(socket),
                  Stream::Handlers{[this](std::string_view) { pass_on_events(); },
                                   [this] { on_keeper_gone(); }});
}

SetupRun::~SetupRun() {
    try {
        folder_.remove_temp();
        remove_tree(folder_.path);
    } catch (const std::exception&) {
        // The link removes it with the round's own folder.
    }
}

void SetupRun::pass_on_events() {
    while (const auto report = events_->next()) {
        std::visit(
            Overloaded{[&](const event::Output& output) { journal_.show(output.text); },
                       [&](const event::Audited& did) { journal_.record(did); },
                       [&](const event::Asked& asked) { journal_.record(asked); },
                       [&](const event::Resolved& over) { journal_.record(over); },
                       [&](const event::Ended& ended) { ended_ = ended; }, [](const auto&) {}},
            report->event);
    }
}

void SetupRun::on_keeper_gone() {
    wait_for(keeper_);
    pass_on_events();
    if (!ended_) {
        kill_marked(fmt::format("{}={}", kRoundVariable, folder_.path.string()));
    }
    const event::Ended ended =
        ended_.value_or(event::Ended{Ending::failed, "its keeper was killed"});
    Done{done_}(ended);
}

}  // namespace pastor
