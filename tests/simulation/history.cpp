#include "tests/simulation/history.hpp"

#include <random>

#include "core/base/json.hpp"
#include "head/state/actions.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/items.hpp"
#include "head/state/leases.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"
#include "tests/simulation/chain_user.hpp"
#include "tests/simulation/configs.hpp"
#include "tests/simulation/empty_store.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {
namespace {

constexpr int kSteps = 60;
constexpr int kMostTasks = 4;
constexpr int kMostKeepers = 2;
constexpr int kMostCalmRounds = 400;

/// Stands for a disk that fails, or a head that dies, before the commit.
struct Uncommitted {};

class History {
public:
    History(std::uint64_t seed, Workload workload, Tally& faults)
        : random_(seed), has_chains_(workload == Workload::chains), faults_(faults) {
        for (const char* name : {"a", "b"}) {
            machines_.try_emplace(name, truth_);
        }
        start_head();
    }

    void run() {
        // A chain has many rounds, and would seldom get far among as many faults.
        for (int count = 0; count < (has_chains_ ? 4 * kSteps : kSteps); ++count) {
            if (one_in(has_chains_ ? 24 : 6)) {
                strike();
            } else {
                step();
            }
        }
        calm_down();
        Witness::check_all_ended(*ledger_, truth_);
        if (has_chains_) {
            chain_witness_.check_end(*ledger_, truth_);
        } else {
            witness_.check_results(*ledger_, truth_);
        }
        require(machines_.size() == 2, "a pool's machine was leaked");
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    bool one_in(std::size_t odds) { return below(odds) == 0; }
    bool strikes(const char* fault, std::size_t odds) {
        return is_stormy_ && one_in(odds) && ++faults_[fault] > 0;
    }
    auto& any_machine() {
        return *std::next(machines_.begin(), static_cast<int>(below(machines_.size())));
    }
    const Board& board() const { return ledger_->board(); }

    void start_head() {
        // With none in memory, each task behind another in its lane is read from the store.
        ledger_.emplace(store_, now_, StringMap{}, one_in(2) ? 0 : kMostTasks);
        for (auto& [name, machine] : machines_) {
            machine.head_listens = false;  // What the old head sent may still arrive.
        }
        ledger_->transaction(now_, [&] { leases::on_head_start(*ledger_); });
        apply_config();
    }

    void apply_config() {
        ledger_->set_config(configs()[config_]);
        ledger_->machine("p").channel = Channel::connected;
    }

    /// Returns whether the head lived to answer.
    bool transaction(
        const std::function<void()>& work, const std::function<void()>& on_commit = [] {}) {
        Effects effects;
        try {
            effects = ledger_->transaction(now_ += std::chrono::milliseconds(10), [&] {
                work();
                dispatch(*ledger_);
                if (strikes("commits that failed", 30)) {
                    throw Uncommitted{};
                }
            });
        } catch (const Uncommitted&) {
            if (strikes("of those, crashes", 2)) {
                start_head();
            }
            return false;
        }
        on_commit();
        const bool crashes = strikes("crashes after a commit", 30);
        effects.frames.resize(crashes ? below(effects.frames.size() + 1) : effects.frames.size());
        for (const auto& [link, frame] : effects.frames) {
            if (const auto* start = std::get_if<frame::Start>(&frame)) {
                witness_.check_start(*ledger_, link, start->plan);
                chain_witness_.check_start(*ledger_, truth_, start->plan);
            }
            if (const auto found = machines_.find(link);
                found != machines_.end() && found->second.head_listens) {
                found->second.from_head.push_back(encode(frame));
            }
        }
        if (crashes) {
            start_head();
        }
        return !crashes;
    }

    void lose_link(const std::string& name, const std::string& why = "the connection closed") {
        if (const auto found = machines_.find(name); found != machines_.end()) {
            found->second.head_listens = false;
        }
        transaction([&] {
            on_link_down(*ledger_, name, Channel::lost, why);
            leases::on_link_down(*ledger_, name, why);
        });
    }

    bool is_wanted(const std::string& name) const {
        const auto lease = board().leases.find(name);
        return lease != board().leases.end() ? lease->second.state == Lease::State::created
                                             : board().config.find_machine(name) != nullptr ||
                                                   !board().index.placed_on(name).empty();
    }

    /// Lets the head read some of what the machine has said, or dial it. Returns whether it did.
    bool listen(const std::string& name, Machine& machine) {
        if (!is_wanted(name)) {
            return false;
        }
        if (!machine.head_listens) {
            ledger_->machine(name).channel = Channel::connecting;
            machine.connect();
        }
        if (machine.to_head.empty()) {
            return false;
        }
        std::vector<MachineFrame> frames;
        for (std::size_t count = is_stormy_ ? 1 + below(machine.to_head.size())
                                            : machine.to_head.size();
             count > 0; --count) {
            frames.push_back(decode_machine_frame(machine.to_head.front()));
            machine.to_head.pop_front();
        }
        const bool stored = transaction([&] {
            for (const auto& frame : frames) {
                on_frame(*ledger_, name, frame);
                leases::on_frame(*ledger_, name, frame);
            }
        });
        if (!stored && machine.head_listens) {
            lose_link(name);
        }
        return true;
    }

    /// What the pool's driver would do next. Returns whether there was anything.
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a transaction may drop the board's own.
    bool drive(const Lease lease) {
        const std::string& name = lease.name;
        const std::optional<std::string> failure =
            lease.state != Lease::State::created && strikes("steps of an engine that failed", 8)
                ? std::optional("it is down")
                : std::nullopt;
        if (lease.state == Lease::State::creating) {
            // A step that fails may have done its work all the same.
            if (!failure || one_in(2)) {
                machines_.try_emplace(name, truth_);
                require(machines_.size() <= 2 + kPoolMax, "a pool's max was exceeded");
            }
            transaction([&] { leases::on_created(*ledger_, name, failure); });
        } else if (lease.state == Lease::State::destroying) {
            if (!failure) {
                remove(name);
            }
            transaction([&] { leases::on_destroyed(*ledger_, name, failure); });
        } else if (!machines_.contains(name)) {
            lose_link(name, std::string(kGoneMark) + "it has ended");
        } else {
            return false;
        }
        return true;
    }

    void remove(const std::string& name) {
        if (const auto node = machines_.extract(name)) {
            require(node.mapped().tasks_served() <= 1, "a pool's machine served two tasks");
        }
    }

    void submit() {
        Request request;
        request.flock = one_in(2) ? "x" : "y";
        request.layer.deny = one_in(3) ? Strings{"Bash(git push:*)"} : Strings{};
        TaskId id = 0;
        if (transaction([&] { id = actions::submit(*ledger_, {request, "true", {}}); })) {
            witness_.on_acknowledged(ledger_->task(id), board().config);
        }
    }

    void offer_item() {
        const std::string key = std::to_string(below(2));
        if (transaction([&] {
                ledger_->job_store().offer(job().name, {key, json_line({{"key", key}}), {}});
            })) {
            witness_.on_item(key);
        }
    }

    bool take_items() {
        JobStore& jobs = ledger_->job_store();
        const Strings keys = jobs.waiting_keys(job().name);
        return !keys.empty() && transaction([&] {
            take_item(*ledger_, job(), clock_connector(), jobs.item(job().name, keys[0]).value());
        });
    }

    void ask_for_work() {
        if (has_chains_) {
            user_.submit(*ledger_);
        } else if (one_in(3)) {
            offer_item();
            take_items();
        } else {
            submit();
        }
    }

    void step() {
        auto& [name, machine] = any_machine();
        switch (below(10)) {
            case 0:
            case 1:
                if (store_.last_task_id() < kMostTasks) {
                    ask_for_work();
                    break;
                }
                if (has_chains_ && one_in(4) && !user_.unstick(*ledger_)) {
                    user_.claim_done(*ledger_);
                }
                [[fallthrough]];
            case 2:
                if (!board().leases.empty()) {
                    drive(std::next(board().leases.begin(),
                                    static_cast<int>(below(board().leases.size())))
                              ->second);
                    break;
                }
                [[fallthrough]];
            case 3:
            case 4:
                machine.receive();
                require(machine.keepers() <= kMostKeepers, "a machine ran more than it may");
                break;
            case 5:
            case 6:
                machine.work();
                break;
            default:
                listen(name, machine);
        }
    }

    void strike() {
        const std::string name = any_machine().first;
        Machine& machine = machines_.at(name);
        const auto fault = [&](const char* kind) { ++faults_[kind]; };
        switch (below(8)) {
            case 0:
                fault("links cut");
                machine.hang_up();
                return machine.head_listens && is_wanted(name) ? lose_link(name) : void();
            case 1:
                fault("links that only the machine still held");
                return machine.head_listens && is_wanted(name) ? lose_link(name) : void();
            case 2:
                fault("links that only the head still held");
                return machine.hang_up();
            case 3:
                fault("reboots, and pool machines that vanished");
                machine.hang_up();
                machine.kill_keepers();
                return name.size() > 1 ? remove(name) : void();
            case 4:
                fault("keepers killed");
                return machine.kill_keepers();
            case 5:
                fault("clock jumps");
                now_ += std::chrono::hours(static_cast<int>(below(96)) - 48);
                return;
            case 6:
                fault("config edits");
                config_ = below(configs().size());
                apply_config();
                return void(transaction([] {}));
            default:
                if (!board().live.ids().empty()) {
                    fault("tasks closed");
                    const TaskId id =
                        *std::next(board().live.ids().begin(),
                                   static_cast<int>(below(board().live.ids().size())));
                    witness_.on_closed(id);
                    chain_witness_.on_closed(ledger_->task(id));
                    transaction([&] { actions::close(*ledger_, id); });
                }
        }
    }

    void calm_down() {
        is_stormy_ = false;
        config_ = 0;
        apply_config();
        for (int round = 0; round < kMostCalmRounds; ++round) {
            transaction([] {});
            bool moved = take_items() || user_.unstick(*ledger_);
            for (const auto& name : keys_of(board().leases)) {
                moved = drive(board().leases.at(name)) || moved;
            }
            for (auto& [name, machine] : machines_) {
                if (machine.head_listens && !machine.has_link() && is_wanted(name)) {
                    lose_link(name);  // Its pings go unanswered.
                }
                while (machine.receive() || machine.work()) {
                    moved = true;
                }
                moved = listen(name, machine) || moved;
            }
            if (!moved && board().live.ids().empty() && board().leases.empty()) {
                return;
            }
            now_ = moved ? now_ : ledger_->next_release().value_or(now_);
        }
    }

    std::mt19937_64 random_;
    bool has_chains_;
    Tally& faults_;
    bool is_stormy_ = true;
    Time now_{std::chrono::days(20'000)};
    std::size_t config_ = 0;
    Store& store_ = empty_store();
    std::optional<Ledger> ledger_;
    Truth truth_;
    Witness witness_;
    ChainWitness chain_witness_;
    ChainUser user_{random_, chain_witness_, [this](const auto& work, const auto& on_commit) {
                        transaction([&] { work(*ledger_); }, on_commit);
                    }};
    /// The fixed ones, whose names are one letter, and those that the pool's engine has.
    std::map<std::string, Machine> machines_;
};

}  // namespace

void play(std::uint64_t seed, Workload workload, Tally& faults) {
    History(seed, workload, faults).run();
}

}  // namespace pastor::simulation
