#include "runner/keeper/keeper.hpp"

#include <unistd.h>

#include <csignal>

#include "agents/sessions/home.hpp"
#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/approval_desk.hpp"
#include "runner/keeper/collection.hpp"
#include "runner/keeper/confinement.hpp"
#include "runner/keeper/gateway_listener.hpp"
#include "runner/keeper/keeper_socket.hpp"
#include "runner/keeper/round_clock.hpp"
#include "runner/keeper/round_resources.hpp"
#include "runner/keeper/tally.hpp"
#include "runner/keeper/task_requests.hpp"
#include "runner/link/keeper_start.hpp"
#include "runner/round/agent_version.hpp"
#include "runner/round/linux.hpp"
#include "runner/round/process_tree.hpp"
#include "runner/terminal/terminal.hpp"

namespace pastor {
namespace {

/// How long an agent gets to report its cost when it is stopped, and to exit when it is done.
constexpr Seconds kWindUp{2};
constexpr Seconds kExitGrace{10};
/// How long collecting may go on if the round was stopped before it began, or is meanwhile.
constexpr Seconds kCollectAfterStop{10};
constexpr Seconds kCollectGrace{1};

class Keeper : public SessionHost {
public:
    Keeper(Loop& loop, const RoundFolder& folder)
        : loop_(loop),
          folder_(folder),
          plan_(take_plan()),
          journal_(loop, folder, plan_.launch, [this] { socket_.notify_links(); }),
          requests_(plan_, journal_),
          socket_(loop, Fd(kKeeperSocket), plan_.launch,
                  {[this](const Order& order) { obey(order); },
                   [this](std::string_view request, const auto& reply) {
                       return answer(request, reply);
                   },
                   [this] {
                       if (gateway_) {
                           gateway_->hand_over();
                       }
                   }}),
          termination_(loop, {SIGTERM, SIGINT, SIGHUP},
                       [this] {
                           stop({Ending::failed,
                                 "its keeper was told to terminate, as at a shutdown or reboot"});
                       }),
          desk_(loop, plan_, journal_, [this](bool asking) { set_asking(asking); }) {}

    void start(bool on_head_machine) {
        try {
            await_durable_claim();
            resources_.prepare(on_head_machine);
            journal_.redact_with(site().redactor);
            look_at_agent();
            launch(on_head_machine);
        } catch (const std::exception& failure) {
            return give_up(
                {from_name<Ending>(code_of(failure)).value_or(Ending::failed), failure.what()});
        }
        journal_.record(started_);
        for (const auto& warning : started_.warnings) {
            show(fmt::format("[warning: {}]\n", printable_line(warning)));
        }
        if (adapter().traits.counts_usage) {
            tick();
        }
        clock_.start();
        carefully([&] {
            if (confinement_) {
                session_->before_start([this] { confinement_->release(); });
            }
            session_->begin();
        });
    }

    void show(std::string_view text) override { journal_.show(text); }
    void announce(std::string_view line) override {
        tree_->catch_up_on_terminal();
        show(fmt::format("[{}]\n", line));
        if (terminal_ && typist() == nullptr) {
            terminal_->on_output(fmt::format("[{}]\r\n", printable_line(site().redactor(line))));
        }
    }

    void write(std::string_view bytes) override { tree_->write(bytes); }
    void report(const RoundEvent& event) override { journal_.record(event); }
    void audit(AuditRecord deed) override {
        clock_.beat();
        journal_.note(std::move(deed));
    }
    void end_input() override { tree_->close_input(); }
    void withdraw(const std::string& request) override { desk_.withdraw(request); }

    std::string ask(event::Asked asked, OnAnswer answered) override {
        tree_->catch_up_on_terminal();
        return desk_.ask(std::move(asked), [this, answered](const Answer& answer) {
            carefully([&] { answered(answer); });
        });
    }

    void type(const std::string& prompt) override {
        if (typist() == nullptr) {
            terminal_.value().seat_typist(typists_handlers(!prompt.empty()));
        }
        if (!prompt.empty()) {
            typist()->type(prompt);
        }
    }

    void set_idle(bool idle) override {
        typist()->set_idle(idle);
        clock_.set_idle(idle);
    }

    Usage spend(const std::string& model, const Usage& usage) override {
        return tally_.add(model, usage);
    }
    void price_the_rest(const std::string& model, double dollars) override {
        tally_.price_the_rest(model, dollars);
    }

    bool may_go_on() override {
        if (tally_.is_used_up()) {
            halt({Ending::spent, "it has used its allowance"});
        }
        return !halted_;
    }

    /// With no time to wind up, in which it could ask its model again.
    void halt(const event::Ended& why) override {
        if (!plan_.api && !verdict_) {
            verdict_ = why;
            halted_ = true;
            tree_->end_after(Seconds(0));
        }
    }

    Ruling foresee(const Strings& words, const fs::path& cwd) override {
        return confinement_ ? confinement_->foresee(words, cwd) : Ruling{};
    }

    void grant(std::vector<Strings> commands, bool by_model) override {
        if (Guard* guard = confinement_ ? confinement_->guard() : nullptr) {
            guard->grant(std::move(commands), by_model);
        }
    }

    void end_start_up() override {
        if (Guard* guard = confinement_ ? confinement_->guard() : nullptr) {
            guard->end_start_up();
        }
    }

    void dismiss() override {
        clock_.stop();
        tree_->close_input();
        tree_->end_after(kExitGrace);
    }

    void abort(const std::string& reason) override {
        verdict_ = verdict_.value_or(event::Ended{Ending::failed, reason});
        aborted_ = true;
        tree_->kill();
    }

private:
    const RoundContext& site() { return resources_.launch().site; }
    const Adapter& adapter() const { return adapter_for(plan_.kind); }

    /// The link says when it has synced the claim, unless it died first.
    void await_durable_claim() const {
        if (read_some(STDIN_FILENO, 1).empty()) {
            sync_folder(folder_.path.parent_path());
        }
    }

    void look_at_agent() {
        started_.checkout = resources_.checkout();
        started_.warnings = subagent_warnings(plan_, site());
        if (adapter().traits.tested_version != nullptr) {
            started_.agent_version = agent_version(site(), folder_.claims());
        }
    }

    void launch(bool on_head_machine) {
        Sandboxed* sandboxed = resources_.sandboxed();
        if (plan_.guarded || sandboxed != nullptr) {
            confinement_.emplace(loop_, plan_, resources_.launch(), sandboxed);
            confinement_->raise(on_head_machine,
                                [this](const Launch& stage) { return plant_tree(stage); });
        }
        started_.walls = confinement_ ? std::optional(site().walls) : std::nullopt;
        session_ = adapter().open(plan_, site(), *this);
        if (plan_.api) {
            gateway_.emplace(loop_, resources_.take_gateway_listener(), folder_);
        }
        if (sandboxed != nullptr) {
            socket_.listen_inside(loop_, listen_at(folder_.inside().socket()));
            sandboxed->serve(loop_, *this, *session_,
                             {[this](const Gauge& gauge) {
                                  socket_.tell_head(frame::Reading{plan_.launch, gauge});
                              },
                              [this](const std::string& limit) { abort(limit); }},
                             [this](Fd connection) { gateway_->admit(std::move(connection)); });
        }
        confinement_ ? confinement_->post_guard(*this, *session_)
                     : void(plant_tree(resources_.launch()));
    }

    pid_t plant_tree(const Launch& launch) {
        const auto output = [this](std::string_view bytes) {
            if (terminal_) {
                terminal_->on_output(bytes);
            }
            if (typist() == nullptr) {
                with_hints(&Hints::on_output, bytes, [&] { hear(&Session::on_output, bytes); });
            }
        };
        const bool on_terminal = plan_.interactive || !adapter().converses();
        tree_.emplace(
            loop_, launch, on_terminal,
            ProcessTree::Handlers{
                output, [this](std::string_view bytes) { hear(&Session::on_errors, bytes); },
                [this](int status, std::size_t survivors) { on_tree_ended(status, survivors); }});
        if (on_terminal) {
            terminal_.emplace(
                loop_, plan_, site().redactor, journal_, *tree_, [this](Picture picture) {
                    socket_.tell_head(frame::Painted{plan_.launch, std::move(picture)});
                });
        }
        return tree_->program();
    }

    void hear(void (Session::*stream)(std::string_view), std::string_view bytes) {
        clock_.beat();
        session_ ? carefully([&] { (*session_.*stream)(bytes); }) : show(bytes);
    }

    /// The session gets them first, so that its answer to a hook in `text` can carry them.
    void with_hints(Strings (Hints::*read)(std::string_view), std::string_view text,
                    const Callback& deliver) {
        Hints* hints = confinement_ ? confinement_->hints() : nullptr;
        const Strings found = hints != nullptr ? (hints->*read)(text) : Strings{};
        for (const auto& hint : found) {
            session_->on_refusal(hint);
        }
        deliver();
        for (const auto& hint : found) {
            show(fmt::format("[{}]\n", hint));
        }
    }

    /// Ends a round whose agent has not started.
    void give_up(const event::Ended& verdict) {
        if (!tree_) {
            return end(verdict);
        }
        verdict_ = verdict;
        abort(verdict.reason);
    }

    /// An agent that cannot be understood cannot be checked, so it does not run on.
    template <typename Work>
    void carefully(Work work) {
        try {
            if (!aborted_) {
                work();
            }
        } catch (const std::exception& failure) {
            abort(fmt::format("the keeper could not go on: {}", failure.what()));
        }
    }

    void set_asking(bool asking) {
        clock_.set_asking(asking);
        if (typist() != nullptr) {
            typist()->hold(asking);
        }
    }

    Typist* typist() { return terminal_ ? terminal_->typist() : nullptr; }

    Typist::Handlers typists_handlers(bool has_prompt) {
        const auto ready = [this, has_prompt] {
            end_start_up();
            clock_.set_idle(!has_prompt && adapter().traits.has_hooks);
        };
        const auto unheard = [this] {
            abort(plan_.kind + " took no prompt, or does not run the keeper's checks");
        };
        return {[this](std::string_view keys) { write(keys); }, ready,
                [this] { clock_.set_idle(true); }, unheard};
    }

    void tick() {
        ticker_.set(Seconds(1), [this] {
            carefully([&] { session_->on_tick(); });
            tick();
        });
    }

    bool answer(std::string_view line, const KeeperSocket::Reply& reply) {
        const Json request = parse_json(line);
        if (text_at(request, "op") != "hook") {
            const auto answer = requests_.answer(request);
            return answer && (reply(*answer), true);
        }
        tree_->catch_up();
        const auto send = [reply](const Json& output) { reply(json_line(output)); };
        with_hints(&Hints::about, line,
                   [&] { carefully([&] { session_->on_hook(request, send); }); });
        return true;
    }

    void obey(const Order& order) {
        if (collection_ && !std::holds_alternative<order::Stop>(order)) {
            return;
        }
        std::visit(Overloaded{
                       [&](const order::Stop&) {
                           was_stopped_ = true;
                           stop({Ending::stopped, "it was stopped"});
                       },
                       [&](const order::Answer& answer) { desk_.answer(answer); },
                       [&](const order::Input& input) {
                           clock_.on_person();
                           carefully([&] { session_->on_input(input); });
                       },
                       [&](const order::Keys& keys) {
                           clock_.on_person();
                           terminal_.value().on_keys(keys);
                       },
                       [&](const order::View& view) { terminal_.value().on_view(view); },
                       [](const order::Reply&) {},
                   },
                   order);
    }

    void stop(event::Ended verdict) {
        if (collection_) {
            collection_->stop(kCollectGrace);
        } else if (!verdict_) {
            verdict_ = std::move(verdict);
            tree_->end_after(session_->interrupt() ? kWindUp : Seconds(0));
        }
    }

    void on_tree_ended(int wait_status, std::size_t survivors) {
        if (terminal_) {
            terminal_->close();
        }
        if (survivors > 0) {
            show(fmt::format("\n[pastor: {} processes could not be killed]\n", survivors));
        }
        if (const auto said = session_ ? "" : std::string(trim(journal_.last_lines(1)));
            !said.empty()) {
            verdict_.value().reason += ": " + clip(said, 400);  // Why its walls did not go up.
        }
        if (session_) {
            carefully([&] { session_->count_usage(); });
        }
        event::Ended ended = verdict_ ? *verdict_ : session_->on_exit(wait_status);
        if (ended.how == Ending::logged_out && !plan_.api) {
            ended.reason +=
                fmt::format("; run `{}` on {}", adapter().login_command(site().environment),
                            plan_.about.at("machine"));
        }
        end(ended);
    }

    void end(event::Ended ended) {
        if (const auto limit = resources_.wind_up(journal_)) {
            ended = {Ending::failed, *limit};
        }
        clock_.stop();
        ticker_.cancel();
        if (confinement_) {
            confinement_->tidy();
        }
        if (!resources_.has_changes_to_collect()) {
            return finish(ended);
        }
        collection_.emplace(loop_, folder_.claims(), plan_, resources_.launch().login, journal_,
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
                        why, task_name(plan_.visit ? plan_.visit->host : plan_.task));
        show(fmt::format("\n[pastor: {}]\n", printable_line(reason)));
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
    ApprovalDesk desk_;
    RoundResources resources_{plan_, folder_};
    std::unique_ptr<Session> session_;
    std::optional<Confinement> confinement_;
    std::optional<ProcessTree> tree_;
    std::optional<Terminal> terminal_;
    std::optional<GatewayListener> gateway_;
    std::optional<Collection> collection_;
    event::Started started_;
    Tally tally_{plan_, journal_};
    bool halted_ = false;
    Timer ticker_{loop_};
    RoundClock clock_{loop_, plan_, journal_, [this](const event::Ended& why) { stop(why); }};
    /// Set when the keeper, not the agent, decides how the round ends.
    std::optional<event::Ended> verdict_;
    bool aborted_ = false;
    bool was_stopped_ = false;
};

}  // namespace

void keep(const RoundFolder& folder, bool on_head_machine) {
    try {
        Loop loop;
        Keeper keeper(loop, folder);
        keeper.start(on_head_machine);
        loop.run();
        ::_exit(0);  // The proxy's threads may still be using the keeper.
    } catch (...) {
        signal_descendants(SIGKILL);  // Nothing runs on unrecorded.
        throw;
    }
}

}  // namespace pastor
