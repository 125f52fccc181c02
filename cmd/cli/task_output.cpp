#include "cmd/cli/task_output.hpp"

#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"
#include "core/spending/limits.hpp"
#include "core/tasks/summary.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kTitleChars = 60;

std::string note_of(const Json& task) {
    const std::string error = text_of(task, "error");
    const std::string note = error.empty() ? clip(text_of(task, "title"), kTitleChars) : error;
    const std::string caveat = member(task, "blocked_on") == "question"
                                   ? "answer with `pastor task send`"
                                   : text_of(task, "caveat");
    return caveat.empty() ? note : fmt::format("[{}] {}", caveat, note);
}

/// A copy of a fan-out belongs to its machine from the start.
std::string machine_of(const Json& task) {
    return text_of(member(task, "fan_out").is_null() ? task : task["spec"], "machine");
}

void print_progress(const Json& message) {
    if (message.contains("notice")) {
        notify(printable_line(text_of(message, "notice")));
    } else {
        print(text_of(message, "text"));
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

TaskId chosen_task(const Invocation& call) {
    if (const auto given = call.value("ID")) {
        return task_id(*given);
    }
    const auto own = Endpoint::current_task();
    return own ? *own : throw UsageError("ID is required outside a task");
}

Json task_request(const Invocation& call, const char* op, TaskId id) {
    return {{"op", op}, {"id", id}, {"brief", !call.json()}};
}

std::string name_of_task(const Json& task) { return task_name(task.at("id").get<TaskId>()); }

std::string cost_of(const Json& usage) {
    const auto used = usage.get<Usage>();
    const std::string unpriced = fmt::format("{} tokens at an unknown price", used.unpriced_tokens);
    const std::string cost = fmt::format("${:.4f}", used.cost_usd);
    return used.unpriced_tokens == 0 ? cost
           : used.cost_usd == 0      ? unpriced
                                     : fmt::format("{} and {}", cost, unpriced);
}

Json limits_of(const Invocation& call) {
    const auto budget = call.value("--budget");
    if (budget && !parse_dollars(*budget)) {
        throw UsageError("--budget takes US dollars, such as 2.50");
    }
    if (call.count("--max-tokens") == 0U || call.count("--max-turns") == 0U) {
        throw UsageError("--max-tokens and --max-turns must be above zero");
    }
    return {{"budget", budget ? parse_dollars(*budget) : std::nullopt},
            {"max_tokens", call.count("--max-tokens")},
            {"max_turns", call.count("--max-turns")}};
}

std::string resources_line(const Json& resources) {
    const auto size = [&](const char* key) {
        return format_size(resources.value(key, std::int64_t{0}));
    };
    return fmt::format("memory {} of {}, CPU {}% of {}00%, processes {} of {}", size("memory"),
                       size("memory_limit"), text_of(resources, "cpu_percent"),
                       text_of(resources, "cpus"), text_of(resources, "pids"),
                       text_of(resources, "pids_limit"));
}

void add_request(Fields& fields, const Json& request) {
    fields.add("asks to use", text_of(request, "tool"));
    fields.add_text(text_of(request, "detail"));
    fields.add("folder", text_of(request, "folder"));
    fields.add("rule", text_of(request, "rule"));
    for (const Json& note : member(request, "notes")) {
        fields.add("now", text_of(note));
    }
    fields.add("expires", text_of(request, "expires_at"));
}

void print_task_table(const Json& tasks, bool wide) {
    std::vector<Column> columns{{"ID", name_of_task},
                                {"STATE", "state"},
                                {"PRIORITY", "priority"},
                                {"MACHINE", machine_of},
                                {"FLOCK", "flock"},
                                {"AGENT", "agent_name"},
                                {"MODEL", "model"},
                                {"JOB", "job"},
                                {"AGE", [](const Json& task) { return age_of(task, "age_secs"); }},
                                {"NOTE", note_of}};
    if (wide) {
        columns.emplace_back(
            "RESULT", [](const Json& task) { return text_of(member(task, "summary"), "outcome"); });
        columns.emplace_back("DESCRIPTION", "description");
    }
    print_table(columns, tasks);
}

void print_task(const Invocation& call, const Json& task) {
    call.json() ? print_json(task) : print_task_table(Json::array({task}), false);
}

Json await_task(const Invocation& call, Json request) {
    request["op"] = "task.wait";
    return call.head.call(std::move(request), IfDown::start_head, print_progress);
}

Json await_tasks(const Invocation& call, const TaskRanges& ranges, std::optional<Seconds> timeout) {
    if (ranges.empty()) {
        return Json::array();
    }
    // A head of release 1.0.0 that is still running reads only "first" and "last".
    return call.head.call({{"op", "task.wait_batch"},
                           {"ranges", ranges},
                           {"first", ranges.front().first},
                           {"last", ranges.back().second},
                           {"timeout", timeout}},
                          IfDown::start_head, print_progress);
}

Json await_results(const Invocation& call, const std::vector<TaskId>& tasks) {
    const auto results = [&] {
        Json rows = Json::array();
        for (const TaskId task : tasks) {
            const Json copies =
                call.head.call({{"op", "task.results"}, {"id", task}}, IfDown::read_store);
            rows.insert(rows.end(), copies.begin(), copies.end());
        }
        return rows;
    };
    TaskRanges ranges;
    for (const Json& copy : results()) {
        ranges.emplace_back(count_at(copy, "id"), count_at(copy, "id"));
    }
    await_tasks(call, ranges);
    return results();
}

void print_results(const Json& results) {
    print_table(
        {{"MACHINE", "machine"}, {"RESULT", "result"}, {"TASK", name_of_task}, {"NOTE", "note"}},
        results);
}

void require_all_passed(const Json& results) {
    const auto failed = std::count_if(results.begin(), results.end(),
                                      [](const Json& copy) { return copy["result"] != "pass"; });
    if (failed > 0) {
        throw Error("task_not_done", "it failed on {} of {} machines", failed, results.size());
    }
}

void require_done(const Json& task) {
    if (const std::string state = text_of(task, "state"); state != "done") {
        const std::string error = text_of(task, "error");
        throw Error("task_not_done", "{} is {}{}{}", name_of_task(task), state,
                    error.empty() ? "" : ": ", error);
    }
    if (const Json& summary = member(task, "summary"); is_incomplete(text_of(summary, "outcome"))) {
        throw Error("task_not_done", "{} ended, and its summary says {}", name_of_task(task),
                    clip(first_line(text_of(summary, "text")), 200));
    }
}

}  // namespace pastor::cli
