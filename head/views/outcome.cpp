#include "head/views/outcome.hpp"

#include "core/config/values.hpp"
#include "head/views/tasks.hpp"
#include "head/views/verification.hpp"

namespace pastor {
namespace {

/// Of git's lines only the totals have no `|`, and the lines on modes begin with a word.
std::optional<std::string> totals_of_diffstat(const std::string& stat) {
    Strings lines = split(stat, '\n');
    std::erase_if(lines, [](const std::string& line) {
        return line.find_first_of("123456789") != 1 || line[0] != ' ' || contains(line, '|');
    });
    return lines.empty() ? std::nullopt : std::optional<std::string>(trim(lines.back()));
}

/// From "2 files changed, 10 insertions(+), 3 deletions(-)".
std::int64_t lines_changed(const std::string& totals) {
    std::int64_t lines = 0;
    for (const auto& part : split(totals, ',')) {
        lines += contains(part, '(') ? std::strtol(part.c_str(), nullptr, 10) : 0;
    }
    return lines;
}

/// The lowest is the best.
auto rank_of(const Task& task, const api::OutcomeRow& row) {
    const std::vector<CheckResult> checks = task.verification.latest_checks();
    const auto passed =
        std::count_if(checks.begin(), checks.end(), std::mem_fn(&CheckResult::passed));
    return std::tuple{!task.change(),
                      !task.has_passed(),
                      !task.is_verified(),
                      !task.finished(),
                      -passed,
                      row.proof ? row.proof->findings.size() : 0,
                      !row.proof || row.proof->new_tests_pass_without_fix != false,
                      lines_changed(row.diffstat.value_or("")),
                      task.total_usage().dollars(),
                      row.duration_secs,
                      task.id};
}

}  // namespace

std::vector<api::OutcomeRow> best_first(Ledger& ledger, const std::vector<Task>& tasks) {
    std::map<decltype(rank_of(Task{}, {})), api::OutcomeRow> ranked;
    for (const Task& task : tasks) {
        const api::OutcomeRow row = outcome_view(ledger, task);
        ranked.emplace(rank_of(task, row), row);
    }
    std::vector<api::OutcomeRow> rows;
    rows.reserve(ranked.size());
    for (auto& [rank, row] : ranked) {
        rows.push_back(std::move(row));
    }
    return rows;
}

api::OutcomeRow outcome_view(Ledger& ledger, const Task& task) {
    const Time finished_at = task.finished_at().value_or(ledger.now());
    api::OutcomeRow row{
        .id = task.id,
        .state = task.state(),
        .title = task.title,
        .job = task.job,
        .machine = task.machine,
        .error = task.error(),
        .usage = task.usage,
        .links = {text_at(item_view(ledger.store(), task.id, Prompt::brief), "url")},
        .finished_at = time_view(task.finished_at()),
        .finished_secs_ago = seconds_between(finished_at, ledger.now()),
        .repo = task.request->repo,
        .agent = task.setup->agent,
        .model = task.setup->model};
    add_verification(row, task);
    if (task.started_at) {
        row.duration_secs = seconds_between(*task.started_at, finished_at);
    }
    if (task.summary) {
        row.summary = summary_view(*task.summary);
    }
    if (task.workspace) {
        row.workspace = task.workspace->state;
        row.diffstat = totals_of_diffstat(task.workspace->changes.stat);
        row.links.push_back(task.workspace->kept_as.value_or(""));
    }
    std::erase_if(row.links, [](const std::string& link) { return !is_web_address(link); });
    return row;
}

}  // namespace pastor
