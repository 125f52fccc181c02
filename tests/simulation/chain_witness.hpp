#pragma once

#include "head/state/ledger.hpp"
#include "tests/simulation/script.hpp"

namespace pastor::simulation {

/// Holds a history to the promises of checks, reviews, chains and tries. It learns what was asked
/// from the user, and what happened from the machines.
class ChainWitness {
public:
    struct Asked {
        bool is_checked = false;
        bool is_reviewed = false;
        int attempts = 1;
        Strings denies = {};
        std::vector<TaskId> after = {};
        std::optional<TaskId> from = {};
    };

    void on_acknowledged(TaskId id, Asked asked);
    /// `children` are those that were still waiting.
    void on_retried(TaskId id, TaskId retry, const std::set<TaskId>& children);
    void on_closed(const Task& task);

    void check_start(Ledger& ledger, const Truth& truth, const Plan& plan) const;
    void check_end(Ledger& ledger, const Truth& truth) const;

private:
    bool has_truly_passed(const Truth& truth, TaskId id, const std::string& tip) const;
    bool is_excused(TaskId id) const;

    std::map<TaskId, Asked> asked_;
    std::set<TaskId> closed_;
};

}  // namespace pastor::simulation
