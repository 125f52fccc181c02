#include "core/api/pool.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {
namespace {

void list_pools(const Invocation& call) {
    const auto found = call.head.call(api::PoolList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(found);
    }
    if (found.pools.empty() && found.machines.empty()) {
        return notify("there is no [[pool]] in flock.toml");
    }
    Table pools{"POOL", "DRIVER", "MACHINES", "MAX", "WARM", "ERROR"};
    for (const api::PoolRow& row : found.pools) {
        pools.add({row.name, row.driver, row.machines, row.max, row.warm, row.error});
    }
    pools.print();
    if (found.machines.empty()) {
        return;
    }
    print("\n");
    Table machines{"MACHINE", "POOL", "STATE", "TASK", "AGE", "ERROR"};
    for (const api::LeaseRow& row : found.machines) {
        machines.add({row.name, row.pool, row.state, row.task ? task_name(*row.task) : "",
                      format_age(row.age_secs), row.error});
    }
    machines.print();
}

void destroy_machine(const Invocation& call) {
    const bool forget = call.has("--forget");
    const auto machine = call.head.call(api::PoolDestroy{call.value("MACHINE").value(), forget});
    if (call.json()) {
        return print_json(machine);
    }
    print(fmt::format("{} {}\n", forget ? "forgot" : "destroying", machine.name));
}

}  // namespace

Command pool_command() {
    return {"pool",
            "The machines that are made for one task and destroyed afterwards",
            "pastor pool list",
            {},
            {},
            {{"list",
              "List the pools, and each machine that exists",
              "pastor pool list",
              {kJson},
              list_pools},
             {"destroy",
              "Destroy a pool's machine now; a task that it has fails",
              "pastor pool destroy pastor-1f0c4e7a9b2d6385-4be19a70",
              {{"MACHINE", "Its name in `pastor pool list`"},
               {"--forget", "Stop trying, for one that you have removed yourself"},
               kJson},
              destroy_machine}}};
}

}  // namespace pastor::cli
