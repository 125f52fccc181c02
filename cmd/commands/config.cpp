#include "core/api/config.hpp"

#include "cmd/cli/editing.hpp"
#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/fleet_output.hpp"
#include "core/config/problem.hpp"

namespace pastor::cli {
namespace {

/// By the head's program, so that what is checked is what a head would load.
void check_config_files(const Invocation& call) {
    const Json answer = ask_head_program("check");
    throw_if_error(answer);
    const Received<api::ConfigReport> report(answer);
    if (call.json()) {
        print_json(report);
    } else {
        print_problems(report.problems);
    }
    if (!report.ok) {
        throw Error("config_error", "the config in {} has errors", report.folder);
    }
    if (!call.json()) {
        print(fmt::format("the config in {} is valid\n", report.folder));
    }
}

void print_schema(const Invocation& call) {
    const Json schemas = ask_head_program("schemas");
    const std::string name = replace_all(call.value("KIND").value(), ".toml", "");
    if (!schemas.contains(name)) {
        throw UsageError("the file is pastor, flock, job, connector or client");
    }
    print_json(schemas[name]);
}

}  // namespace

Command config_command() {
    return {"config",
            "Check and edit the config files",
            "pastor config check",
            {},
            {},
            {{"check",
              "Report every problem with its file, line and fix; exit 1 if one is an error",
              "pastor config check",
              {kJson},
              on_heads_computer(check_config_files)},
             {"edit",
              "Edit pastor.toml in $EDITOR; only a valid file is saved",
              "pastor config edit",
              {},
              [](const Invocation& call) { edit_config_file(call, "pastor.toml"); }},
             {"schema",
              "Print a config file's JSON Schema, for an editor",
              "pastor config schema flock > flock.schema.json",
              {{"KIND", "pastor, flock, job, connector or client"}},
              print_schema}}};
}

}  // namespace pastor::cli
