#include "cmd/cli/arguments.hpp"

#include "core/policy/containment.hpp"

namespace pastor::cli {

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

std::string repo_argument(const std::string& typed) {
    const bool as_is =
        typed.empty() || typed.starts_with('/') || typed.starts_with('~') || is_repo_address(typed);
    return as_is ? typed : fs::absolute(typed).lexically_normal().string();
}

}  // namespace pastor::cli
