#include "runner/keeper/task_requests.hpp"

#include "core/base/json.hpp"
#include "core/tasks/summary.hpp"

namespace pastor {
namespace {

constexpr int kMostSummaries = 100;

}  // namespace

std::optional<std::string> TaskRequests::answer(const Json& request) {
    try {
        if (plan_.read_fleet && member(request, "id") != plan_.task) {
            return std::nullopt;
        }
        return json_line({{"ok", handle(request)}});
    } catch (const std::exception& failure) {
        return json_line(error_message(failure));
    }
}

Json TaskRequests::handle(const Json& request) {
    const std::string op = text_at(request, "op");
    if (member(request, "id") == plan_.task) {
        if (op == "task.describe") {
            return description();
        }
        if (op == "task.read") {
            return {{"text", journal_.last_lines(request.at("lines").get<std::size_t>())}};
        }
        if (op == "task.done") {
            return hand_in(request);
        }
    }
    throw Error("agent_refused", "inside a task, pastor can only describe, read and finish {}",
                task_name(plan_.task));
}

Json TaskRequests::hand_in(const Json& request) {
    const auto verdict = from_name<ReviewVerdict>(text_at(request, "verdict"));
    if (plan_.reviews && (!verdict || !member(request, "summary").is_string())) {
        throw Error("usage_error",
                    "a review needs --verdict approve or --verdict object, and a --summary");
    }
    if (!plan_.reviews && verdict) {
        throw Error("usage_error", "only a reviewer gives a --verdict");
    }
    if (!member(request, "summary").is_string()) {
        if (plan_.summary == SummaryPolicy::require) {
            throw Error("summary_required", "this task needs a summary; add --summary '…'");
        }
        return description();
    }
    const std::string text = text_at(request, "summary");
    check_summary(text);
    if (++summaries_ > kMostSummaries) {
        throw Error("too_large", "a round may hand in at most {} summaries", kMostSummaries);
    }
    title_ = first_line(text_at(request, "title"));
    journal_.record(event::Summarised{std::string(trim(text)), verdict, title_});
    return description();
}

Json TaskRequests::description() const {
    Json task = plan_.about;
    task.update({{"id", plan_.task},
                 {"state", "running"},
                 {"round", plan_.round},
                 {"repo", plan_.repo},
                 {"mode", plan_.mode},
                 {"timeout", format_duration(plan_.timeout)},
                 {"rules", plan_.lists}});
    return task;
}

}  // namespace pastor
