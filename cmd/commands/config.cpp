#include "cmd/cli/editing.hpp"
#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/config/problem.hpp"

namespace pastor::cli {
namespace {

/// By the head's program, so that what is checked is what a head would load.
void check(const Invocation& call) {
    const Json report = ask_head_program("check");
    throw_if_error(report);
    call.json() ? print_json(report) : print_problems(report);
    if (member(report, "ok") != true) {
        throw Error("config_error", "the config in {} has errors", text_of(report, "folder"));
    }
    if (!call.json()) {
        print(fmt::format("the config in {} is valid\n", text_of(report, "folder")));
    }
}

void schema(const Invocation& call) {
    const Json schemas = ask_head_program("schemas");
    const std::string name = replace_all(call.value("KIND").value(), ".toml", "");
    schemas.contains(name)
        ? print_json(schemas[name])
        : throw UsageError("the file is pastor, flock, job, connector or client");
}

}  // namespace

void print_problems(const Json& report) {
    for (const Json& problem : member(report, "problems")) {
        print(printable_line(to_string(problem.get<Problem>())) + "\n");
    }
}

Command config_command() {
    return {"config",
            "Check and edit the config files",
            "pastor config check",
            {},
            {},
            {{"check",
              "Report every problem with its file, line and mend; exit 1 if one is an error",
              "pastor config check",
              {kJson},
              on_heads_computer(check)},
             {"edit",
              "Edit pastor.toml in $EDITOR; only a valid file is saved",
              "pastor config edit",
              {},
              [](const Invocation& call) { edit_config_file(call, "pastor.toml"); }},
             {"schema",
              "Print a config file's JSON Schema, for an editor",
              "pastor config schema flock > flock.schema.json",
              {{"KIND", "pastor, flock, job, connector or client"}},
              schema}}};
}

}  // namespace pastor::cli
