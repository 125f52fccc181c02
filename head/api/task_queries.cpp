#include "core/api/queue.hpp"
#include "core/routing/queue.hpp"
#include "head/api/operation.hpp"
#include "head/state/planning.hpp"
#include "head/state/stored_plan.hpp"

namespace pastor::api {
namespace {

constexpr std::size_t kDefaultLines = 40;
constexpr std::size_t kDescribedLines = 15;
constexpr int kLongQueue = 50;
constexpr int kShownOfLongQueue = 5;

constexpr std::size_t kPageBytes = 4 << 20;

Task look_at(Call& call) {
    Task task = call.ledger.task(call.id());
    if (call.by_person() && !call.flag("peek")) {
        call.ledger.store().mark_seen(task);
    }
    return task;
}

std::string pane_of(Store& store, TaskId id, std::size_t lines) {
    return std::string(last_lines(store.last_output(id, lines).text + store.tail(id), lines));
}

TaskFilter filter_of(const Call& call) {
    TaskFilter filter;
    filter.states = call.optional<std::vector<State>>("states").value_or(filter.states);
    filter.without_queued = filter.states == std::vector{State::blocked};
    filter.all = !filter.without_queued && (call.flag("all") || !filter.states.empty());
    filter.machine = call.optional<std::string>("machine");
    filter.job = call.optional<std::string>("job");
    filter.before = call.optional<TaskId>("before");
    filter.limit = kPage;
    const auto flock = call.optional<std::string>("flock");
    if (const auto machine = call.agent_of()) {
        for (const Flock* own : call.ledger.config().flocks_of(*machine)) {
            filter.flocks.push_back(own->name);
        }
        if (flock && !contains(filter.flocks, *flock)) {
            throw Error("not_allowed_for_agent", "{} is not in that flock", *machine);
        }
    }
    if (flock) {
        filter.flocks = {*flock};
    }
    return filter;
}

/// For a person's table. Returns how many queued tasks it leaves out.
int list_with_short_queue(const Call& call, TaskFilter filter, std::vector<Task>& tasks) {
    const Board& board = call.ledger.board();
    const auto& counts = board.index.counts();
    const int queued = counts.contains(State::queued) ? counts.at(State::queued) : 0;
    const bool is_short = queued > kLongQueue && call.flag("short_queue");
    filter.without_queued = filter.without_queued || is_short;
    tasks = call.ledger.store().list(filter);
    if (!is_short) {
        return 0;
    }
    std::vector<Task> newest;
    for (auto entry = board.live.rbegin(); !filter.before && newest.size() < kShownOfLongQueue;
         ++entry) {
        if (entry->second.state() == State::queued) {
            newest.push_back(entry->second);
        }
    }
    tasks.insert(tasks.begin(), newest.begin(), newest.end());
    return queued - kShownOfLongQueue;
}

}  // namespace

/// One page; "before" is where the next begins, or null at the end.
Json task_list(Call& call) {
    const TaskFilter filter = filter_of(call);
    std::vector<Task> tasks;
    const int left_out = list_with_short_queue(call, filter, tasks);
    if (tasks.empty() && !filter.before && call.by_person()) {
        // A name that matches nothing is more likely a slip than a flock of the past.
        for (const auto& flock : filter.flocks) {
            call.ledger.config().flock(flock);
        }
        if (filter.machine) {
            call.ledger.config().machine(*filter.machine);
        }
        // A job's file may be gone, so this one is no error.
        if (filter.job && *filter.job != kManualJob &&
            !call.jobs.book().pages().contains(*filter.job)) {
            call.warnings.push_back(fmt::format("there is no job \"{}\"", clip(*filter.job, 80)));
        }
    }
    Json rows = Json::array();
    std::size_t bytes = 0;
    for (auto task = tasks.begin(); task != tasks.end() && bytes < kPageBytes; ++task) {
        Json& row = rows.emplace_back(task_view(call.ledger, *task, call.prompt()));
        bytes += text_at(row, "prompt").size();
        if (call.agent_of() && task->machine != call.agent_of()) {
            row.update({{"prompt", ""}, {"item", nullptr}});
            row.erase("summary");
            row.erase("approval");
            row.erase("workspace");
        }
    }
    const bool more = rows.size() < tasks.size() || std::ssize(tasks) >= kPage;
    return {
        {"before", more ? rows.back()["id"] : Json()}, {"tasks", rows}, {"more_queued", left_out}};
}

Json task_describe(Call& call) {
    Store& store = call.ledger.store();
    const Task task = look_at(call);
    Json view = task_view(call.ledger, task, call.prompt());
    view.update(setup_view(task, plan_to_show(call.ledger, task)));
    view["summaries"] = Json::array();
    for (const auto& summary : store.summaries(task.id)) {
        view["summaries"].push_back(summary_view(summary));
    }
    for (const Round& round : store.rounds(task)) {
        view["rounds"].push_back(round_view(round));
    }
    view["pane"] = pane_of(store, task.id, kDescribedLines);
    if (task.state() == State::queued && call.online) {
        view["why"] = reason_of(route_one(call.ledger.board(), task));
    }
    return view;
}

Json task_read(Call& call) {
    const Task task = look_at(call);
    const auto lines = call.optional<std::size_t>("lines").value_or(kDefaultLines);
    return {{"id", task.id},
            {"state", task.state()},
            {"text", pane_of(call.ledger.store(), task.id, lines)}};
}

Json task_results(Call& call) {
    return fan_out_view(call.ledger,
                        call.ledger.task(call.id()).fan_out.value_or(FanOut{call.id(), call.id()}));
}

std::vector<QueueRow> queue(Call& call, const QueueList& request) {
    Ledger& ledger = call.ledger;
    const auto& flock = request.flock;
    const auto& machine = request.machine;
    const Flock* only_flock = flock ? &ledger.config().flock(*flock) : nullptr;
    const Machine* only_machine = machine ? &ledger.config().machine(*machine) : nullptr;

    std::vector<QueueRow> rows;
    int position = 0;
    for (const Routed& routed : route(ledger.board(), ledger.now(), Extent::all)) {
        const Task& task = ledger.board().live.at(routed.task);
        const auto& pin = pin_of(task);
        const Flock* own = ledger.config().find_flock(task.flock);
        ++position;
        if ((only_flock != nullptr && own != only_flock) ||
            (only_machine != nullptr &&
             (pin ? pin != machine : own == nullptr || !own->members.contains(*machine)))) {
            continue;
        }
        rows.push_back({.pos = position,
                        .id = task.id,
                        .priority = routed.level,
                        .aged_from = routed.level != task.priority ? std::optional(task.priority)
                                                                   : std::nullopt,
                        .where = pin ? "machine " + *pin : "flock " + task.flock,
                        .flock = task.flock,
                        .machine = pin,
                        .from = task.job,
                        .waited_secs = seconds_between(task.round.queued_at, ledger.now()),
                        .why = task.error() ? task.error() : reason_of(routed.verdict),
                        .task = task_view(ledger, task, brief_if(request.brief))});
    }
    return rows;
}

Json events(Call& call) {
    call.feed = [&store = call.ledger.store(), task = call.optional<TaskId>("task"),
                 follow = call.flag("follow"),
                 cursor = call.optional<std::int64_t>("cursor").value_or(0)](bool) mutable {
        Json records = Json::array();
        for (const Entry& entry : store.events_after(cursor, task, kPage)) {
            records.emplace_back(parse_json(entry.text))["seq"] = cursor = entry.cursor;
        }
        if (!records.empty()) {
            return std::optional(Json{{"events", records}, {"cursor", cursor}});
        }
        return follow ? std::nullopt : std::optional(Json{{"ok", nullptr}});
    };
    return {};
}

Operations task_query_operations() {
    return {
        {"task.list", task_list, Effect::reads, ForAgents::yes},
        {"task.describe", task_describe, Effect::reads, ForAgents::own_tasks},
        {"task.read", task_read, Effect::reads, ForAgents::own_tasks},
        operation(queue, Effect::reads),
        {"events", events, Effect::reads},
        {"task.results", task_results, Effect::reads},
    };
}

}  // namespace pastor::api
