#include "head/planning.hpp"

#include "profiles/adapter.hpp"

namespace pastor {

BuiltIns built_ins() { return {built_in_profiles(), agent_kinds()}; }

AgentRules agent_rules() {
    return {[](Setup& setup) {
                const Adapter& adapter = adapter_for(setup.kind);
                adapter.vet(setup);
                // Nobody asks a plain command for a summary, so none is required unless by name.
                if (const auto& from = setup.from["summary"];
                    !adapter.converses() && from != "task" && !from.starts_with("job ")) {
                    setup.summary = SummaryPolicy::off;
                }
            },
            [](const Setup& setup) {
                return adapter_for(setup.kind).converses() && !setup.containment.enclosed();
            }};
}

bool reads_fleet(const Config& config, const Task& task) {
    const Flock* flock = config.find_flock(task.flock);
    return flock != nullptr && flock->read_fleet;
}

Plan plan_for(const Board& board, const Task& task, Time now) {
    const Setup& setup = *task.setup;
    Plan plan;
    plan.launch = task.round.launch;
    plan.task = task.id;
    plan.round = task.round.number;
    plan.kind = setup.kind;
    plan.env = setup.env;
    plan.repo = task.request.repo;
    plan.containment = setup.containment;
    plan.branch = task.branch();
    plan.ref = task.request.ref;
    plan.mode = setup.mode;
    plan.lists = setup.lists;
    plan.timeout = setup.timeout;
    plan.summary = setup.summary;
    plan.read_fleet = reads_fleet(board.config, task);
    plan.oversight = setup.oversight;
    plan.guarded = setup.guarded();
    plan.pass_env = setup.pass_env;
    plan.head_folders = plan.guarded ? board.head_folders : StringMap{};
    plan.age = task.started_at ? seconds_between(*task.started_at, now) + Seconds(1) : Seconds(0);
    if (setup.mode == Mode::read_only) {
        // Or `git status` rewrites the index, and a fetch goes on to prune and repack.
        plan.env["GIT_OPTIONAL_LOCKS"] = "0";
        plan.env["GIT_CONFIG_PARAMETERS"] =
            "'maintenance.auto=false' 'fetch.prune=false' 'remote.origin.prune=false'";
    }
    plan.about = {{"job", task.job},
                  {"flock", task.flock},
                  {"machine", task.machine.value_or("")},
                  {"agent", setup.agent},
                  {"isolation", name_of(setup.containment.level)},
                  {"profile", setup.profile.value_or("")}};
    adapter_for(setup.kind).plan(setup, task.conversation, plan);
    return plan;
}

}  // namespace pastor
