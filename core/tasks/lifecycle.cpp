#include "core/tasks/lifecycle.hpp"

#include "core/base/error.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/random.hpp"

namespace pastor::lifecycle {
namespace {

constexpr std::size_t kMaxReasonChars = 1000;
constexpr std::size_t kMaxOpenRequests = 64;

void enter(Task& task, State state, std::optional<std::string> error = {}) {
    task.state = state;
    task.block.reset();
    task.error = std::move(error);
}

void block(Task& task, Block cause, std::string note) {
    enter(task, State::blocked, std::move(note));
    task.block = cause;
}

Approval* open_request(Task& task, const std::string& request = {}) {
    for (auto& approval : task.round.approvals) {
        if (!approval.answer &&
            (request.empty() ? !approval.with_model : request == approval.asked.request)) {
            return &approval;
        }
    }
    return nullptr;
}

std::string gist_of(const std::string& detail) {
    return clip(first_line(detail), 80) + (contains(trim(detail), '\n') ? " …" : "");
}

/// A started round is blocked for as long as one of its requests waits for a person.
void run_or_block(Task& task) {
    if (task.finished()) {
        return;
    }
    if (const Approval* approval = open_request(task)) {
        block(task, Block::approval,
              fmt::format("asks to use {0}({1}); answer with `pastor task approve {2}` or `refuse`",
                          clip(approval->asked.tool, 60), gist_of(approval->asked.detail),
                          task_name(task.id)));
    } else if (task.round.idle) {
        block(task, Block::input,
              fmt::format("waits for you in `pastor task attach {}`", task_name(task.id)));
    } else {
        enter(task, State::running);
    }
}

Strings clipped(const Strings& sentences) {
    constexpr std::size_t kMost = 20;
    Strings some;
    for (std::size_t at = 0; at < std::min(sentences.size(), kMost); ++at) {
        some.push_back(clip(sentences[at], kMaxReasonChars));
    }
    return some;
}

void note_start(Task& task, const event::Started& started, Time now) {
    task.round.walls = started.walls;
    if (started.agent_version) {
        task.round.agent_version = clip(*started.agent_version, 40);
    }
    task.round.warnings = clipped(started.warnings);
    open_workspace(task, started.checkout);
    task.started_at = task.started_at.value_or(now);
    run_or_block(task);
}

void note_changes(Task& task, const event::Changed& changed) {
    constexpr std::size_t kMaxStatChars = 24'000;
    if (!task.workspace) {
        return;
    }
    Workspace& workspace = *task.workspace;
    workspace.state = changed.any ? Workspace::State::changed : Workspace::State::unchanged;
    workspace.changes = {changed.any,
                         clip(changed.tip, 64),
                         clip(changed.stat, kMaxStatChars),
                         changed.disk_bytes,
                         changed.has_secrets,
                         clipped(changed.unsaved),
                         clipped(changed.unpushed_submodules),
                         changed.untracked,
                         clip(changed.untracked_in, 200)};
    workspace.bundle_bytes = workspace.diff_bytes = 0;
    workspace.has_bundle = workspace.stays = false;
    workspace.removal = Workspace::Removal::none;
    workspace.left.clear();
    workspace.error.reset();
}

void pass_over(Task& task, const std::string& reason) {
    task.round.passed_over[task.machine.value()] = reason;
    task.round.launch = new_launch_id(task.id, task.round.number);
    take_back(task);
}

void end_round(Task& task, const event::Ended& ended, Time now) {
    const std::string reason = clip(ended.reason, kMaxReasonChars);
    const bool had_started = task.state != State::starting;
    task.round.placed = false;
    task.round.approvals.clear();
    task.round.silent_since.reset();
    task.exit_code = ended.exit_code;
    if (task.workspace && task.workspace->state == Workspace::State::open) {
        task.workspace->error =
            fmt::format("its changes were not collected; `pastor task keep {}` tries again",
                        task_name(task.id));
    }
    if (task.finished()) {
        return;
    }
    if ((ended.how == Ending::lacking || ended.how == Ending::logged_out) && !had_started) {
        pass_over(task, reason);
    } else if (ended.how == Ending::question && !task.has_summary_for_round()) {
        block(task, Block::question, reason);
    } else if (ended.how == Ending::timed_out) {
        finish(task, State::stale, reason, now);
    } else if (ended.how != Ending::finished && ended.how != Ending::question) {
        finish(task, State::failed, reason, now);
    } else if (task.setup->summary == SummaryPolicy::require && !task.has_summary_for_round()) {
        finish(task, State::failed, "it ended without the summary that is required of it", now);
    } else {
        finish(task, State::done, {}, now);
    }
}

}  // namespace

void open_workspace(Task& task, const std::optional<Checkout>& checkout) {
    if (checkout && task.setup->containment.level != Isolation::none) {
        const event::Changed earlier = task.workspace ? task.workspace->changes : event::Changed{};
        task.workspace.emplace().changes = earlier;
        task.workspace->checkout = {clip(checkout->path, kMaxReasonChars), clip(checkout->base, 64),
                                    clip(checkout->origin, kMaxReasonChars)};
        name_branch(task, checkout->branch);
    }
}

void name_branch(Task& task, const std::string& branch) {
    // It may be pushed to, so a machine can only add to the task's own name.
    if (branch.starts_with(default_branch_of(task.id) + "-") && is_ref_name(branch)) {
        task.workspace.value().checkout.branch = branch;
    }
}

void queue_next_round(Task& task, Time now) {
    const int number = task.round.number + 1;
    task.round = Round{};
    task.round.number = number;
    task.round.launch = new_launch_id(task.id, number);
    task.round.queued_at = now;
    task.round.token = "pastor-" + random_hex(40);
    task.finished_at.reset();
    task.exit_code.reset();
    enter(task, State::queued);
}

void place(Task& task, const Machine& machine, const std::string& instance, Shared<Setup> setup) {
    task.machine = machine.name;
    task.round.endpoint = machine.address.endpoint();
    task.setup = std::move(setup);
    task.round.placed = true;
    task.round.instance = instance;
    enter(task, State::starting);
}

void take_back(Task& task) {
    task.round.placed = false;
    task.round.seq = 0;
    if (!task.started_at) {
        task.machine.reset();
        task.lease = task.request.visit ? task.lease : std::nullopt;
    }
    enter(task, State::queued);
}

void hold_for_trust(Task& task, const Strings& machines) {
    const Strings others(machines.begin() + 1, machines.end());
    block(task, Block::trust,
          fmt::format("repo not trusted; run: pastor trust add {} {}{}", machines.at(0),
                      shell_quote(task.request.repo.value()),
                      others.empty() ? "" : " (or on " + clip(join(others, ", "), 80) + ")"));
}

void release_hold(Task& task) { enter(task, State::queued); }

void park(Task& task, const std::string& why, Time now) {
    queue_next_round(task, now);
    ++task.waits;
    enter(task, State::waiting, clip(why, kMaxReasonChars));
}

void pass_to_person(Task& task, const std::string& request, const std::string& note) {
    if (Approval* approval = open_request(task, request)) {
        approval->with_model = false;
        approval->asked.notes.push_back(note);
        run_or_block(task);
    }
}

void apply(Task& task, const RoundEvent& event, Time now) {
    auto& approvals = task.round.approvals;
    std::visit(
        Overloaded{
            [&](const event::Started& started) { note_start(task, started, now); },
            [](const event::Did&) {},
            [](const event::Patch&) {},
            [&](const event::Changed& changed) { note_changes(task, changed); },
            [](const event::Output&) {},
            [&](const event::Conversing& conversing) {
                task.conversation = first_chars(conversing.conversation, 200);
                task.round.delivered = true;
            },
            [&](const event::Asked& asked) {
                if (approvals.size() < kMaxOpenRequests) {
                    approvals.push_back(
                        {asked, {}, task.setup->oversight.asks_a_model() && !asked.needs_person});
                }
                run_or_block(task);
            },
            [&](const event::Settled& settled) {
                std::erase_if(approvals, [&](const Approval& approval) {
                    return approval.asked.request == settled.request;
                });
                run_or_block(task);
            },
            [&](const event::Summarised& summarised) {
                task.summary = handed_in_summary(task.round.number, summarised.text, "agent", now);
            },
            [](const event::Spent&) {},
            [&](const event::Silence& silence) {
                task.round.silent_since =
                    silence.begins ? std::optional(now - task.setup->silent_after) : std::nullopt;
            },
            [&](const event::Idle& idle) {
                task.round.idle = idle.begins;
                run_or_block(task);
            },
            [&](const event::Ended& ended) { end_round(task, ended, now); },
        },
        event);
}

Approval answer(Task& task, order::Answer given) {
    Approval* approval = task.finished() ? nullptr : open_request(task, given.request);
    if (approval == nullptr && !given.request.empty()) {
        throw Error("not_blocked", "{} has no open request {}; see `pastor approvals`",
                    task_name(task.id), clip(given.request, 40));
    }
    if (approval == nullptr) {
        throw Error(
            "not_blocked", "{} is {} and is not asking for permission{}", task_name(task.id),
            name_of(task.state),
            task.block == Block::question ? "; answer its question with `pastor task send`" : "");
    }
    given.request = approval->asked.request;
    if (given.allow && !given.by_model && approval->asked.tool == kNetworkTool) {
        task.round.opened.push_back(approval->asked.detail);
    }
    approval->answer = std::move(given);
    run_or_block(task);
    return *approval;
}

void finish(Task& task, State state, std::optional<std::string> error, Time now) {
    enter(task, state, std::move(error));
    task.finished_at = task.finished_at.value_or(now);
    task.seen = state == State::closed || task.request.visit;
}

}  // namespace pastor::lifecycle
