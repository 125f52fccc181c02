#pragma once

#include "head/state/ledger.hpp"
#include "tests/simulation/machine.hpp"

namespace pastor::simulation {

/// Holds a history to pastor's promises. Each check throws an `Error` with the code `broken`.
class Witness {
public:
    /// The head has told someone of this task, under this config.
    void on_acknowledged(const Task& task, const Config& config);
    /// The head has told a connector that it has this item.
    void on_item(const std::string& key) { items_.insert(key); }
    void on_closed(TaskId id) { excused_.insert(id); }

    /// For a start that has just been committed.
    void check_start(Ledger& ledger, const std::string& link, const Plan& plan) const;
    /// Once faults have stopped and nothing moves. The second is only for plain commands.
    static void check_all_ended(Ledger& ledger, const Truth& truth);
    void check_results(Ledger& ledger, const Truth& truth) const;

private:
    struct Promise {
        std::string flock;
        Strings denies;
    };

    std::map<TaskId, Promise> promised_;
    std::set<std::string> items_;
    std::set<TaskId> excused_;
};

void require(bool holds, std::string_view promise, TaskId task = 0);

}  // namespace pastor::simulation
