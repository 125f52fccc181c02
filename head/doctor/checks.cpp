#include "head/doctor/checks.hpp"

#include "agents/adapter.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

using Result = Check::Result;

constexpr Seconds kMostClockLead{60};
constexpr std::size_t kMostDoctorChecks = 200;
constexpr std::size_t kMostDetailChars = 1000;

class Examination {
public:
    Examination(const Board& board, const Machine& machine) : board_(board), machine_(machine) {}

    /// Throws if the config refuses such a task there.
    void add_task(const Flock& flock, const Request& request, bool needed) {
        Task task;
        task.flock = flock.name;
        task.request = Shared(request);
        const Setup setup = *setup_on(board_, task, machine_);
        if (adapter_for(setup.kind).converses()) {
            add(setup.agent, setup, needed);
        }
        needs_guard_ = needs_guard_ || (needed && setup.guarded());
        if (needed && setup.containment.enclosed()) {
            Setup trial = script();
            trial.containment = setup.containment;
            trial.containment.no_touch.clear();  // They may lie in a repo, which a trial lacks.
            const bool is_usual =
                !setup.containment.sandbox.image && setup.containment.sandbox.read_only.empty();
            add(name_of(trial.containment.level) + (is_usual ? "" : " of " + flock.name), trial,
                true);
        }
    }

    frame::Examine finish() {
        Setup guarded = script();
        guarded.mode = Mode::workspace;
        guarded.lists.allow = {{"Bash", ""}};
        guarded.oversight.guard_required = true;
        add("guard", guarded, needs_guard_);
        Setup sandboxed = script();
        sandboxed.containment.level = Isolation::sandbox;
        add("sandbox", sandboxed, false);
        return order_;
    }

private:
    static Setup script() {
        Setup setup;
        setup.agent = setup.kind = "shell";
        setup.timeout = Seconds(30);
        return setup;
    }

    void add(const std::string& name, const Setup& setup, bool needed) {
        auto& subjects = order_.subjects;
        if (std::none_of(subjects.begin(), subjects.end(),
                         [&](const auto& known) { return known.name == name; })) {
            Task task;
            task.id = std::ssize(subjects) + 1;
            task.round.launch = new_launch_id(task.id, task.round.number = 1);
            task.setup = Shared(setup);
            subjects.push_back({name, plan_for(board_, task, {}), needed});
        }
    }

    const Board& board_;
    const Machine& machine_;
    frame::Examine order_{random_hex(16), {}};
    bool needs_guard_ = false;
};

Check check_room(const char* what, std::int64_t free, const std::optional<std::string>& lack) {
    const std::string detail = format_size(free) + " free";
    return lack ? Check{what, Result::problem, fmt::format("{}: {}, so tasks wait", detail, *lack),
                        fmt::format("make room, or lower min_{} on the machine or in [defaults]",
                                    what)}
                : Check{what, Result::ok, detail};
}

}  // namespace

frame::Examine examination_of(const Board& board, const JobCatalog& catalog, const Machine& machine,
                              std::vector<Check>& checks) {
    const auto flocks = board.config.flocks_of(machine.name);
    Examination examination(board, machine);
    const auto add_needed = [&](const std::string& user, const Flock& flock,
                                const Request& request) {
        try {
            examination.add_task(flock, request, true);
        } catch (const Error& refusal) {
            checks.push_back(Check::from_failure(user, Result::problem, refusal.what()));
        }
    };
    for (const Flock* flock : flocks) {
        add_needed("flock " + flock->name, *flock, {});
    }
    for (const auto& [name, entry] : catalog.entries()) {
        if (entry.job && entry.job->enabled &&
            entry.job->request.machine.value_or(machine.name) == machine.name) {
            if (const Flock& flock = choose_flock(board.config, entry.job->request);
                contains(flocks, &flock)) {
                add_needed("job " + name, flock, entry.job->request);
            }
        }
    }
    for (const Strings& agents : {keys_of(board.config.agents), agent_kinds()}) {
        for (const auto& agent : agents) {
            try {
                Request request;
                request.layer.agent = agent;
                examination.add_task(*flocks.at(0), request, false);
            } catch (const Error&) {
                // One that may not run here need not be here.
            }
        }
    }
    return examination.finish();
}

Check check_link(const MachineState& state) {
    return state.channel == Channel::connected
               ? Check{"link", Result::ok, state.carrier}
               : Check::from_failure(
                     "link", Result::problem, state.error.value_or("it has not answered yet"),
                     "see that it is on, and that its address in flock.toml is right");
}

std::vector<Check> checks_of_pool(const Board& board, const Machine& pool) {
    std::vector<Check> checks;
    if (const auto* driver = std::get_if<driver::Command>(&pool.pool.value().driver)) {
        for (const auto& program :
             std::set{driver->create.at(0), driver->connect.at(0), driver->destroy.at(0)}) {
            if (!find_program(program, variable("PATH"))) {
                checks.push_back(
                    {"pool", Result::problem, "the head cannot run " + program,
                     "install it or make it executable, or fix its path in flock.toml"});
            }
        }
    }
    if (const auto& error = board.state_of(pool.name).error) {
        checks.push_back({"pool", Result::problem, *error, "see `pastor pool list`"});
    }
    for (const auto& [name, lease] : board.leases) {
        if (lease.pool == pool.name && lease.error) {
            checks.push_back(
                {name, Result::problem, *lease.error,
                 fmt::format("remove it by hand, and run `pastor pool destroy {} --forget`",
                             name)});
        }
    }
    if (checks.empty()) {
        checks.push_back({"pool", Result::not_checked,
                          "its machines exist only for tasks; `pastor sandbox check` tries one"});
    }
    return checks;
}

std::vector<Check> checks_in(const frame::Examined& examined) {
    std::vector<Check> checks;
    for (const Check& found : examined.checks) {
        if (checks.size() < kMostDoctorChecks) {
            checks.push_back({clip(found.subject, 80), found.result,
                              clip(found.detail, kMostDetailChars),
                              clip(found.fix, kMostDetailChars)});
        }
    }
    return checks;
}

std::vector<Check> findings_of(const Machine& machine, const MachineState& state) {
    const frame::Examined& examined = state.examined.value();
    std::vector<Check> checks = checks_in(examined);
    checks.insert(checks.begin(), check_link(state));
    const auto [disk, memory] = examined.room;
    constexpr auto kPlenty = std::numeric_limits<std::int64_t>::max();
    checks.push_back(check_room("disk", disk, lack_of_room(machine, {disk, kPlenty}, true)));
    checks.push_back(check_room("memory", memory, lack_of_room(machine, {kPlenty, memory}, true)));
    const Seconds gap = std::chrono::abs(state.clock_lead);
    checks.push_back(
        gap <= kMostClockLead
            ? Check{"clock", Result::ok, "it agrees with the head's"}
            : Check{"clock", Result::warning,
                    fmt::format("it is {} {} the head's, which upsets logins and deadlines",
                                format_age(gap), gap == state.clock_lead ? "ahead of" : "behind"),
                    "run `timedatectl set-ntp true` on both"});
    return checks;
}

}  // namespace pastor
