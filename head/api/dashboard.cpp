#include "core/api/dashboard.hpp"

#include "agents/adapter.hpp"
#include "head/api/jobs.hpp"
#include "head/api/needs.hpp"
#include "head/api/operation.hpp"
#include "head/views/fleet.hpp"
#include "head/views/outcome.hpp"

namespace pastor::api {
namespace {

// However many tasks there are, the dashboard's answer stays this small.
constexpr int kMostTasks = 60;
constexpr int kMostOutcomes = 25;
constexpr int kMostNeedsOfAKind = 100;
constexpr std::size_t kMostLive = 200;

TimelineRow timeline_row(const Task& task) {
    return {.id = task.id,
            .title = task.title,
            .state = task.state(),
            .machine = task.machine,
            .holds_slot = task.holds_slot(),
            .created_at = format_time(task.created_at),
            .started_at = time_view(task.started_at),
            .finished_at = time_view(task.finished_at())};
}

/// Newest first: the latest tasks, and older ones that are still under way.
std::vector<TimelineRow> timeline_of(Ledger& ledger) {
    std::vector<TimelineRow> rows;
    TaskId oldest = 0;
    for (const Task& task : ledger.store().list({.all = true, .limit = kMostTasks})) {
        rows.push_back(timeline_row(task));
        oldest = task.id;
    }
    const auto& under_way = ledger.board().index.under_way();
    for (auto id = std::make_reverse_iterator(under_way.lower_bound(oldest));
         id != under_way.rend() && rows.size() < kMostLive; ++id) {
        rows.push_back(timeline_row(ledger.board().live.at(*id)));
    }
    return rows;
}

LongAnswer<DashboardChanges> dashboard_changes(Call& call, const DashboardChanges& request) {
    call.timeout = request.timeout;
    return [&ledger = call.ledger,
            told = std::int64_t{-1}](bool expired) mutable -> Next<DashboardChanges> {
        if (expired) {
            return Nothing{};
        }
        if (std::exchange(told, ledger.revision()) == ledger.revision()) {
            return std::nullopt;
        }
        return Revision{told};
    };
}

Dashboard dashboard(Call& call, const DashboardRead& /*request*/) {
    Ledger& ledger = call.ledger;
    std::vector<OutcomeRow> outcomes;
    for (const Task& task : ledger.store().inbox({}, kMostOutcomes)) {
        outcomes.push_back(outcome_view(ledger, task));
    }
    return {.now = format_time(ledger.now()),
            .counts = state_counts(ledger.board()),
            .tasks = timeline_of(ledger),
            .task_total = ledger.store().task_count(),
            .sandboxes = sandboxes_view(ledger),
            .inbox = {.total = ledger.store().inbox_size(), .outcomes = outcomes},
            .today = ledger.board().accounts.today,
            .needs = present_needs(call, kMostNeedsOfAKind),
            .approvals = approvals_view(ledger.board()),
            .machines = machines_view(ledger.board(), {}),
            .jobs = job_list(call),
            .outbox = outbox_list(call)};
}

KnownNames::Reply known_names(Call& call, const KnownNames& /*request*/) {
    const Config& config = call.ledger.config();
    std::set<std::string> agents;
    for (const Strings& some : {agent_kinds(), keys_of(config.agents)}) {
        agents.insert(some.begin(), some.end());
    }
    Strings tasks;
    for (const Task& task : call.ledger.store().list({.all = true, .limit = kMostTasks})) {
        tasks.push_back(fmt::format("{}\t{}: {}", task_name(task.id), name_of(task.state()),
                                    printable_line(clip(task.title, 50))));
    }
    const LiveTasks& live = call.ledger.board().live;
    for (const TaskId id : live.ids_between(1, call.ledger.store().last_task_id() - kMostTasks)) {
        if (tasks.size() < kMostLive) {
            tasks.push_back(fmt::format("{}\t{}", task_name(id), name_of(live.at(id).state())));
        }
    }
    return {{"task", tasks},
            {"machine", names_of(config.machines)},
            {"flock", names_of(config.flocks)},
            {"profile", keys_of(config.profiles)},
            {"model", keys_of(config.models)},
            {"agent", Strings(agents.begin(), agents.end())},
            {"secret", keys_of(config.providers)},
            {"account", keys_of(call.ledger.board().accounts.holds)},
            {"notify", keys_of(config.notifiers)},
            {"job", keys_of(call.jobs.catalog().entries())},
            {"connector", keys_of(call.jobs.catalog().connectors())}};
}

}  // namespace

Operations dashboard_operations() {
    return {
        operation(dashboard, Effect::reads),
        operation(dashboard_changes, Effect::reads),
        operation(known_names, Effect::reads),
    };
}

}  // namespace pastor::api
