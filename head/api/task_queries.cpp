#include "head/api/task_queries.hpp"

#include "core/api/queue.hpp"
#include "core/routing/queue.hpp"
#include "core/routing/router.hpp"
#include "head/api/operation.hpp"
#include "head/state/stored_plan.hpp"

namespace pastor::api {
namespace {

constexpr std::size_t kDescribedLines = 15;
constexpr int kLongQueue = 50;
constexpr int kShownOfLongQueue = 5;
constexpr int kManyUnread = 100;
constexpr int kShownOfManyUnread = 30;
constexpr std::size_t kPageBytes = 4 << 20;

Task look_at(Call& call, TaskId id, bool peek) {
    Task task = call.ledger.task(id);
    if (call.by_person() && !peek) {
        call.ledger.store().mark_seen(id);
    }
    return task;
}

std::string pane_of(Store& store, TaskId id, std::size_t lines) {
    return std::string(last_lines(store.last_output(id, lines).text + store.tail(id), lines));
}

bool is_unfiltered(const TaskFilter& filter) {
    return !filter.all && filter.states.empty() && filter.flocks.empty() && !filter.machine &&
           !filter.job;
}

/// For a person's table, in which neither a long queue nor a full inbox may hide a running task.
/// Nothing if neither is cut; else it counts in `page` what it leaves out.
std::optional<std::vector<Task>> short_list(Ledger& ledger, const TaskList& request,
                                            TaskPage& page) {
    const auto& counts = ledger.board().index.counts();
    const int queued = counts.contains(State::queued) ? counts.at(State::queued) : 0;
    const bool cuts_queue = request.short_queue && queued > kLongQueue;
    const bool cuts_unread = request.short_unread && ledger.store().inbox_size() > kManyUnread;
    if (!cuts_queue && !cuts_unread) {
        return std::nullopt;
    }
    if (cuts_queue) {
        page.more_queued = queued - kShownOfLongQueue;
    }
    std::vector<Task> tasks = cuts_unread ? ledger.store().inbox({}, kShownOfManyUnread)
                                          : ledger.store().inbox(request.before, kPage);
    if (cuts_unread) {
        page.more_unread.emplace(ledger.store().inbox_size() - std::ssize(tasks));
    }
    const auto was_listed = [&](TaskId id) { return request.before && id >= *request.before; };
    std::erase_if(tasks, [&](const Task& task) { return was_listed(task.id); });

    const LiveTasks& live = ledger.board().live;
    std::set<TaskId> shown = ledger.board().index.under_way();
    int room = cuts_queue ? kShownOfLongQueue : queued;
    for (auto id = live.ids().rbegin(); id != live.ids().rend() && room > 0; ++id) {
        room -= shown.insert(*id).second ? 1 : 0;
    }
    std::erase_if(shown, was_listed);
    int taken = 0;
    for (auto id = shown.rbegin(); id != shown.rend() && taken < kPage; ++id, ++taken) {
        tasks.push_back(live.at(*id));
    }
    std::sort(tasks.begin(), tasks.end(), [](const Task& a, const Task& b) { return a.id > b.id; });
    tasks.resize(std::min<std::size_t>(tasks.size(), kPage));
    return tasks;
}

TaskPage task_list(Call& call, const TaskList& request) {
    const TaskFilter filter = filter_of(call, request);
    TaskPage page;
    auto cut = is_unfiltered(filter) ? short_list(call.ledger, request, page) : std::nullopt;
    const std::vector<Task> tasks = cut ? std::move(*cut) : call.ledger.store().list(filter);
    if (tasks.empty() && !filter.before && call.by_person()) {
        check_names(call, filter);
    }
    const auto agents_machine = call.agent_of();
    std::size_t bytes = 0;
    for (auto task = tasks.begin(); task != tasks.end() && bytes < kPageBytes; ++task) {
        TaskRow& row =
            page.tasks.emplace_back(task_view(call.ledger, *task, brief_if(request.brief)));
        bytes += row.prompt.size();
        if (agents_machine && task->machine != agents_machine) {
            row = for_other_machines(row);
        }
    }
    if (page.tasks.size() < tasks.size() || std::ssize(tasks) >= kPage) {
        page.before = page.tasks.back().id;
    }
    return page;
}

TaskOutput task_read(Call& call, const TaskRead& request) {
    const Task task = look_at(call, request.id, request.peek);
    return {task.id, task.state(), pane_of(call.ledger.store(), task.id, request.lines)};
}

std::vector<ResultRow> task_results(Call& call, const TaskResults& request) {
    const Task task = call.ledger.task(request.id);
    return fan_out_view(call.ledger, task.fan_out.value_or(FanOut{task.id, task.id}));
}

std::vector<QueueRow> queue(Call& call, const QueueList& request) {
    Ledger& ledger = call.ledger;
    const auto& flock = request.flock;
    const auto& machine = request.machine;
    const Flock* only_flock = flock ? &ledger.config().flock(*flock) : nullptr;
    const Machine* only_machine = machine ? &ledger.config().machine(*machine) : nullptr;

    std::vector<QueueRow> rows;
    int position = 0;
    std::vector<Routed> waiting = route(ledger.board(), ledger.now(), Extent::all);
    Router router(ledger.board());
    for (const auto& [id, task] : ledger.board().live.in_memory()) {
        if (std::holds_alternative<status::AwaitingTasks>(task.status)) {
            waiting.push_back({id, task.priority, router.decide(task, Router::Pass::max)});
        }
    }
    for (const Routed& routed : waiting) {
        const Task task = ledger.board().live.copy_of(routed.task);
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
                        .waits_for = awaited_in(task.status),
                        .task = task_view(ledger, task, brief_if(request.brief))});
    }
    return rows;
}

}  // namespace

TaskFilter filter_of(const Call& call, const TaskList& request) {
    TaskFilter filter;
    filter.states = request.states;
    filter.without_queued = filter.states == std::vector{State::blocked};
    filter.all = !filter.without_queued && (request.all || !filter.states.empty());
    filter.machine = request.machine;
    filter.job = request.job;
    filter.before = request.before;
    filter.limit = kPage;
    const auto& flock = request.flock;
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

void check_names(Call& call, const TaskFilter& filter) {
    for (const auto& flock : filter.flocks) {
        call.ledger.config().flock(flock);
    }
    if (filter.machine) {
        call.ledger.config().machine(*filter.machine);
    }
    // A job's file may be gone, so this one is no error.
    if (filter.job && *filter.job != kManualJob &&
        !call.jobs.catalog().entries().contains(*filter.job)) {
        call.warnings.push_back(fmt::format("there is no job \"{}\"", clip(*filter.job, 80)));
    }
}

TaskDescription task_describe(Call& call, const TaskDescribe& request) {
    Store& store = call.ledger.store();
    const Task task = look_at(call, request.id, request.peek);
    TaskDescription view{
        plan_view(call.ledger, task, plan_to_show(call.ledger, task), brief_if(request.brief))};
    for (const auto& summary : store.summaries(task.id)) {
        view.summaries.push_back(summary_view(summary));
    }
    for (const Round& round : store.rounds(task)) {
        view.rounds.push_back(round_view(round));
    }
    view.pane = pane_of(store, task.id, kDescribedLines);
    if (task.state() == State::queued && call.online) {
        view.why.emplace(reason_of(route_one(call.ledger.board(), task)));
    }
    return view;
}

Operations task_query_operations() {
    return {
        operation(task_list, Effect::reads, ForAgents::yes),
        operation(task_describe, Effect::reads, ForAgents::own_tasks),
        operation(task_read, Effect::reads, ForAgents::own_tasks),
        operation(queue, Effect::reads),
        operation(task_results, Effect::reads),
    };
}

}  // namespace pastor::api
