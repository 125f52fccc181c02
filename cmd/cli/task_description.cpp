#include "cmd/cli/task_description.hpp"

#include "cmd/cli/pull_output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/task_settings.hpp"
#include "cmd/cli/verification_output.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kDescribedPromptChars = 4000;

void add_trouble(Fields& fields, const api::TaskPlan& task, const char* label_of_wait) {
    fields.add_if_any(task.finished_at || task.state == State::queued ? "error" : "note",
                      task.error);
    fields.add_if_any("caveat", task.caveat);
    for (const std::string& warning : task.warnings) {
        fields.add("warning", warning);
    }
    if (!task.error) {
        fields.add_if_any(label_of_wait, task.why);
    }
}

void add_verification(Fields& fields, const api::TaskRow& task) {
    if (task.stage) {
        fields.add("now", task.stage == RoundKind::check ? "its checks" : "its review");
    }
    for (const auto& [label, line] : VerificationText(task).lines()) {
        fields.add(label, line);
    }
    if (task.review) {
        fields.add_text(task.review->text);
    }
}

void add_summaries(Fields& fields, const api::TaskDescription& task, bool all) {
    for (const api::SummaryRow& summary : task.summaries) {
        if (all || (task.summary && summary == *task.summary)) {
            fields.add(
                "summary",
                fmt::format("{} (round {}, from {} {}, {})", summary.outcome.text, summary.round,
                            summary.source == Summary::Source::person ? "a" : "the",
                            summary.source.text, summary.at));
            fields.add_text(summary.title.value_or(""));
            fields.add_text(summary.text);
        }
    }
    if ((!task.summary || task.summary->round != task.round) && !task.pane.empty()) {
        fields.add("pane", "its last lines");
        fields.add_text(task.pane);
    }
}

void add_change(Fields& fields, const api::TaskRow& task, const api::WorkspaceRow& workspace) {
    using enum Workspace::State;
    const auto& state = workspace.state;
    if (state == changed) {
        fields.add("changes", fmt::format("wait for `pastor task keep {}{}` or `discard`",
                                          task_name(task.id), task.pool_machine ? " --here" : ""));
    } else if (state == kept) {
        fields.add("changes", "kept as " + workspace.kept_as.value_or(""));
    } else {
        fields.add("changes", state == open ? "not collected yet" : state.text);
    }
    fields.add_text(workspace.stat);
    fields.add_if_any("not kept", workspace.error);
    fields.add_if_any("keeping", workspace.keeping ? "waits for its machine" : "");
    for (const std::string& sentence : workspace.left) {
        fields.add("left", sentence);
    }
    if (workspace.stays || (state != unchanged && state != kept && state != discarded)) {
        fields.add("workspace", workspace.path.value_or("gone with its machine"));
        if (workspace.is_overlay && workspace.path) {
            fields.add_text(
                fmt::format("It has only the files that differ; `pastor task shell {}` shows all.",
                            task_name(task.id)));
        }
    }
    fields.add_if_any("base", workspace.base);
}

/// Empty if there is nothing to do, or if the task's note says what.
std::string next_step(const api::TaskDescription& task) {
    const std::string name = task_name(task.id);
    if (task.approval) {
        return fmt::format("`pastor task approve {0}` or `pastor task refuse {0}`", name);
    }
    if (task.blocked_on == Block::question) {
        return fmt::format("answer with `pastor task send {} TEXT`", name);
    }
    if (task.blocked_on == Block::input) {
        return fmt::format("it waits for you at `pastor task attach {}`", name);
    }
    if (task.state == State::starting || task.state == State::running) {
        return fmt::format("follow it with `pastor task read {} --follow`", name);
    }
    const auto kind = task.rounds.empty() ? api::Name(RoundKind::agent) : task.rounds.back().kind;
    const bool is_helper = kind != RoundKind::agent && kind != RoundKind::check;
    if ((task.state == State::failed || task.state == State::stale) && !is_helper) {
        return fmt::format(
            "see why with `pastor task read {}`; then `task resume` or `task retry` it", name);
    }
    if (task.finished_at && task.workspace && task.workspace->state == Workspace::State::changed) {
        return fmt::format("review the change with `pastor task diff {}`", name);
    }
    return "";
}

/// Such as "failed on desk after 3m, $0.0420 (from a follow-up)".
std::string round_line(const api::RoundRow& round, const api::TaskRow& task) {
    // A round of release 1.0.0 that is not the latest has no recorded end.
    std::string line = round.state                  ? round.state->text
                       : round.number == task.round ? task.state.text
                                                    : "ended";
    if (round.machine) {
        line += " on " + *round.machine;
    }
    if (round.duration_secs) {
        line += " after " + format_age(*round.duration_secs);
    }
    if (round.usage) {
        line += ", " + cost_of(*round.usage);
    }
    if (round.subject) {
        return fmt::format(
            "checks on the {}: {}", round.subject->text,
            round.state == State::done ? "passed" + line.substr(round.state->text.size()) : line);
    }
    if (round.cause != RoundCause::unknown && round.cause != RoundCause::prompt) {
        line += fmt::format(" (from a {})", round.cause.text);
    }
    return line;
}

void add_history(Fields& fields, const api::TaskDescription& task) {
    fields.add("round", task.round);
    for (const api::RoundRow& round : task.rounds) {
        fields.add(fmt::format("round {}", round.number), round_line(round, task));
        if (round.error != task.error || round.number != task.round) {
            fields.add_text(round.error.value_or(""));
        }
    }
    if (task.follow_ups > 0) {
        fields.add("follow-ups waiting", task.follow_ups);
    }
    fields.add("created", task.created_at);
    fields.add("started", task.started_at);
    fields.add("finished", task.finished_at);
    fields.add_if_any("started by", task.started_by);
    if (!task.after.empty()) {
        fields.add("after", some_tasks(task.after));
    }
    if (task.from) {
        fields.add("from", task_name(*task.from));
    }
    if (task.tries) {
        fields.add("tries", fmt::format("{}..{}", task_name(task.tries->first),
                                        task_name(task.tries->last)));
    }
    if (task.retry_of) {
        fields.add("retry of", task_name(*task.retry_of));
    }
    fields.add_if_any("exit code", task.exit_code);
    if (const auto& usage = task.usage) {
        fields.add("cost", cost_of(*usage));
        fields.add("turns", usage->turns);
        fields.add("tokens", fmt::format("{} in, {} out, {} read from cache, {} written to cache",
                                         usage->input_tokens, usage->output_tokens,
                                         usage->cache_read_tokens, usage->cache_write_tokens));
    }
    if (task.resources) {
        fields.add("uses", resources_line(*task.resources));
    }
}

void add_prompt(Fields& fields, const api::TaskRow& task) {
    if (task.description != task.title) {
        fields.add_if_any("description", task.description);
    }
    if (!task.item.is_null()) {
        fields.add("item", fmt::format("{} {} {}", text_of(member(task.item, "key")), task.title,
                                       text_of(member(task.item, "url"))));
    }
    const std::string shown = clip(task.prompt, kDescribedPromptChars);
    fields.add("prompt", fmt::format("{} bytes{}", task.prompt.size(),
                                     shown == task.prompt ? "" : ", whole with --json"));
    fields.add_text(shown);
}

}  // namespace

std::string description_text(const api::TaskDescription& task, bool all_summaries) {
    Fields fields;
    fields.add("id", task_name(task.id));
    fields.add("state", task.state);
    add_trouble(fields, task, "waiting");
    if (task.approval) {
        add_request(fields, *task.approval);
    }
    if (task.pull) {
        add_pull(fields, *task.pull);
    }
    add_verification(fields, task);
    add_summaries(fields, task, all_summaries);
    if (task.workspace) {
        add_change(fields, task, *task.workspace);
    }
    fields.add_if_any("next", next_step(task));
    add_history(fields, task);
    add_prompt(fields, task);
    add_settings_and_plan(fields, task);
    return fields.text();
}

std::string description_text(const api::OwnDescription& task) {
    Fields fields;
    fields.add("id", task_name(task.id));
    fields.add("state", task.state);
    fields.add("job", task.job);
    fields.add("flock", task.flock);
    fields.add("machine", task.machine);
    fields.add("agent", task.agent);
    fields.add("profile", task.profile);
    fields.add("mode", task.mode);
    fields.add("isolation", task.isolation);
    fields.add("repo", task.repo);
    fields.add("timeout", task.timeout);
    fields.add("round", task.round);
    fields.add_rules("allow", task.rules.allow);
    fields.add_rules("deny", task.rules.deny);
    return fields.text();
}

std::string dry_run_text(const api::TaskPlan& task) {
    Fields fields;
    fields.add("id", "none: this is a dry run");
    add_trouble(fields, task, "would wait");
    add_prompt(fields, task);
    add_settings_and_plan(fields, task);
    return fields.text();
}

}  // namespace pastor::cli
