#include "head/state/pull_text.hpp"

#include "core/base/error.hpp"
#include "core/base/redact.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/tasks/untrusted.hpp"
#include "head/state/planning.hpp"

namespace pastor::pull_text {
namespace {

/// Code within a table, where a bar would end the cell.
std::string cell_code(std::string_view text) {
    return replace_all(replace_all(code_for_comment(text), "|", "\\|"), "<!--", "<!\u200b--");
}

/// For a name that a machine has given.
std::string cell_name(std::string_view text) { return cell_code(defused(text)); }

bool is_judged(const Task& task) {
    return task.verification.tip == task.workspace.value().changes.tip;
}

std::string checks_cell(const Task& task) {
    if (task.checks().empty()) {
        return "None";
    }
    if (!is_judged(task)) {
        return "**pastor has not checked this commit**";
    }
    const auto results = task.verification.latest_checks();
    Strings parts;
    for (const CheckResult& check : results) {
        parts.push_back(fmt::format("{} {}", cell_code(check.command),
                                    check.passed() ? "passed" : "**failed**"));
    }
    if (results.size() < task.checks().size()) {
        parts.emplace_back("**Not all of them have run**");
    }
    return join(parts, "<br>");
}

std::string proof_cell(const Task& task) {
    const auto& proof = task.verification.proof;
    if (!is_judged(task) || !proof) {
        return task.test_patterns().empty() ? "Not tried, since no `tests` are named" : "Not tried";
    }
    Strings parts;
    for (const auto& finding : proof->findings()) {
        parts.push_back(fmt::format("**{}**", finding));
    }
    if (proof->new_tests_pass_on_base == false) {
        parts.emplace_back("Its new tests fail without the fix");
    }
    if (proof->old_tests_pass == true) {
        parts.emplace_back("The old tests still pass");
    }
    if (proof->error) {
        parts.emplace_back("**It could not all be tried**");
    } else if (proof->tests.changed.empty()) {
        parts.emplace_back("No test was changed or deleted");
    }
    return join(parts, "<br>");
}

std::string review_cell(const Task& task) {
    const auto& review = task.verification.review;
    if (!task.setup->review) {
        return "None";
    }
    if (!is_judged(task) || !review) {
        return "**This commit was not reviewed**";
    }
    return fmt::format("{} {}", cell_code(review->agent),
                       review->verdict == ReviewVerdict::approve ? "approved"
                       : review->verdict                         ? "**objected**"
                                                                 : "**gave no verdict**");
}

std::string hosts_cell(const Task& task, const Trail& trail) {
    constexpr std::size_t kMostHosts = 10;
    if (!task.setup->containment.enclosed()) {
        return "Not known, since it had no sandbox";
    }
    Strings hosts;
    std::transform(trail.hosts.begin(), trail.hosts.end(), std::back_inserter(hosts), cell_name);
    return hosts.empty() ? "None" : some_of(hosts, kMostHosts);
}

std::string cost_cell(const Task& task) {
    const Usage used = task.total_usage();
    if (!task.usage) {
        return uses_a_model(*task.setup) ? "Not known" : "None";
    }
    return fmt::format("${:.{}f}{}, in {} round{}", used.cost_usd, used.cost_usd < 0.1 ? 4 : 2,
                       used.unpriced_tokens > 0 ? " and tokens with no known price" : "",
                       task.round.number, task.round.number == 1 ? "" : "s");
}

}  // namespace

std::string title_of(Ledger& ledger, const Task& task) {
    std::string title = task.title;
    for (const Summary& summary : ledger.store().summaries(task.id)) {
        title = summary.title.empty() ? title : summary.title;
    }
    return line_for_comment(Redactor(ledger.secrets_of(task))(title));
}

std::string description_of(Ledger& ledger, const Task& task) {
    const auto& summary = task.summary;
    return summary && summary->is_handed_in() && !without_done(summary->text).empty()
               ? prose_for_comment(without_done(summary->text), ledger.secrets_of(task))
               : "";
}

std::string proof_of(Ledger& ledger, const Task& task) {
    const Setup& setup = *task.setup;
    const Trail trail = ledger.store().trail_of(task.id);
    Strings models = ledger.store().models_of(task);
    std::transform(models.begin(), models.end(), models.begin(), cell_name);
    std::string text = fmt::format(
        "pastor task {} made commit {:.12}, with isolation **{}**. Read the change before you run "
        "it.",
        task_name(task.id), task.workspace.value().changes.tip, name_of(setup.containment.level));
    if (task.from && task.foundation() != task.workspace->checkout.base) {
        const auto parent = ledger.threads().pull_of(*task.from);
        text += fmt::format(" It builds on {}{}, and its branch includes that task's work.",
                            task_name(*task.from), parent ? " (" + parent->url + ")" : "");
    }
    text += "\n\n| What pastor saw | |\n|---|---|\n";
    for (const auto& [name, cell] : std::initializer_list<std::pair<const char*, std::string>>{
             {"Checks", checks_cell(task)},
             {"Proof", proof_cell(task)},
             {"Review", review_cell(task)},
             {"Isolation",
              name_of(setup.containment.level) +
                  (setup.profile ? ", with profile " + cell_code(*setup.profile) : "")},
             {"Hosts reached", hosts_cell(task, trail)},
             {"Refusals", trail.refusals == 0 ? "None" : std::to_string(trail.refusals)},
             {"Agent", cell_code(setup.agent)},
             {"Model",
              models.empty() ? (uses_a_model(setup) ? "Not known" : "None") : some_of(models)},
             {"Cost", cost_cell(task)}}) {
        text += fmt::format("| {} | {} |\n", name, cell);
    }
    return text;
}

CommitStatus status_of(const Task& task) {
    if (!task.needs_verifying()) {
        return {kUncheckedStatusContext, true, "Its task has no check and no review"};
    }
    if (!task.is_verified()) {
        return {kStatusContext, false,
                is_judged(task) ? "It has not passed its checks or its review"
                                : "pastor has not checked this commit"};
    }
    Strings parts;
    if (const auto count = task.checks().size(); count > 0) {
        parts.push_back(fmt::format("{} check{} passed", count, count == 1 ? "" : "s"));
    }
    if (task.setup->review) {
        parts.emplace_back("its reviewer approved");
    }
    for (const auto& finding : task.verification.proof.value_or(Proof{}).findings()) {
        parts.push_back("but " + finding);
    }
    return {kStatusContext, true, join(parts, "; ")};
}

}  // namespace pastor::pull_text
