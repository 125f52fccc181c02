#include "runner/keeper.hpp"

#include <csignal>

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "runner/journal.hpp"
#include "runner/keeper_socket.hpp"
#include "runner/linux.hpp"
#include "runner/process_tree.hpp"
#include "runner/task_requests.hpp"

namespace pastor {
namespace {

using Clock = std::chrono::steady_clock;

/// How long an agent gets to report its cost when it is stopped, and to exit when it is done.
constexpr Seconds kWindUp{2};
constexpr Seconds kExitGrace{10};

class Keeper : public SessionHost {
public:
    Keeper(Loop& loop, const RoundFolder& folder)
        : loop_(loop),
          folder_(folder),
          plan_(parse_json(read_file(folder.plan(), kMaxRequestBytes).value()).get<Plan>()),
          journal_(loop, folder, plan_.launch, [this] { socket_.notify_links(); }),
          requests_(plan_, journal_),
          socket_(
              loop, Fd(kKeeperSocket), plan_.launch, [this](const Order& order) { obey(order); },
              [this](std::string_view request) { return requests_.answer(request); }),
          termination_(loop, {SIGTERM, SIGINT, SIGHUP},
                       [this] {
                           stop({Ending::failed,
                                 "its keeper was told to terminate, as at a shutdown or reboot"});
                       }),
          time_left_(plan_.timeout),
          timeout_(loop) {}

    void start(bool on_head_machine) {
        try {
            auto prepared = prepare_launch(plan_, folder_, on_head_machine);
            if (const auto* lack = std::get_if<Lack>(&prepared)) {
                return end({Ending::lacking, lack->reason});
            }
            launch(std::get<Launch>(std::move(prepared)));
        } catch (const std::exception& failure) {
            return end({Ending::failed, failure.what()});
        }
        journal_.record(event::Started{});
        run_clock();
        guarded([&] { session_->begin(); });
    }

    void show(std::string_view text) override { journal_.show(text); }
    void write(std::string_view bytes) override { tree_->write(bytes); }

    void report(const RoundEvent& event) override {
        journal_.record(event);
        // The timeout counts running time only, not the wait for a person.
        if (std::holds_alternative<event::Asked>(event) && ++open_requests_ == 1) {
            time_left_ -= Clock::now() - clock_started_;
            timeout_.cancel();
        } else if (std::holds_alternative<event::Settled>(event) && --open_requests_ == 0) {
            run_clock();
        }
    }

    void dismiss() override {
        timeout_.cancel();
        tree_->close_input();
        tree_->end_after(kExitGrace);
    }

    void abort(const std::string& reason) override {
        verdict_ = verdict_.value_or(event::Ended{Ending::failed, reason});
        aborted_ = true;
        tree_->kill();
    }

private:
    void launch(Launch prepared) {
        launch_ = std::move(prepared);
        const Adapter& adapter = adapter_for(plan_.kind);
        session_ = adapter.open(plan_, launch_.site, *this);
        tree_.emplace(
            loop_, launch_, !adapter.converses(),
            ProcessTree::Handlers{
                [this](std::string_view bytes) { guarded([&] { session_->on_output(bytes); }); },
                [this](std::string_view bytes) { show(bytes); },
                [this](int status, std::size_t survivors) { on_tree_ended(status, survivors); }});
    }

    /// An agent that cannot be understood cannot be checked, so it does not run on.
    template <typename Work>
    void guarded(Work work) {
        try {
            if (!aborted_) {
                work();
            }
        } catch (const std::exception& failure) {
            abort(fmt::format("the keeper could not go on: {}", failure.what()));
        }
    }

    void run_clock() {
        clock_started_ = Clock::now();
        timeout_.set(time_left_, [this] {
            stop({Ending::timed_out,
                  fmt::format(
                      "it reached its timeout of {}; continue it with `pastor task resume {}`",
                      format_duration(plan_.timeout), task_name(plan_.task))});
        });
    }

    void obey(const Order& order) {
        std::visit(Overloaded{
                       [&](const order::Stop&) {
                           stop({Ending::stopped, "it was stopped"});
                       },
                       [&](const order::Answer& answer) { session_->on_answer(answer); },
                       [&](const order::Input& input) { session_->on_input(input); },
                       [](const order::Reply&) {},
                   },
                   order);
    }

    void stop(event::Ended verdict) {
        if (!verdict_) {
            verdict_ = std::move(verdict);
            tree_->end_after(session_->interrupt() ? kWindUp : Seconds(0));
        }
    }

    void on_tree_ended(int wait_status, std::size_t survivors) {
        if (survivors > 0) {
            show(fmt::format("\n[pastor: {} processes could not be killed]\n", survivors));
        }
        end(verdict_ ? *verdict_ : session_->on_exit(wait_status));
    }

    void end(const event::Ended& ended) {
        journal_.record(ended);
        fs::remove(folder_.socket());
        loop_.stop();
    }

    Loop& loop_;
    RoundFolder folder_;
    Plan plan_;
    Journal journal_;
    TaskRequests requests_;
    KeeperSocket socket_;
    Signals termination_;
    Launch launch_;
    std::unique_ptr<Session> session_;
    std::optional<ProcessTree> tree_;
    /// Set when the keeper, not the agent, decides how the round ends.
    std::optional<event::Ended> verdict_;
    bool aborted_ = false;
    int open_requests_ = 0;
    Clock::duration time_left_;
    Clock::time_point clock_started_;
    Timer timeout_;
};

}  // namespace

void keep(const RoundFolder& folder, bool on_head_machine) {
    try {
        Loop loop;
        Keeper keeper(loop, folder);
        keeper.start(on_head_machine);
        loop.run();
    } catch (...) {
        signal_descendants(SIGKILL);  // Nothing runs on unrecorded.
        throw;
    }
}

}  // namespace pastor
