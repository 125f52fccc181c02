#include "cmd/task/pulls.hpp"

#include <climits>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/pull_output.hpp"
#include "core/api/workspace.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

/// A forge takes no more than 65,536 characters, and pastor adds some.
constexpr std::size_t kMaxPullBodyBytes = 50'000;

/// Empty unless the repo is on this computer too.
std::string origin_of(const std::string& repo) {
    const Captured found = capture_apart(
        {{"git", "-C", expand_home(repo, variable("HOME")), "remote", "get-url", "origin"},
         current_environment()},
        Seconds(10), 4096);
    return found.succeeded ? std::string(trim(found.output)) : "";
}

void follow(const Invocation& call) {
    api::TaskFollow request{
        .id = chosen_task(call), .stop = call.has("--stop"), .limits = limits_of(call)};
    if (const auto rounds = call.count("--rounds")) {
        request.rounds = static_cast<int>(std::min<std::size_t>(*rounds, INT_MAX));
    }
    if (const auto delay = call.value("--delay")) {
        request.delay = parse_duration(*delay);
        if (!request.delay) {
            throw UsageError(fmt::format("for --delay, {}", kDurationHelp));
        }
    }
    if (request.stop && (request.rounds || request.delay || request.limits != Limits{})) {
        throw UsageError("--stop goes with no other flag");
    }
    const auto task = call.head.call(request);
    if (call.json()) {
        return print_json(task);
    }
    Fields fields;
    fields.add("id", task_name(task.id));
    fields.add("state", task.state);
    if (task.pull) {
        add_pull(fields, *task.pull);
    }
    fields.print();
}

}  // namespace

std::optional<PullOptions> pull_options_of(const Invocation& call) {
    if (call.has("--body") && call.has("--body-file")) {
        throw UsageError("give either --body or --body-file");
    }
    PullOptions options{call.value("--title"), call.value("--body"),   call.value("--base"),
                        call.has("--ready"),   call.values("--label"), call.values("--reviewer")};
    if (call.has("--body-file")) {
        options.body = without_byte_order_mark(
            call.file_content("--body-file", kMaxPullBodyBytes, "the body"));
    }
    if (options.body.value_or("").size() > kMaxPullBodyBytes) {
        throw UsageError(fmt::format("the body may have {} bytes", kMaxPullBodyBytes));
    }
    if (!is_utf8(options.title.value_or("") + options.body.value_or(""))) {
        throw UsageError("the title and the body must be UTF-8 text");
    }
    if (call.has("--follow")) {
        options.follow.on = FollowSettings::all_triggers();
    }
    return options == PullOptions{} ? std::nullopt : std::optional(std::move(options));
}

std::optional<api::Adoption> adoption_of(const Invocation& call, const Request& request) {
    if (!call.has("--follow")) {
        if (call.has("--to")) {
            throw UsageError("--to goes with --pr and --follow");
        }
        return std::nullopt;
    }
    const auto number = call.count("--pr");
    if (!number || *number == 0) {
        throw UsageError(
            "--follow needs --pr NUMBER; for a new pull request, use `pastor task keep --pr "
            "--follow`");
    }
    for (const char* flag : {"--batch", "--each", "--tries", "--branch", "--from"}) {
        if (call.has(flag)) {
            throw UsageError(fmt::format(
                "one task follows a pull request, on its own branch, so leave out {}", flag));
        }
    }
    if (call.values("--repo").size() > 1) {
        throw UsageError("one task follows a pull request, so give one --repo");
    }
    return api::Adoption{static_cast<std::int64_t>(*number), call.value("--to"),
                         request.repo ? origin_of(*request.repo) : ""};
}

Command task_follow_command() {
    return {"follow",
            "Look at a task's pull request now, and follow it from here on",
            "pastor task follow t-31 --rounds 3",
            {{"ID", "The task, such as t-7"},
             {"--rounds COUNT", "Allow so many more rounds, also after a person's push"},
             {"--delay DURATION", "Comments within this of one another make one round"},
             {"--budget DOLLARS", "Allow it to spend this much more"},
             {"--max-tokens COUNT", "Allow so many more tokens"},
             {"--max-turns COUNT", "Allow so many more turns"},
             {"--stop", "Start no more rounds for it"},
             kJson},
            follow};
}

}  // namespace pastor::cli
