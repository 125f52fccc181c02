#include "head/state/ledger.hpp"

#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/lifecycle.hpp"
#include "head/state/planning.hpp"

namespace pastor {

Ledger::Ledger(Store& store, Time now, StringMap head_folders, std::size_t most_in_memory)
    : store_(store), most_in_memory_(most_in_memory), now_(now) {
    board_.head_folders = std::move(head_folders);
    board_.agents = agent_rules();
    board_.head_started = now;
    load_live_tasks();
    for (const auto& [parent, dependents] : board_.index.dependents()) {
        revisit_dependents(parent);
    }
    board_.leases = store_.leases();
    for (const auto& trust : store_.trust()) {
        board_.trusted.emplace(trust.machine, trust.repo);
    }
    for (const auto& [name, reason] : store_.cordons()) {
        board_.machines[name].cordon = reason;
    }
    board_.accounts.holds =
        parse_json(store_.meta("holds").value_or("{}")).get<std::map<std::string, Hold>>();
    load_spending();
}

void Ledger::load_spending() {
    Accounts& accounts = board_.accounts;
    const std::string today = local_date(now_);
    const auto sums = store_.spending({SpendingKey::flock, SpendingKey::provider}, today);
    accounts = {std::move(accounts.holds), today, {}, {}};
    tomorrow_ = next_local_midnight(now_);
    for (const SpendingRow& sum : sums) {
        accounts.of_flock[sum.keys[0]] += sum.usage.dollars();
        accounts.of_provider[sum.keys[1]] += sum.usage.dollars();
    }
    need_to_route_ = true;
}

void Ledger::catch_up_with_clock() {
    if (route_at_ && now_ >= *route_at_) {
        route_at_.reset();
        need_to_route_ = true;
    }
    if (now_ >= tomorrow_) {
        touch();
        load_spending();
    }
    if (std::erase_if(board_.accounts.holds,
                      [&](const auto& entry) { return entry.second.until <= now_; }) > 0) {
        need_to_route_ = true;
    }
}

Effects Ledger::transaction(Time now, const std::function<void()>& work) {
    now_ = now;
    effects_ = {};

    catch_up_with_clock();
    undo_.begin();
    undo_.remember(need_to_route_);
    try {
        store_.begin();
        work();
        store_.commit();
    } catch (...) {
        store_.roll_back();
        undo_.roll_back();
        throw;
    }
    undo_.commit();
    board_.live.trim();
    return std::move(effects_);
}

std::optional<Task> Ledger::find_task(TaskId id) {
    const Task* live = board_.live.find(id);
    return live != nullptr ? *live : store_.task(id);
}

Task Ledger::task(TaskId id) {
    if (auto found = find_task(id)) {
        return std::move(*found);
    }
    throw Error("task_not_found", "there is no task {}; see `pastor task list --all`",
                task_name(id));
}

TaskId Ledger::add(Task draft) {
    draft.id = store_.last_task_id() + 1;
    draft.last_round = 1;
    draft.created_at = now_;
    store_.set_last_task_id(draft.id);
    need_to_route_ = true;
    return advance(std::move(draft), input::QueueRound{RoundCause::prompt}).id;
}

Task Ledger::apply(TaskId id, const TaskInput& input) { return advance(task(id), input); }

Task Ledger::advance(Task task, const TaskInput& input) {
    const auto as_routed = [&] {
        return std::tuple{task.state(), task.block(), task.placed(), task.priority,
                          task.awaits_machine()};
    };
    const auto as_parent = [&] {
        const Workspace none;
        const Workspace& workspace = task.workspace ? *task.workspace : none;
        return std::tuple{task.finished() ? std::optional(task.state()) : std::nullopt,
                          task.live(),
                          task.has_passed(),
                          task.finished() ? workspace.state : none.state,
                          workspace.has_bundle,
                          workspace.wants_bundle,
                          workspace.no_bundle.has_value(),
                          task.finished() && workspace.error};
    };
    const auto as_news = [&] {
        return std::tuple{as_parent(), task.block() == Block::question,
                          task.workspace && task.workspace->pending};
    };
    const auto news_before = as_news();
    const auto routed_before = as_routed();
    const auto parent_before = as_parent();
    const bool was_waiting = !awaited_in(task.status).empty();
    const std::optional<Summary> summary_before = task.summary;
    const bool was_finished = task.finished();

    const StepEffects effects = step(task, input, now_);
    // Before the store has the change, since the task may have to be read from there.
    remove_live(task.id);
    if (effects.only_progress) {
        store_.save_progress(task);
    } else {
        store_.save(task, effects.unread);
    }
    for (const Round& round : effects.rounds) {
        store_.save_round(task.id, round);
    }
    if (effects.prompt) {
        const std::string own = store_.prompt(task.id, task.round.number);
        store_.set_prompt(task.id, task.round.number,
                          *effects.prompt + (own.empty() ? "" : "\n" + own));
    }
    if (task.summary && task.summary != summary_before) {
        store_.save_summary(task.id, *task.summary);
    }
    if (task.live()) {
        add_live(task);
    }
    if (as_routed() != routed_before || (task.lease && !task.live())) {
        need_to_route_ = true;
    }

    if (as_parent() != parent_before) {
        revisit_dependents(task.id);
    }
    if (as_news() != news_before) {
        with_news_.insert(task.id);
    }
    if (!awaited_in(task.status).empty() &&
        (!was_waiting || std::holds_alternative<input::FollowRetry>(input.value))) {
        to_revisit_.insert(task.id);
    }
    for (const Order& order : effects.orders) {
        send(task.host(), frame::Tell{task.round.launch, order});
    }
    for (const EventType event : effects.events) {
        record_step(event, task);
    }
    if (task.finished() && !was_finished) {
        undo_.remember(finishes_, task.state());
        ++finishes_[task.state()];
        on_finished(task);
    }
    return task;
}

/// Nothing undoes this, since to look at a task once too often does no harm.
void Ledger::revisit_dependents(TaskId id) {
    if (const auto found = board_.index.dependents().find(id);
        found != board_.index.dependents().end()) {
        to_revisit_.insert(found->second.begin(), found->second.end());
    }
}

std::set<TaskId> Ledger::take(std::set<TaskId>& ids) {
    if (!ids.empty()) {
        undo_.add([&ids, taken = ids] { ids.insert(taken.begin(), taken.end()); });
    }
    return std::exchange(ids, {});
}

std::set<TaskId> Ledger::take_tasks_to_revisit() { return take(to_revisit_); }

std::set<TaskId> Ledger::take_tasks_with_news() { return take(with_news_); }

void Ledger::save(const Thread& thread) {
    effects_.threads_changed = true;
    thread_store_.save(thread);
}

std::weak_ptr<LiveDiff>& Ledger::live_diff(TaskId id) {
    std::erase_if(live_diffs_, [](const auto& entry) { return entry.second.expired(); });
    return live_diffs_[id];
}

std::shared_ptr<LiveDiff> Ledger::unfinished_diff(TaskId id) {
    auto diff = live_diff(id).lock();
    if (!diff || diff->is_whole) {
        return nullptr;
    }
    undo_.add([diff, size = diff->text.size()] {
        *diff = {diff->changed, diff->text.substr(0, size), {}};
    });
    return diff;
}

void Ledger::save(Lease lease) {
    need_to_route_ = effects_.leases_changed = true;
    store_.save(lease);
    undo_.remember(board_.leases, lease.name);
    board_.leases[lease.name] = std::move(lease);
}

void Ledger::drop_lease(const std::string& name) {
    need_to_route_ = effects_.leases_changed = true;
    store_.drop_lease(name);
    undo_.remember(board_.machines, name);
    undo_.remember(board_.leases, name);
    board_.machines.erase(name);
    board_.leases.erase(name);
}

void Ledger::set_config(Config config) {
    touch();
    board_.config = std::move(config);
    need_to_route_ = true;
}

MachineState& Ledger::machine(const std::string& name) {
    touch();
    need_to_route_ = true;
    undo_.remember(board_.machines, name);
    return board_.machines[name];
}

void Ledger::set_room(const std::string& name, const Room& room) {
    undo_.remember(board_.machines, name);
    const auto before = std::exchange(board_.machines[name].room, room);
    const Machine* known = config().find_machine(name);
    for (const bool for_agent : {false, true}) {
        if (known != nullptr && (!before || lack_of_room(*known, *before, for_agent) !=
                                                lack_of_room(*known, room, for_agent))) {
            machine(name);
        }
    }
}

void Ledger::set_gauge(TaskId id, const std::optional<Gauge>& gauge) {
    touch();
    undo_.remember(gauges_, id);
    if (gauge) {
        gauges_[id] = *gauge;
    } else {
        gauges_.erase(id);
    }
}

std::int64_t Ledger::finishes(State state) const {
    return finishes_.contains(state) ? finishes_.at(state) : 0;
}

void Ledger::set_cordon(const std::string& machine_name, const std::optional<std::string>& reason) {
    machine(machine_name).cordon = reason;
    store_.set_cordon(machine_name, reason);
}

bool Ledger::set_trust(const std::string& machine, const std::string& repo, bool trusted) {
    need_to_route_ = true;
    undo_.remember(board_.trusted);
    if (trusted) {
        board_.trusted.emplace(machine, repo);
        return store_.add_trust({machine, repo, now_});
    }
    board_.trusted.erase({machine, repo});
    return store_.remove_trust(machine, repo);
}

void Ledger::set_hold(const std::string& account, const std::optional<Hold>& hold) {
    need_to_route_ = true;
    note_key_change();
    auto& holds = board_.accounts.holds;
    undo_.remember(holds, account);
    if (hold) {
        holds[account] = *hold;
    } else {
        holds.erase(account);
    }
    store_.set_meta("holds", json_line(holds));
}

void Ledger::book(const Task& task, const Charge& charge) {
    Accounts& accounts = board_.accounts;
    const std::string provider = charge.provider.value_or("");
    store_.add_spending(accounts.today, task, charge);
    undo_.remember(accounts.of_flock, task.flock);
    undo_.remember(accounts.of_provider, provider);
    accounts.of_flock[task.flock] += charge.usage.dollars();
    accounts.of_provider[provider] += charge.usage.dollars();
}

void Ledger::route_again_at(Time time) {
    undo_.remember(route_at_);
    route_at_ = std::min(time, route_at_.value_or(time));
}

std::optional<Time> Ledger::next_release() const {
    auto next = board_.accounts.of_flock.empty()
                    ? route_at_
                    : std::min(tomorrow_, route_at_.value_or(tomorrow_));
    for (const auto& [account, hold] : board_.accounts.holds) {
        next = std::min(hold.until, next.value_or(hold.until));
    }
    return next;
}

void Ledger::send(const std::string& machine, HeadFrame frame) {
    if (board_.state_of(machine).channel == Channel::connected) {
        effects_.frames.push_back({machine, std::move(frame)});
    }
}

void Ledger::add_audit(TaskId task, Time at, const std::string& record) {
    store_.add_audit(task, at, record);
    effects_.audited = true;
}

}  // namespace pastor
