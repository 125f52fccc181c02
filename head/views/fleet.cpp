#include "head/views/fleet.hpp"

#include "head/views/tasks.hpp"

namespace pastor {

Channel shown_channel(const Machine& machine, const MachineState& state) {
    return machine.pool && state.error ? Channel::lost : state.channel;
}

api::MachineRow machine_view(const Board& board, const Machine& machine, const Load& load) {
    const MachineState& state = board.state_of(machine.name);
    const auto flocks = board.config.flocks_of(machine.name);
    Strings flock_names;
    for (const Flock* flock : flocks) {
        flock_names.push_back(flock->name);
    }
    const Address& address = machine.address;
    auto profile = machine.layer.profile ? machine.layer.profile : flocks.at(0)->layer.profile;
    return {.name = machine.name,
            .host = address.command.empty() ? address.endpoint() : address.command[0],
            .endpoint = address.endpoint(),
            .channel = shown_channel(machine, state),
            .transport =
                state.channel == Channel::connected ? std::optional(state.carrier) : std::nullopt,
            .cordon = state.cordon,
            .flock = flock_names.at(0),
            .flocks = flock_names,
            .live = load.total(),
            .max_agents = machine.max_agents,
            .job_slots = machine.job_slots,
            .burst = machine.burst,
            .tags = machine.tags,
            .profile = profile ? profile : board.config.defaults.profile,
            .orphans = state.orphans.size(),
            .free = state.room,
            .error = state.error,
            .description = machine.description};
}

std::vector<api::MachineRow> machines_view(const Board& board,
                                           const std::optional<std::string>& flock) {
    std::vector<api::MachineRow> rows;
    for (const auto& machine : board.config.machines) {
        if (!flock || board.config.flock(*flock).members.contains(machine.name)) {
            rows.push_back(machine_view(board, machine, board.index.load(machine.name)));
        }
    }
    return rows;
}

std::map<std::string, int> state_counts(const Board& board) {
    std::map<std::string, int> counts;
    for (const auto& [state, count] : board.index.counts()) {
        counts[name_of(state)] = count;
    }
    return counts;
}

api::FlockRow flock_view(const Board& board, const Flock& flock) {
    Strings machines;
    std::vector<api::MemberRow> members;
    int agents = 0;
    for (const auto& machine : board.config.machines) {
        if (const auto found = flock.members.find(machine.name); found != flock.members.end()) {
            const Cap cap = found->second.value_or(Cap{machine.max_agents, machine.max_agents});
            const int live = board.index.load(machine.name).of_flock(flock.name);
            machines.push_back(machine.name);
            members.push_back(
                {.name = machine.name, .share = cap.share, .max = cap.max, .live = live});
            agents += live;
        }
    }
    std::size_t queued = 0;
    for (const auto& [key, lane] : board.index.lanes()) {
        queued += lane.likeness.flock == flock.name ? lane.waiters.size() : 0;
    }
    return {.name = flock.name,
            .is_default = flock.is_default,
            .read_fleet = flock.read_fleet,
            .machines = machines,
            .members = members,
            .agents = agents,
            .queued = queued,
            .description = flock.description,
            .agent = flock.layer.agent,
            .profile = flock.layer.profile,
            .model = flock.layer.model,
            .allow = flock.layer.allow,
            .deny = flock.layer.deny,
            .ask = flock.layer.ask,
            .approvals = flock.layer.approvals,
            .guard = flock.layer.guard,
            .pass_env = flock.layer.pass_env,
            .isolation = flock.layer.isolation,
            .no_touch = flock.layer.no_touch,
            .allowed_agents = flock.layer.allowed_agents,
            .budget = flock.layer.limits.budget,
            .daily_budget = flock.daily_budget};
}

api::ProfileRow profile_view(const std::string& name, const Profile& profile) {
    Lists lists;
    lists.add(profile.allow, profile.deny, profile.ask);
    return {.name = name,
            .source = profile.built_in ? "built-in" : "pastor.toml",
            .description = profile.description,
            .extends = profile.extends,
            .chain = profile.chain,
            .mode = profile.mode,
            .allow = patterns_of(lists.allow),
            .deny = patterns_of(lists.deny),
            .ask = patterns_of(lists.ask),
            .rules = lists};
}

std::vector<api::AccountRow> accounts_view(const Board& board) {
    const auto& spent = board.accounts.of_provider;
    std::map<std::string, api::AccountRow> by_name;
    for (const auto& [name, provider] : board.config.providers) {
        const char* stored = provider.key_command.empty() ? "keyring" : "key_command";
        by_name[name] = {.api = name_of(provider.api),
                         .base_url = provider.base_url,
                         .key = provider.key_env ? "key_env" : stored,
                         .today_usd = spent.contains(name) ? spent.at(name) : 0.0,
                         .daily_budget = provider.daily_budget};
    }
    for (const auto& [name, hold] : board.accounts.holds) {
        api::AccountRow& row = by_name[name];
        row.held_for = name_of(hold.cause);
        row.until = format_time(hold.until);
        row.why = hold.why;
    }
    std::vector<api::AccountRow> rows;
    for (auto& [name, row] : by_name) {
        row.name = name;
        rows.push_back(std::move(row));
    }
    return rows;
}

std::vector<api::OpenApproval> approvals_view(const Task& task) {
    std::vector<api::OpenApproval> rows;
    for (const Approval& approval : task.approvals()) {
        if (approval.awaits_person() && !task.finished()) {
            rows.push_back(
                {approval_view(approval.asked), task.id, task.machine, task.job, task.title});
        }
    }
    return rows;
}

std::vector<api::OpenApproval> approvals_view(const Board& board) {
    std::vector<api::OpenApproval> rows;
    for (const TaskId id : board.index.under_way()) {
        const auto some = approvals_view(board.live.at(id));
        rows.insert(rows.end(), some.begin(), some.end());
    }
    return rows;
}

}  // namespace pastor
