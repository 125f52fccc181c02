#include "cmd/cli/waiting.hpp"

namespace pastor::cli {

namespace {

void print_progress(const api::WaitProgress& progress) {
    if (progress.notice) {
        notify(printable_line(*progress.notice));
    } else {
        print(progress.text.value_or(""));
    }
}

}  // namespace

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
