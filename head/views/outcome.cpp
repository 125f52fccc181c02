#include "head/views/outcome.hpp"

#include "core/config/values.hpp"
#include "head/views/tasks.hpp"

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

}  // namespace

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
        .finished_secs_ago = seconds_between(finished_at, ledger.now())};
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
