#include "cmd/task/spread.hpp"

#include <fmt/core.h>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/task/batch.hpp"
#include "cmd/task/compare.hpp"
#include "core/base/names.hpp"

namespace pastor::cli {
namespace {

Strings names_given(const Invocation& call, const char* flag) {
    return split(join(call.values(flag), ","), ',');
}

/// It succeeds if a try has passed in each repo.
void await_tries(const Invocation& call, const TaskRows& tasks) {
    const api::TaskRanges all{{tasks.front().id, tasks.back().id}};
    await_tasks(call, all);
    const auto outcomes = call.head.call(api::TaskCompare{all});
    print_comparison(call, outcomes);
    std::set<std::optional<std::string>> without_pass;
    for (const api::TaskRow& task : tasks) {
        without_pass.insert(task.spec.repo);
    }
    for (const api::OutcomeRow& row : outcomes) {
        if (row.state == State::done && row.verified != false &&
            !(row.summary && is_incomplete(row.summary->outcome.text))) {
            without_pass.erase(row.repo);
        }
    }
    if (!without_pass.empty()) {
        const auto& repo = *without_pass.begin();
        throw Error("task_not_done", "no try has passed{}", repo ? " in " + *repo : "");
    }
}

}  // namespace

bool is_spread(const Invocation& call) {
    for (const char* flag : {"--agent", "--model"}) {
        if (names_given(call, flag).size() > 1 && !call.has("--tries")) {
            throw UsageError(fmt::format("give one {}, or add --tries", flag));
        }
    }
    const bool is_several = call.has("--tries") || call.values("--repo").size() > 1;
    for (const char* other : {"--batch", "--each", "--interactive", "--dry-run"}) {
        if (is_several && call.has(other)) {
            throw UsageError(
                fmt::format("{} goes with neither --tries nor a second --repo", other));
        }
    }
    return is_several;
}

void run_spread(const Invocation& call, const api::TaskRun& request) {
    if (call.count("--tries") == 0U) {
        throw UsageError("--tries must be above zero");
    }
    api::TaskRunSpread spread{request};
    spread.tries = static_cast<int>(std::min<std::size_t>(call.count("--tries").value_or(0), 1000));
    spread.agents = names_given(call, "--agent");
    spread.models = names_given(call, "--model");
    for (const auto& repo : joined_without_repeats({}, call.values("--repo"))) {
        spread.repos.emplace_back(repo_argument(repo),
                                  is_name(repo, true) ? std::optional(repo) : std::nullopt);
    }
    const auto tasks = call.head.call(spread);
    if (!call.has("--wait")) {
        return print_tasks(call, tasks);
    }
    const FanOut range{tasks.at(0).id, tasks.back().id};
    notify(fmt::format("waiting for {}..{}; they run on if you interrupt this",
                       task_name(range.first), task_name(range.last)));
    if (spread.tries > 0) {
        await_tries(call, tasks);
    } else {
        await_batch(call, range);
    }
}

}  // namespace pastor::cli
