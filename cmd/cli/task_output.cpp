#include "cmd/cli/task_output.hpp"

#include "cmd/cli/pull_output.hpp"
#include "cmd/cli/verification_output.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kTitleChars = 60;

std::string note_of(const api::TaskRow& task) {
    const std::string error = task.error.value_or("");
    const std::string note = error.empty() ? clip(task.title, kTitleChars) : error;
    const std::string caveat = task.blocked_on == Block::question ? "answer with `pastor task send`"
                                                                  : task.caveat.value_or("");
    return caveat.empty() ? note : fmt::format("[{}] {}", caveat, note);
}

std::string verification_cell(const api::TaskRow& task) {
    if (task.stage) {
        return task.stage == RoundKind::check ? "checking" : "in review";
    }
    const VerificationText known(task);
    Strings parts{known.checks_cell(),
                  task.proof && !task.proof->findings.empty() ? known.proof_cell() : "",
                  known.review_cell()};
    std::erase(parts, "");
    return join(parts, ", ");
}

std::string repo_cell(const api::TaskRow& task) {
    const Strings parts = split(task.spec.repo.value_or(""), '/');
    return parts.empty() ? "" : parts.back();
}

void print_task_table(const TaskRows& tasks, bool wide) {
    Table table{"ID", "STATE", "PRIORITY", "MACHINE", "FLOCK", "AGENT", "MODEL", "JOB", "AGE"};
    // Scripts know the usual columns, so these appear only where they tell tasks apart.
    std::vector<std::string (*)(const api::TaskRow&)> extras;
    std::set<std::optional<std::string>> repos;
    for (const api::TaskRow& task : tasks) {
        repos.insert(task.spec.repo);
    }
    repos.erase(std::nullopt);
    if (repos.size() > 1) {
        table.add_columns({"REPO"});
        extras.push_back(repo_cell);
    }
    if (std::any_of(tasks.begin(), tasks.end(),
                    [](const auto& task) { return !verification_cell(task).empty(); })) {
        table.add_columns({"CHECKS"});
        extras.push_back(verification_cell);
    }
    if (std::any_of(tasks.begin(), tasks.end(),
                    [](const auto& task) { return task.pull.has_value(); })) {
        table.add_columns({"PULL"});
        extras.push_back(pull_cell);
    }
    table.add_columns({"NOTE"});
    if (wide) {
        table.add_columns({"RESULT", "DESCRIPTION"});
    }
    for (const api::TaskRow& task : tasks) {
        // A copy of a fan-out belongs to its machine from the start.
        const auto& machine = task.fan_out ? task.spec.machine : task.machine;
        std::vector<Json> cells{task_name(task.id),
                                task.state,
                                task.priority,
                                machine,
                                task.flock,
                                task.agent_name,
                                task.model,
                                task.job,
                                format_age(task.age_secs)};
        for (const auto cell_of : extras) {
            cells.emplace_back(cell_of(task));
        }
        cells.insert(cells.end(), {note_of(task), task.summary ? task.summary->outcome.text : "",
                                   task.description});
        table.add(cells);
    }
    table.print();
}

}  // namespace

std::string cost_of(const Usage& used) {
    const std::string unpriced = fmt::format("{} tokens at an unknown price", used.unpriced_tokens);
    const std::string cost = fmt::format("${:.4f}", used.cost_usd);
    return used.unpriced_tokens == 0 ? cost
           : used.cost_usd == 0      ? unpriced
                                     : fmt::format("{} and {}", cost, unpriced);
}

std::string resources_line(const api::ResourcesRow& resources) {
    return fmt::format("memory {} of {}, CPU {}% of {}00%, processes {} of {}",
                       format_size(resources.memory),
                       format_size(resources.memory_limit.value_or(0)), resources.cpu_percent,
                       text_of(resources.cpus), resources.pids, text_of(resources.pids_limit));
}

void add_request(Fields& fields, const api::ApprovalRow& request) {
    fields.add("asks to use", request.tool);
    fields.add_text(request.detail);
    fields.add("folder", request.folder);
    fields.add("rule", request.rule);
    for (const std::string& note : request.notes) {
        fields.add("now", note);
    }
    fields.add("expires", request.expires_at);
}

void print_tasks(const Invocation& call, const Received<TaskRows>& tasks) {
    if (call.json()) {
        return print_json(tasks);
    }
    print_task_table(tasks, call.has("--wide"));
}

void print_task(const Invocation& call, const Received<api::TaskRow>& task) {
    if (call.json()) {
        return print_json(task);
    }
    print_task_table({task}, false);
}

void print_results(const Results& results) {
    Table table{"MACHINE", "RESULT", "TASK", "NOTE"};
    for (const api::ResultRow& copy : results) {
        table.add({copy.machine, copy.result, task_name(copy.id), copy.note});
    }
    table.print();
}

}  // namespace pastor::cli
