#include <unistd.h>

#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/config/problem.hpp"

namespace pastor::cli {
namespace {

/// By the head's program, so that what is checked is what a head would load.
Json check_files() {
    Pipe report = make_pipe();
    Spawn checker = head_program(Places::from_environment(), "check");
    checker.descriptors = {-1, report.write.get(), STDERR_FILENO};
    const pid_t child = spawn(checker);
    report.write = Fd();
    const std::string line = read_all(report.read.get(), 256 << 20, "the report");
    wait_for(child);
    return parse_json(line);
}

void check(const Invocation& call) {
    const Json report = check_files();
    call.json() ? print_json(report) : print_problems(report);
    if (member(report, "ok") != true) {
        throw Error("config_error", "the config in {} has errors", text_of(report, "folder"));
    }
    if (!call.json()) {
        print(fmt::format("the config in {} is valid\n", text_of(report, "folder")));
    }
}

}  // namespace

void print_problems(const Json& report) {
    for (const Json& problem : member(report, "problems")) {
        print(printable_line(to_string(problem.get<Problem>())) + "\n");
    }
}

Command config_command() {
    return {"config",
            "Check the config files",
            "pastor config check",
            {},
            {},
            {{"check",
              "Report every problem with its file, line and mend; exit 1 if one is an error",
              "pastor config check",
              {kJson},
              check}}};
}

}  // namespace pastor::cli
