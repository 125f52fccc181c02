#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

void print_details(const Json& run) {
    const std::string job = text_of(run, "job");
    Fields fields;
    fields.add_if_any("warning", text_of(run, "warning"));
    if (run["left"] > 0) {
        fields.add("left",
                   fmt::format("{} older items of {}; take one with `pastor job forget {} KEY`",
                               text_of(run, "left"), job, job));
    }
    for (const Json& item : run["held_items"]) {
        fields.add("held",
                   fmt::format("{} {}: {}", job, text_of(item, "key"), text_of(item, "reason")));
    }
    if (run["held"] > run["held_items"].size()) {
        fields.add("held", fmt::format("{} items of {} in all", text_of(run, "held"), job));
    }
    for (const Json& preview : run["prompts"]) {
        fields.add("would run", fmt::format("{} {}", job, text_of(preview, "key")));
        fields.add_text(text_of(preview, "prompt"));
    }
    fields.print();
}

void tick(const Invocation& call) {
    const bool dry = call.has("--dry-run");
    const Json runs =
        call.head.call({{"op", dry ? "job.dry_run" : "job.run"}, {"name", call.value("--job")}},
                       dry ? IfDown::read_store : IfDown::start_head);
    call.json() ? print_json(runs) : print_runs(runs);
    require_runs_succeeded(runs);
}

}  // namespace

void print_runs(const Json& runs) {
    print_table({{"JOB", "job"},
                 {"OUTCOME", "outcome"},
                 {"ITEMS", "items"},
                 {"CREATED", "created"},
                 {"SEEN", "skipped_seen"},
                 {"DEFERRED", "deferred"},
                 {"ERROR", "error"}},
                runs);
    std::for_each(runs.begin(), runs.end(), print_details);
}

void require_runs_succeeded(const Json& runs) {
    for (const Json& run : runs) {
        if (!run["error"].is_null()) {
            throw Error(run["outcome"] == "invalid" ? "config_error" : "connector_failed",
                        "job {}: {}", text_of(run, "job"), text_of(run, "error"));
        }
    }
}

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
