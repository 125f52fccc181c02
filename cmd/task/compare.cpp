#include "cmd/task/compare.hpp"

#include <fmt/core.h>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/verification_output.hpp"

namespace pastor::cli {
namespace {

/// "2 files +10 -3", from git's totals.
std::string short_diffstat(const std::string& totals) {
    Strings parts;
    for (const auto& part : split(totals, ',')) {
        const Strings words = split(part, ' ');
        if (words.size() >= 2) {
            parts.push_back(contains(part, '+')   ? "+" + words[0]
                            : contains(part, '-') ? "-" + words[0]
                                                  : words[0] + " " + words[1]);
        }
    }
    return join(parts, " ");
}

void compare_tasks(const Invocation& call) {
    print_comparison(call,
                     call.head.call(api::TaskCompare{task_ranges(call, "ID")}, IfDown::read_store));
}

}  // namespace

void print_comparison(const Invocation& call, const Received<api::TaskCompare::Reply>& outcomes) {
    if (call.json()) {
        return print_json(outcomes);
    }
    Table table{"TASK", "STATE", "AGENT", "CHECKS", "PROOF", "REVIEW", "CHANGE", "TIME", "COST"};
    for (const api::OutcomeRow& row : outcomes) {
        const VerificationText known(row);
        std::optional<Usage> usage = row.usage;
        if (row.review && row.review->usage) {
            usage = usage.value_or(Usage{}) += *row.review->usage;
        }
        table.add({task_name(row.id), row.state, row.agent + (row.model ? " " + *row.model : ""),
                   known.checks_cell(), known.proof_cell(), known.review_cell(),
                   short_diffstat(row.diffstat.value_or("")),
                   row.duration_secs ? format_age(*row.duration_secs) : "",
                   usage ? cost_of(*usage) : ""});
    }
    table.print();
}

Command task_compare_command() {
    return {"compare",
            "Put the checks, proof, review, size and cost of tries side by side, the best first",
            "pastor task compare t-31",
            {{"ID...", "One of the tries; or several tasks, or a range such as t-30..t-37"}, kJson},
            compare_tasks};
}

}  // namespace pastor::cli
