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
    const Verified known(task);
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

void print_progress(const api::WaitProgress& progress) {
    if (progress.notice) {
        notify(printable_line(*progress.notice));
    } else {
        print(progress.text.value_or(""));
    }
}

}  // namespace

TaskId task_id(const std::string& text) {
    const auto id = parse_task_name(lower(text));
    return id ? *id
              : throw UsageError(
                    fmt::format("\"{}\" is not a task id, such as t-7", clip(text, 40)));
}

std::pair<TaskId, TaskId> task_range(const std::string& text) {
    const auto dots = text.find("..");
    const TaskId first = task_id(text.substr(0, dots));
    const TaskId last = dots == std::string::npos ? first : task_id(text.substr(dots + 2));
    return first <= last ? std::pair(first, last)
                         : throw UsageError("a range begins with its lower id, as in t-30..t-37");
}

api::TaskRanges task_ranges(const Invocation& call, std::string_view name) {
    api::TaskRanges ranges;
    for (const auto& value : call.values(name)) {
        for (const auto& part : contains(value, ',') ? split(value, ',') : Strings{value}) {
            ranges.push_back(task_range(part));
        }
    }
    return ranges;
}

TaskId chosen_task(const Invocation& call) {
    if (const auto given = call.value("ID")) {
        return task_id(*given);
    }
    const auto own = Endpoint::current_task();
    return own ? *own : throw UsageError("ID is required outside a task");
}

std::string cost_of(const Usage& used) {
    const std::string unpriced = fmt::format("{} tokens at an unknown price", used.unpriced_tokens);
    const std::string cost = fmt::format("${:.4f}", used.cost_usd);
    return used.unpriced_tokens == 0 ? cost
           : used.cost_usd == 0      ? unpriced
                                     : fmt::format("{} and {}", cost, unpriced);
}

Limits limits_of(const Invocation& call) {
    const auto budget = call.value("--budget");
    if (budget && !parse_dollars(*budget)) {
        throw UsageError("--budget takes US dollars, such as 2.50");
    }
    if (call.count("--max-tokens") == 0U || call.count("--max-turns") == 0U) {
        throw UsageError("--max-tokens and --max-turns must be above zero");
    }
    const auto limit = [&](const char* flag) -> std::optional<std::int64_t> {
        const auto count = call.count(flag);
        if (count > static_cast<std::size_t>(std::numeric_limits<std::int64_t>::max())) {
            throw UsageError(fmt::format("{} is too large", flag));
        }
        return count ? std::optional(static_cast<std::int64_t>(*count)) : std::nullopt;
    };
    return {budget ? parse_dollars(*budget) : std::nullopt, limit("--max-tokens"),
            limit("--max-turns")};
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

Received<api::TaskRow> await_task(const Invocation& call, const api::TaskWait& request) {
    return call.head.call(request, IfDown::start_head, print_progress);
}

Received<api::TaskWaitBatch::Reply> await_tasks(const Invocation& call,
                                                const api::TaskRanges& ranges,
                                                std::optional<Seconds> timeout) {
    if (ranges.empty()) {
        return Received<api::TaskWaitBatch::Reply>(Json::array());
    }
    return call.head.call(
        api::TaskWaitBatch{ranges, ranges.front().first, ranges.back().second, timeout},
        IfDown::start_head, print_progress);
}

Received<Results> await_results(const Invocation& call, const std::vector<TaskId>& tasks) {
    const auto results = [&] {
        Json rows = Json::array();
        for (const TaskId task : tasks) {
            const Json copies = call.head.call(api::TaskResults{task}, IfDown::read_store).json;
            rows.insert(rows.end(), copies.begin(), copies.end());
        }
        return Received<Results>(std::move(rows));
    };
    api::TaskRanges ranges;
    for (const api::ResultRow& copy : results()) {
        ranges.emplace_back(copy.id, copy.id);
    }
    await_tasks(call, ranges);
    return results();
}

void print_results(const Results& results) {
    Table table{"MACHINE", "RESULT", "TASK", "NOTE"};
    for (const api::ResultRow& copy : results) {
        table.add({copy.machine, copy.result, task_name(copy.id), copy.note});
    }
    table.print();
}

void require_all_passed(const Results& results) {
    const auto failed = std::count_if(
        results.begin(), results.end(),
        [](const api::ResultRow& copy) { return copy.result != api::ResultRow::Result::pass; });
    if (failed > 0) {
        throw Error("task_not_done", "it failed on {} of {} machines", failed, results.size());
    }
}

void require_done(const api::TaskRow& task) {
    for (const auto& finding : task.proof ? task.proof->findings : Strings{}) {
        notify(fmt::format("{}: {}", task_name(task.id), finding));
    }
    if (task.state == State::done && task.verified == false && task.caveat) {
        notify(fmt::format("{}: {}", task_name(task.id), *task.caveat));
    }
    if (task.state != State::done) {
        const std::string error = task.error.value_or("");
        throw Error("task_not_done", "{} is {}{}{}", task_name(task.id), task.state.text,
                    error.empty() ? "" : ": ", error);
    }
    if (task.summary && is_incomplete(task.summary->outcome.text)) {
        throw Error("task_not_done", "{} ended, and its summary says {}", task_name(task.id),
                    clip(first_line(task.summary->text), 200));
    }
}

}  // namespace pastor::cli
