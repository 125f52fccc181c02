#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {
namespace {

void list(const Invocation& call) {
    const Json found = call.head.call({{"op", "pool.list"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(found);
    }
    if (found["pools"].empty() && found["machines"].empty()) {
        return notify("there is no [[pool]] in flock.toml");
    }
    print_table({{"POOL", "name"},
                 {"DRIVER", "driver"},
                 {"MACHINES", "machines"},
                 {"MAX", "max"},
                 {"WARM", "warm"},
                 {"ERROR", "error"}},
                found["pools"]);
    if (found["machines"].empty()) {
        return;
    }
    print("\n");
    const auto task = [](const Json& row) {
        return row["task"].is_null() ? "" : task_name(row["task"].get<TaskId>());
    };
    print_table({{"MACHINE", "name"},
                 {"POOL", "pool"},
                 {"STATE", "state"},
                 {"TASK", task},
                 {"AGE", [](const Json& row) { return age_of(row, "age_secs"); }},
                 {"ERROR", "error"}},
                found["machines"]);
}

void destroy(const Invocation& call) {
    const bool forget = call.has("--forget");
    const Json machine = call.head.call(
        {{"op", "pool.destroy"}, {"name", call.value("MACHINE")}, {"forget", forget}},
        IfDown::start_head);
    call.json()
        ? print_json(machine)
        : print(fmt::format("{} {}\n", forget ? "forgot" : "destroying", text_of(machine, "name")));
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
              list},
             {"destroy",
              "Destroy a pool's machine now; a task that it has fails",
              "pastor pool destroy pastor-1f0c4e7a9b2d6385-4be19a70",
              {{"MACHINE", "Its name in `pastor pool list`"},
               {"--forget", "Stop trying, for one that you have removed yourself"},
               kJson},
              destroy}}};
}

}  // namespace pastor::cli
