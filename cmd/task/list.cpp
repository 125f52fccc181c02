#include "cmd/cli/arguments.hpp"
#include "cmd/cli/current_repo.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kShownOfSearch = 100;

bool is_search(const Invocation& call) {
    return call.has("--grep") || call.has("--repo") || call.has("--since") || call.has("--unkept");
}

api::TaskList filters_of(const Invocation& call) {
    const bool is_plain_table =
        call.given.size() == (call.has("--wide") ? 1U : 0U) + (call.has("--head") ? 1U : 0U);
    api::TaskList request{.all = call.has("--all") || is_search(call),
                          .flock = call.value("--flock"),
                          .machine = call.value("--machine"),
                          .job = call.value("--job"),
                          .short_queue = is_plain_table,
                          .short_unread = is_plain_table,
                          .brief = !call.json()};
    for (const State state : {State::blocked, State::done, State::failed}) {
        if (call.has("--" + name_of(state))) {
            request.states.push_back(state);
        }
    }
    if (const auto before = call.value("--before")) {
        request.before = task_range(*before).first;
    }
    return request;
}

api::TaskSearch search_of(const Invocation& call) {
    api::TaskSearch request{filters_of(call), join(call.values("--grep"), " "),
                            call.value("--repo"), call.past_time("--since"), call.has("--unkept")};
    if (request.repo == ".") {
        request.repo = repo_around(fs::current_path()).value_or(".");
    }
    // A bare name is a repo's table, or the last part of a path.
    if (request.repo &&
        (contains(*request.repo, '/') || request.repo == "." || request.repo == "..")) {
        request.repo = repo_argument(*request.repo);
    }
    return request;
}

template <typename Op>
void list_pages(const Invocation& call, Op request, std::size_t limit) {
    Json rows = Json::array();
    api::TaskPage last;
    do {
        if constexpr (std::is_same_v<Op, api::TaskSearch>) {
            request.limit = static_cast<int>(std::min<std::size_t>(limit - rows.size(), INT_MAX));
        }
        auto page = call.head.call(request, IfDown::read_store);
        Json& as_sent = page.json["tasks"];
        std::move(as_sent.begin(), as_sent.end(), std::back_inserter(rows));
        request.before = page.before;
        last = std::move(page);
    } while (request.before && rows.size() < limit);

    const bool is_cut = request.before || rows.size() > limit;
    rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(std::min(limit, rows.size())),
               rows.end());
    const TaskId oldest = is_cut ? count_at(rows.back(), "id") : 0;
    if (call.json()) {
        print_json(rows);
    } else {
        print_tasks(call, Received<TaskRows>(std::move(rows)));
    }
    if (is_cut) {
        notify(fmt::format("there are older ones; add --before {}, or a higher --limit",
                           task_name(oldest)));
    }
    if (last.more_queued > 0) {
        notify(fmt::format("{} more are queued; see `pastor queue`", last.more_queued));
    }
    if (last.more_unread > 0) {
        notify(fmt::format("{} older tasks are finished and unread; see `pastor task list --all`",
                           *last.more_unread));
    }
}

void list_tasks(const Invocation& call) {
    const std::size_t limit =
        call.count("--limit").value_or(is_search(call) && !call.json() ? kShownOfSearch : SIZE_MAX);
    if (limit == 0) {
        throw UsageError("--limit must be above zero");
    }
    if (is_search(call)) {
        list_pages(call, search_of(call), limit);
    } else {
        list_pages(call, filters_of(call), limit);
    }
}

}  // namespace

Command task_list_command() {
    return {"list",
            "List live tasks and finished ones that nobody has looked at, or search all tasks",
            "pastor task list --grep 'export timeout' --since 7d",
            {{"--grep WORDS...",
              "Search titles, prompts, summaries and changed paths; also word* and \"a phrase\""},
             {"--repo REPO", "Search those in this repo: its path, or its name"},
             {"--since WHEN", "Search those made since then: a duration ago, a date or a time"},
             {"--unkept", "Search those whose change waits to be kept or discarded"},
             {"--flock NAME", "Only this flock's"},
             {"--machine NAME", "Only this machine's"},
             {"--job NAME", "Only this job's"},
             {"--blocked", "Only those that wait for a person"},
             {"--done", "Only those that are done"},
             {"--failed", "Only those that failed"},
             {"--all", "Every task"},
             {"--limit COUNT", "At most so many; a search's table has 100"},
             {"--before ID", "Only those older than this task"},
             kWide,
             kJson},
            list_tasks};
}

}  // namespace pastor::cli
