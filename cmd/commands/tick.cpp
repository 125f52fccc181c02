#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/job_output.hpp"

namespace pastor::cli {
namespace {

void tick(const Invocation& call) {
    const auto job = call.value("--job");
    const auto runs = call.has("--dry-run")
                          ? call.head.call(api::JobDryRun{job}, IfDown::read_store)
                          : call.head.call(api::JobRunNow{job});
    if (call.json()) {
        print_json(runs);
    } else {
        print_runs(runs);
    }
    require_runs_succeeded(runs);
}

}  // namespace

Command tick_command() {
    return {"tick",
            "Run the jobs that are due, and report each",
            "pastor tick --dry-run --job new-issues",
            {{"--job NAME", "Only this job, due or not"},
             {"--dry-run",
              "Show the prompts that every enabled job would send now, and change nothing"},
             kJson},
            tick};
}

}  // namespace pastor::cli
