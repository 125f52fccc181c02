#include "head/state/ledger.hpp"

#include "core/base/json.hpp"
#include "core/jobs/event_types.hpp"
#include "head/state/planning.hpp"
#include "head/views/fleet.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

Ledger::Ledger(Store& store, Time now, StringMap head_folders) : store_(store), now_(now) {
    board_.head_folders = std::move(head_folders);
    board_.agents = agent_rules();
    board_.head_started = now;
    load();
}

void Ledger::load() {
    board_.live = store_.live_tasks();
    board_.index = TaskIndex(board_.head_started);
    for (const auto& [id, task] : board_.live) {
        board_.index.enter(task);
    }
    board_.leases = store_.leases();
    board_.trusted.clear();
    for (const auto& trust : store_.trust()) {
        board_.trusted.emplace(trust.machine, trust.repo);
    }
    for (auto& [name, state] : board_.machines) {
        state.cordon.reset();
    }
    for (const auto& [name, reason] : store_.cordons()) {
        board_.machines[name].cordon = reason;
    }
    board_.accounts.holds =
        parse_json(store_.meta("holds").value_or("{}")).get<std::map<std::string, Hold>>();
    load_spending();
    memory_changed_ = false;
}

void Ledger::load_spending() {
    Accounts& accounts = board_.accounts;
    accounts = {std::move(accounts.holds), local_date(now_), {}, {}};
    tomorrow_ = next_local_midnight(now_);
    for (const SpendingRow& sum :
         store_.spending({SpendingKey::flock, SpendingKey::provider}, accounts.today)) {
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
    if (memory_changed_) {
        load();  // The reload after a failed turn failed too.
    }
    catch_up_with_clock();
    try {
        store_.begin();
        work();
        store_.commit();
    } catch (...) {
        store_.roll_back();
        if (memory_changed_) {
            load();
        }
        throw;
    }
    memory_changed_ = false;
    return std::move(effects_);
}

std::optional<Task> Ledger::find_task(TaskId id) {
    const auto found = board_.live.find(id);
    return found != board_.live.end() ? found->second : store_.task(id);
}

Task Ledger::task(TaskId id) {
    if (auto found = find_task(id)) {
        return std::move(*found);
    }
    throw Error("task_not_found", "there is no task {}; see `pastor task list --all`",
                task_name(id));
}

void Ledger::save(Task task) {
    const std::optional<Task> before = find_task(task.id);
    const bool moved = !before || before->state != task.state || before->block != task.block;
    need_to_route_ = need_to_route_ || moved || before->round.placed != task.round.placed ||
                     before->priority != task.priority || (task.lease && !task.live());

    memory_changed_ = true;
    task.updated_at = now_;
    store_.save(task);
    if (task.summary && (!before || before->summary != task.summary)) {
        store_.save_summary(task.id, *task.summary);
    }
    if (before && board_.live.contains(task.id)) {
        board_.index.leave(*before);
    }
    if (task.live()) {
        board_.index.enter(board_.live.insert_or_assign(task.id, task).first->second);
    } else {
        board_.live.erase(task.id);
    }
    if (moved && task.state != State::starting) {
        record("task." + name_of(task.state), task,
               task.block ? Json{{"question", task.error}} : Json());
    }
    if (task.finished() && before && !before->finished()) {
        ++finishes[name_of(task.state)];
        on_finished(task);
    }
}

void Ledger::save(Lease lease) {
    memory_changed_ = need_to_route_ = effects_.leases_changed = true;
    store_.save(lease);
    board_.leases[lease.name] = std::move(lease);
}

void Ledger::drop_lease(const std::string& name) {
    memory_changed_ = need_to_route_ = effects_.leases_changed = true;
    store_.drop_lease(name);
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
    return board_.machines[name];
}

void Ledger::set_room(const std::string& name, const Room& room) {
    const auto before = std::exchange(board_.machines[name].room, room);
    const Machine* known = config().find_machine(name);
    for (const bool for_agent : {false, true}) {
        if (known != nullptr && (!before || lack_of_room(*known, *before, for_agent) !=
                                                lack_of_room(*known, room, for_agent))) {
            machine(name);
        }
    }
}

void Ledger::set_cordon(const std::string& machine_name, const std::optional<std::string>& reason) {
    memory_changed_ = true;
    machine(machine_name).cordon = reason;
    store_.set_cordon(machine_name, reason);
}

bool Ledger::set_trust(const std::string& machine, const std::string& repo, bool trusted) {
    memory_changed_ = need_to_route_ = true;
    if (trusted) {
        board_.trusted.emplace(machine, repo);
        return store_.add_trust({machine, repo, now_});
    }
    board_.trusted.erase({machine, repo});
    return store_.remove_trust(machine, repo);
}

void Ledger::set_hold(const std::string& account, const std::optional<Hold>& hold) {
    memory_changed_ = need_to_route_ = true;
    note_key_change();
    auto& holds = board_.accounts.holds;
    hold ? void(holds[account] = *hold) : void(holds.erase(account));
    store_.set_meta("holds", json_line(holds));
}

void Ledger::book(const Task& task, const Charge& charge) {
    memory_changed_ = true;
    store_.add_spending(board_.accounts.today, task, charge);
    board_.accounts.of_flock[task.flock] += charge.usage.dollars();
    board_.accounts.of_provider[charge.provider.value_or("")] += charge.usage.dollars();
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

void Ledger::record(const std::string& type, const Task& task, Json detail) {
    Json event{{"type", type},
               {"task", task_view(*this, task, Prompt::brief)},
               {"job", task.job},
               {"machine", nullptr}};
    if (!detail.is_null()) {
        event["detail"] = std::move(detail);
    }
    if (task.setup->model) {
        event["model"] = task.setup->model;
    }
    if (task.finished() && task.summary) {
        event["summary"] = summary_view(*task.summary);
    }
    add_event(task.id, std::move(event));
}

void Ledger::record_machine(const std::string& type, const std::string& machine) {
    if (const Machine* known = config().find_machine(machine)) {
        add_event({}, {{"type", type},
                       {"task", nullptr},
                       {"job", nullptr},
                       {"machine", machine_view(board_, *known, board_.index.load(machine))}});
    }
}

void Ledger::record_job(const std::string& type, const std::optional<std::string>& job,
                        Json detail) {
    add_event({}, {{"type", type},
                   {"task", nullptr},
                   {"job", job},
                   {"machine", nullptr},
                   {"detail", std::move(detail)}});
}

void Ledger::record_lease(const std::string& type, const Lease& lease,
                          const std::optional<std::string>& error) {
    const Json detail{
        {"pool", lease.pool}, {"machine", lease.name}, {"task", lease.task}, {"error", error}};
    add_event(lease.task, {{"type", type},
                           {"task", nullptr},
                           {"job", nullptr},
                           {"machine", nullptr},
                           {"detail", detail}});
}

void Ledger::add_audit(TaskId task, Time at, const std::string& record) {
    store_.add_audit(task, at, record);
    effects_.audited = true;
}

void Ledger::add_event(std::optional<TaskId> task, Json record) {
    if (const std::string type = text_at(record, "type"); !contains(event_types(), type)) {
        throw std::logic_error(type + " is missing from event_types()");
    }
    record["at"] = format_time(now_);
    std::string line = json_line(record);
    const std::int64_t seq = store_.add_event(task, line);
    record["seq"] = seq;
    // Spliced in, since printing the record again would be a tenth of the head's work on a task.
    effects_.events.push_back(std::move(line.insert(1, fmt::format("\"seq\":{},", seq))));
    on_event(record);
}

}  // namespace pastor
