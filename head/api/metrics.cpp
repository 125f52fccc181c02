#include "core/api/head.hpp"
#include "head/api/jobs.hpp"
#include "head/api/operation.hpp"
#include "head/views/fleet.hpp"

namespace pastor::api {
namespace {

/// Prometheus' text format.
class Exposition {
public:
    /// One whose name ends in `_total` is a counter.
    void begin(const std::string& name, std::string_view help, const char* label = nullptr) {
        name_ = "pastor_" + name;
        label_ = label;
        text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                             name.ends_with("_total") ? "counter" : "gauge");
    }

    /// Every label's value is a name of pastor's or one that the config has checked.
    template <typename Number>
    void add(Number value, std::string_view of = {}) {
        text_ +=
            fmt::format("{}{} {}\n", name_,
                        label_ != nullptr ? fmt::format("{{{}={}}}", label_, Json(of).dump()) : "",
                        static_cast<double>(value));
    }

    const std::string& text() const { return text_; }

private:
    std::string name_;
    const char* label_ = nullptr;
    std::string text_;
};

void add_tasks(Ledger& ledger, Exposition& out) {
    auto live = state_counts(ledger.board());
    const auto states = names(State{});
    const auto* const first_finished = states.begin() + static_cast<int>(State::done);
    out.begin("tasks", "Tasks that are not finished", "state");
    std::for_each(states.begin(), first_finished,
                  [&](const char* name) { out.add(live[name], name); });
    out.begin("tasks_finished_total", "Tasks that have finished since the head started", "state");
    std::for_each(first_finished, states.end(), [&](const char* name) {
        out.add(ledger.finishes(from_name<State>(name).value()), name);
    });
    out.begin("inbox_tasks", "Finished tasks that nobody has looked at");
    out.add(ledger.store().inbox_size());
    Time oldest = ledger.now();
    for (const auto& [id, task] : ledger.board().live.in_memory()) {
        oldest = task.state() == State::queued ? std::min(oldest, task.round.queued_at) : oldest;
    }
    for (const auto& [key, lane] : ledger.board().index.lanes()) {
        for (const TaskIndex::Waiter& waiter : lane.waiters) {
            oldest =
                lane.likeness.state == State::queued ? std::min(oldest, waiter.queued_at) : oldest;
        }
    }
    out.begin("queue_wait_seconds", "How long the oldest queued task has waited");
    out.add(seconds_between(oldest, ledger.now()).count());
}

void add_machines(const Board& board, Exposition& out) {
    const auto each = [&](const char* name, const char* help, const auto& value_of) {
        out.begin(name, help, "machine");
        for (const Machine& machine : board.config.machines) {
            if (const std::optional<std::int64_t> value =
                    value_of(machine, board.state_of(machine.name))) {
                out.add(*value, machine.name);
            }
        }
    };
    using State = const MachineState&;
    each("machine_up", "Whether its link is up, or a pool's engine works",
         [](const Machine& machine, State state) {
             return shown_channel(machine, state) == Channel::connected ? 1 : 0;
         });
    each("machine_tasks", "Tasks that hold a slot there",
         [&](const Machine& machine, State) { return board.index.load(machine.name).total(); });
    each("machine_slots", "Its max_agents",
         [](const Machine& machine, State) { return machine.max_agents; });
    each("machine_free_disk_bytes", "On the disk of its home folder",
         [](const Machine&, State state) {
             return state.room ? std::optional(state.room->disk) : std::nullopt;
         });
    each("machine_free_memory_bytes", "Memory that is available", [](const Machine&, State state) {
        return state.room ? std::optional(state.room->memory) : std::nullopt;
    });
}

std::string metrics(Call& call, const Metrics& /*request*/) {
    const Board& board = call.ledger.board();
    Exposition out;
    out.begin("up", "Whether the head is running");
    out.add(call.online);
    out.begin("config_valid", "Whether the config files are in force as they stand");
    out.add(call.config.error() == nullptr);
    add_tasks(call.ledger, out);
    add_machines(board, out);
    out.begin("spent_today_dollars", "What counts against budgets since midnight", "flock");
    for (const auto& [flock, dollars] : board.accounts.of_flock) {
        out.add(dollars, flock);
    }
    out.begin("accounts_held", "Accounts at a usage limit or without a login");
    out.add(board.accounts.holds.size());
    out.begin("job_failing", "Whether its file or its last run has an error", "name");
    for (const JobRow& job : job_list(call)) {
        out.add(job.error.has_value(), printable_line(job.name));
    }
    out.begin("outbox_entries", "Entries that have not been delivered", "state");
    for (const auto& [state, count] : call.ledger.job_store().entry_counts()) {
        out.add(count, state);
    }
    return out.text();
}

}  // namespace

Operations metrics_operations() {
    return {
        operation(metrics, Effect::reads),
    };
}

}  // namespace pastor::api
