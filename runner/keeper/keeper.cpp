#include "runner/keeper/keeper.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "agents/setup/subagent_warnings.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/agent_run.hpp"
#include "runner/keeper/collection.hpp"
#include "runner/keeper/confinement.hpp"
#include "runner/keeper/keeper_socket.hpp"
#include "runner/keeper/round_resources.hpp"
#include "runner/keeper/round_streams.hpp"
#include "runner/keeper/task_requests.hpp"
#include "runner/prepare/preparer.hpp"
#include "runner/round/agent_version.hpp"
#include "runner/round/linux.hpp"
#include "runner/services/service_logs.hpp"

namespace pastor {
namespace {

/// How long collecting may go on if the round was stopped before it began, or is meanwhile.
constexpr Seconds kCollectAfterStop{10};
constexpr Seconds kCollectGrace{1};

/// Takes a round through its steps: prepare, confine, run the agent, and collect its changes.
class Keeper {
public:
    Keeper(Loop& loop, Assignment round)
        : loop_(loop),
          folder_(std::move(round.folder)),
          plan_(std::move(round.plan)),
          journal_(loop, folder_, plan_.launch, [this] { socket_.notify_links(); }),
          requests_(plan_, journal_),
          socket_(loop, std::move(round.listener), plan_.launch,
                  {[this](const Order& order) { obey(order); },
                   [this](std::string_view request, const auto& reply) {
                       return answer(request, reply);
                   },
                   [this] {
                       if (streams_) {
                           streams_->hand_over();
                       }
                   }}),
          termination_(loop, {SIGTERM, SIGINT, SIGHUP}, [this] { on_terminated(); }),
          agent_(loop, plan_, context(), journal_,
                 {[this](Picture picture) {
                      socket_.tell_head(frame::Painted{plan_.launch, std::move(picture)});
                  },
                  [this](const event::Ended& ended) { end(ended); }}) {}

    void start(bool on_head_machine) {
        on_head_machine_ = on_head_machine;
        try {
            if (plan_.sets_up) {
                end_with_parent();
            }
            sync_folder(folder_.path.parent_path());  // Which makes the claim durable.
            resources_.look(on_head_machine);
        } catch (const std::exception& failure) {
            return give_up(failure);
        }
        journal_.redact_with(context().redactor);
        if (!resources_.needs_workspace()) {
            return start_agent({});
        }
        const auto ready = [this](WorkspaceRecord workspace, const Strings& warnings) {
            is_preparing_ = false;
            resources_.take(std::move(workspace));
            start_agent(warnings);
        };
        const auto failed = [this](const event::Ended& why) {
            is_preparing_ = false;
            end(why);
        };
        is_preparing_ = true;
        preparer_.emplace(loop_, plan_, folder_, resources_.launch().login, journal_,
                          resources_.overlay(), Preparer::Handlers{ready, failed});
        preparer_->start(on_head_machine);
    }

private:
    void start_agent(Strings warnings) {
        try {
            const Strings more = resources_.prepare();
            warnings.insert(warnings.end(), more.begin(), more.end());
            started_.warnings = std::move(warnings);
            journal_.redact_with(context().redactor);
            look_at_agent();
            launch();
        } catch (const std::exception& failure) {
            return give_up(failure);
        }
        journal_.record(started_);
        // The agent's round has shown those that a check would.
        for (const auto& warning : plan_.check ? Strings{} : started_.warnings) {
            journal_.show(fmt::format("[warning: {}]\n", printable_line(warning)));
        }
        services_.emplace(resources_.services(), context().redactor, journal_);
        agent_.begin();
        resources_.sync_new_workspace();
        for (const Order& order : std::exchange(early_orders_, {})) {
            obey(order);
        }
    }

    const RoundContext& context() { return resources_.launch().context; }

    void look_at_agent() {
        started_.checkout = resources_.checkout();
        for (auto& warning : subagent_warnings(plan_, context())) {
            started_.warnings.push_back(std::move(warning));
        }
        if (adapter_for(plan_.kind).traits.tested_version != nullptr) {
            started_.agent_version = agent_version(context(), folder_.claims());
        }
    }

    void launch() {
        Sandboxed* sandboxed = resources_.sandboxed();
        if (plan_.guarded || sandboxed != nullptr) {
            confinement_.emplace(loop_, plan_, resources_.launch(), sandboxed);
            confinement_->raise(on_head_machine_,
                                [this](const Launch& stage) { return agent_.start_tree(stage); });
        }
        started_.walls = confinement_ ? std::optional(context().walls) : std::nullopt;
        Session& session = agent_.open_session(confinement_ ? &*confinement_ : nullptr);
        streams_.emplace(loop_, plan_, folder_, RoundFolder{context().folder},
                         resources_.take_gateway_listener());
        if (sandboxed != nullptr) {
            socket_.listen_inside(loop_, listen_at(folder_.inside().socket()));
            sandboxed->serve(
                loop_, agent_, session,
                {[this](const Gauge& gauge) {
                     socket_.tell_head(frame::Reading{plan_.launch, gauge});
                 },
                 [this](const event::Ended& over) { agent_.kill(over); }},
                [this](Fd connection) { streams_->admit_to_gateway(std::move(connection)); });
        }
        if (confinement_) {
            confinement_->start_guard(agent_, session);
        } else {
            agent_.start_tree(resources_.launch());
        }
    }

    /// Ends a round whose agent has not started.
    void give_up(const std::exception& failure) {
        const event::Ended verdict{from_name<Ending>(code_of(failure)).value_or(Ending::failed),
                                   failure.what()};
        if (agent_.has_tree()) {
            agent_.kill(verdict);
        } else {
            end(verdict);
        }
    }

    bool answer(std::string_view line, const KeeperSocket::Reply& reply) {
        const Json request = parse_json(line);
        if (!services_) {
            throw Error("runtime_error", "its agent has not started");
        }
        if (text_at(request, "op") == "service") {
            if (const auto failure = services_->on_request(request)) {
                agent_.abort(*failure);
            }
            reply("\n");
            return true;
        }
        if (text_at(request, "op") == "hook") {
            agent_.on_hook(request, line,
                           [reply](const Json& output) { reply(json_line(output)); });
            return true;
        }
        const auto answered = requests_.answer(request);
        if (answered) {
            reply(*answered);
        }
        return answered.has_value();
    }

    void obey(const Order& order) {
        const bool is_stop = std::holds_alternative<order::Stop>(order);
        was_stopped_ = was_stopped_ || is_stop;
        if (is_preparing_ && (is_stop || std::holds_alternative<order::Answer>(order))) {
            preparer_->obey(order);
        } else if (is_preparing_) {
            early_orders_.push_back(order);
        } else if (const auto* connect = std::get_if<order::Connect>(&order);
                   connect != nullptr && streams_) {
            streams_->connect(*connect, resources_.sandboxed());
        } else if (!collection_) {
            agent_.obey(order);
        } else if (is_stop) {
            collection_->stop(kCollectGrace);
        }
    }

    void on_terminated() {
        const event::Ended why{
            .how = Ending::failed,
            .reason = "its keeper was told to terminate, as at a shutdown or reboot",
            .is_outage = true};
        if (is_preparing_) {
            preparer_->stop(why);
        } else if (collection_) {
            collection_->stop(kCollectGrace);
        } else {
            agent_.stop(why);
        }
    }

    void end(event::Ended ended) {
        if (services_) {
            services_->close();
        }
        ended = resources_.tear_down(journal_).value_or(ended);
        if (confinement_) {
            confinement_->tidy();
        }
        if (!resources_.has_changes_to_collect()) {
            return finish(ended);
        }
        collection_.emplace(loop_, folder_.claims(), plan_, resources_.launch().login,
                            requests_.title(), journal_,
                            [this, ended](const std::optional<std::string>& failure) {
                                finish(failure ? not_collected(ended, *failure) : ended);
                            });
        if (was_stopped_) {
            collection_->stop(kCollectAfterStop);
        }
    }

    event::Ended not_collected(event::Ended ended, const std::string& why) {
        const std::string reason =
            fmt::format("its changes could not be collected: {}; `pastor task keep {}` tries again",
                        why, task_name(plan_.workspace_owner()));
        journal_.show(fmt::format("\n[pastor: {}]\n", printable_line(reason)));
        if (ended.how == Ending::finished || ended.how == Ending::question) {
            return {Ending::failed, reason, ended.exit_code};
        }
        return ended;
    }

    void finish(const event::Ended& ended) {
        journal_.record(ended);
        fs::remove(folder_.socket());
        folder_.remove_temp();
        loop_.stop();
    }

    Loop& loop_;
    RoundFolder folder_;
    Plan plan_;
    Journal journal_;
    TaskRequests requests_;
    KeeperSocket socket_;
    Signals termination_;
    RoundResources resources_{plan_, folder_};
    AgentRun agent_;
    std::optional<Confinement> confinement_;
    std::optional<Preparer> preparer_;
    /// Those for the agent that came while its workspace was prepared.
    std::vector<Order> early_orders_;
    std::optional<RoundStreams> streams_;
    /// Set once the agent has started.
    std::optional<ServiceLogs> services_;
    std::optional<Collection> collection_;
    event::Started started_;
    bool on_head_machine_ = false;
    bool is_preparing_ = false;
    bool was_stopped_ = false;
};

/// Walls and workspaces leave a keeper with mounts, threads or fewer rights, and an agent leaves
/// its keys in memory.
bool leaves_keeper_as_it_was(const Plan& plan) {
    return plan.kind == "shell" && !plan.guarded && plan.containment.level == Isolation::none &&
           !plan.api && !plan.sets_up;
}

bool has_children() { return ::waitpid(-1, nullptr, WNOHANG) >= 0; }

}  // namespace

void run_keeper(Assignment round, bool on_head_machine) {
    try {
        const bool may_go_on = leaves_keeper_as_it_was(round.plan);
        Loop loop;
        Keeper keeper(loop, std::move(round));
        keeper.start(on_head_machine);
        loop.run();
        if (!may_go_on || has_children()) {
            ::_exit(0);  // The proxy's threads may still be using the keeper.
        }
        stop_adopting_orphans();  // A daemon that the next round's login starts is not its task's.
    } catch (...) {
        signal_descendants(SIGKILL);  // Nothing runs on unrecorded.
        throw;
    }
}

}  // namespace pastor
