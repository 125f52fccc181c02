#include "head/state/threads.hpp"

#include "core/base/json.hpp"
#include "core/jobs/job.hpp"
#include "head/state/actions.hpp"
#include "head/state/delivery.hpp"
#include "head/state/outbox.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::threads {
namespace {

constexpr std::string_view kCopyOnHead = "a copy on the head";

/// It keeps the comments that it has, so that none is lost or acted on again.
Thread claimed_for(Ledger& ledger, const Task& task, const ForgeRepo& repo, std::int64_t number) {
    const Thread earlier = ledger.threads().find(repo, number).value_or(Thread{});
    Thread thread{.repo = repo, .number = number, .url = earlier.url, .task = task.id};
    if (task.job != kManualJob) {
        thread.job = task.job;
    }
    thread.since = ledger.now();
    thread.waiting = earlier.waiting;
    thread.seen = earlier.seen;
    if (earlier.pull) {
        thread.rounds = earlier.rounds;
    }
    refresh(ledger, thread);
    return thread;
}

/// The other task that is still working through this thread, if one is.
std::optional<TaskId> holder_of(Ledger& ledger, const ForgeRepo& repo, std::int64_t number) {
    const auto thread = ledger.threads().find(repo, number);
    const auto task = thread ? ledger.find_task(thread->task) : std::nullopt;
    const auto pull = task && can_go_on(*task) ? open_pull_of(ledger, task->id) : std::nullopt;
    return pull && pull->is_followed() ? std::optional(task->id) : std::nullopt;
}

void adopt(Ledger& ledger, const Task& task, const Destination& destination) {
    const std::int64_t number = destination.pull.number;
    const auto earlier = ledger.threads().find(destination.repo(), number);
    if (earlier && !earlier->is_open()) {
        throw Error("cannot_follow", "#{} has been {}", number, name_of(earlier->state));
    }
    if (const auto holder = holder_of(ledger, destination.repo(), number);
        holder && earlier->pull && holder != task.retry_of) {
        throw Error("already_followed",
                    "{0} follows pull request {1} already; send it more with `pastor task send "
                    "{0}`, or stop it with `pastor task follow {0} --stop`",
                    task_name(*holder), number);
    }
    Thread thread = claimed_for(ledger, task, destination.repo(), number);
    thread.pull.emplace();
    thread.follow = destination.pull.follow;
    ledger.save(thread);
}

/// Nothing is lost by that: the head has its change first.
void free_workspace(Ledger& ledger, Thread& thread) {
    if (const auto push = ledger.job_store().unsettled_push(thread.task); push && !push->asked_by) {
        outbox::drop(ledger, push->id);
    }
    const Task task = ledger.task(thread.task);
    const auto& workspace = task.workspace;
    if (!is_at_rest(task)) {
        return;
    }
    if (!workspace || !workspace->is_undecided() || workspace->error) {
        thread.frees_workspace = false;
        workspaces::ask_again_for_removal(ledger, task);
    } else if (workspace->state == Workspace::State::changed && workspace->has_bundle) {
        thread.frees_workspace = false;
        workspaces::mark_kept(
            ledger, task.id,
            fmt::format("{}, which `pastor task keep {}` takes", kCopyOnHead, task_name(task.id)));
    } else {
        try {
            workspaces::keep(ledger, task.id, {});
        } catch (const Error&) {
            thread.frees_workspace = false;  // It waits for a person, as any other does.
        }
    }
}

/// Whether the closing of its item would stop anything.
bool awaits_close(Ledger& ledger, const Thread& item, const Task& task) {
    const auto pull = open_pull_of(ledger, task.id);
    return !item.ignores_close &&
           (pull ? pull->is_followed() : item.is_followed() && !is_at_rest(task));
}

/// What was asked on the issue since the last look may be meant for a new try.
void hand_back_to_item(Ledger& ledger, const Thread& pull) {
    for (Thread& item : ledger.threads().of_task(pull.task)) {
        for (Comment said : item.pull || !item.is_open() ? std::vector<Comment>{} : pull.waiting) {
            if (std::exchange(said.is_from_issue, false) && said.at >= pull.looked_at) {
                item.seen.erase(said.id);
                item.waiting.push_back(std::move(said));
                ledger.save(item);
            }
        }
    }
}

void note_ended_base(Ledger& ledger, const Thread& ended) {
    for (Thread& other : ledger.threads().watched()) {
        if (other.pull && other.repo.key() == ended.repo.key() &&
            other.pull->base_branch == ended.pull.value().branch) {
            other.pull->ended_base = other.pull->base_branch;
            ledger.save(other);
        }
    }
}

void stall_if_push_waits(Ledger& ledger, Thread& thread, const Task& task) {
    if (const auto push = delivery::stuck_push_of(ledger, task)) {
        stall(
            ledger, thread,
            {fmt::format("push {}", push->id), "its push is held up: " + push->error.value_or(""),
             call_for_person(fmt::format(
                 "its push {}; see `pastor outbox show {}`",
                 push->state == OutboxState::review ? "waits for someone to read it" : "has failed",
                 push->id))});
    }
}

void end_following(Ledger& ledger, Thread& thread, const std::string& why) {
    const bool was_at_work = thread.is_followed() || thread.owed;
    thread.ended = why;
    thread.need.reset();
    thread.owed.reset();
    thread.question.reset();
    const auto task = ledger.find_task(thread.task);
    thread.frees_workspace |= was_at_work && task;
    ledger.save(thread);
    if (was_at_work && task && !task->finished()) {
        actions::close(ledger, task->id, why);
    }
}

}  // namespace

bool can_go_on(const Task& task) {
    return task.state() != State::closed && task.setup->takes_feedback &&
           !task.request.interactive &&
           !(task.workspace && task.workspace->state == Workspace::State::discarded);
}

bool is_at_rest(const Task& task) {
    const auto& workspace = task.workspace;
    return !task.live() &&
           !(workspace && (workspace->pending || workspace->state == Workspace::State::delivering));
}

bool has_unpushed_work(const Task& task) {
    const auto& workspace = task.workspace;
    return workspace && (workspace->is_undecided() ||
                         (workspace->state == Workspace::State::kept &&
                          workspace->kept_as.value_or("").starts_with(kCopyOnHead)));
}

std::optional<Thread> open_pull_of(Ledger& ledger, TaskId id) {
    auto thread = ledger.threads().pull_of(id);
    return thread && thread->is_open() ? thread : std::nullopt;
}

void keep_in_inbox(Ledger& ledger, const OutboxEntry& push) {
    if (const auto thread = open_pull_of(ledger, push.task.value());
        thread && thread->is_followed() && !push.asked_by) {
        ledger.store().mark_unread(thread->task);
    }
}

bool replies_on_pull(Ledger& ledger, TaskId id) {
    const auto thread = ledger.threads().pull_of(id);
    return thread && thread->owed && !thread->owed->is_also_for_issue;
}

void refresh(Ledger& ledger, Thread& thread) {
    if (const auto job = ledger.find_job(thread.job.value_or(""))) {
        thread.comment = job->comment;
        thread.mention = job->mention;
        if (!thread.has_own_settings) {
            thread.follow = job->follow;
        }
    }
}

void link(Ledger& ledger, const Task& task, const std::optional<Source>& source) {
    if (const auto& deliver = task.request.deliver; deliver && deliver->pull.number > 0) {
        return adopt(ledger, task, *deliver);
    }
    if (!source || !task.setup->takes_feedback || task.fan_out) {
        return;
    }
    const auto origin = parse_json(source->reply_to).get<ItemOrigin>();
    if (!lists_a_forge(origin.connector)) {
        return;
    }
    const Json item = parse_json(source->item);
    const ForgeRepo repo = forge_repo_in(origin.config);
    const std::int64_t number = count_at(item, "number");
    const auto earlier = ledger.threads().find(repo, number);
    if ((earlier && earlier->pull) || holder_of(ledger, repo, number)) {
        return;
    }
    Thread thread = claimed_for(ledger, task, repo, number);
    thread.url = text_at(item, "url");
    thread.ignores_close = parse_json(origin.config).value("state", "open") != "open";
    thread.awaits_close = awaits_close(ledger, thread, task);
    ledger.save(thread);
}

std::optional<Thread> link_earlier(Ledger& ledger, const std::string& job, const ForgeRepo& repo,
                                   const ThreadReport& report) {
    const auto task = ledger.find_task(ledger.threads().task_with_address(job, report.url));
    if (!task) {
        return std::nullopt;
    }
    Thread thread = claimed_for(ledger, *task, repo, report.number);
    thread.url = report.url;
    thread.since = task->created_at;
    if (task->workspace && task->workspace->kept_as == report.url) {
        thread.pull = {.head = task->workspace->kept_tip, .built_on = task->workspace->kept_tip};
    }
    ledger.save(thread);
    return thread;
}

void on_pushed(Ledger& ledger, const OutboxEntry& push, const PushedPull& pushed) {
    const Json input = parse_json(push.input);
    const auto destination = input.at("destination").get<Destination>();
    const ForgeRepo repo = destination.repo();
    const auto task = ledger.find_task(push.task.value());
    const auto earlier = ledger.threads().find(repo, pushed.number);
    const bool is_asked_to_follow = push.asked_by && !destination.pull.follow.on.empty();
    const bool is_known = task && earlier && earlier->pull && earlier->task == task->id;
    if (!task ||
        (!is_known && !pushed.is_new &&
         (!pushed.is_open || (holder_of(ledger, repo, pushed.number) && !is_asked_to_follow)))) {
        return;
    }
    Thread thread = is_known ? *earlier : claimed_for(ledger, *task, repo, pushed.number);
    if (!is_known) {
        thread.pull.emplace();
        thread.since = pushed.is_new ? Time() : thread.since;
        // Its issue may have been closed while the push was on its way.
        for (const Thread& item : ledger.threads().of_task(task->id)) {
            if (!item.pull && !item.is_open() && item.ended) {
                thread.ended = item.ended;
            }
        }
        if (auto older = open_pull_of(ledger, task->id)) {
            older->ended = "its task has gone on in " + pushed.url;
            older->pull.value().commits.reset();
            ledger.save(*older);
        }
    }
    if (is_asked_to_follow) {
        thread.follow.on = destination.pull.follow.on;
        thread.has_own_settings = true;
        thread.ended.reset();
    }
    thread.url = pushed.url;
    OwnPull& pull = thread.pull.value();
    if (is_known && !push.asked_by && !pushed.is_new && !thread.owed && thread.is_followed()) {
        thread.owed = {"a request from its user",
                       pull.built_on};  // No commit appears without a word.
    }
    if (const std::string tip = text_at(input, "tip"); !pushed.set_aside) {
        if (pull.head != tip) {
            pull = {.head = tip,
                    .head_since = ledger.now(),
                    .ended_base = pull.ended_base,
                    .stands_back = pull.stands_back};
            thread.need.reset();
        }
        pull.built_on = tip;
        thread.failed_round = 0;
    }
    pull.branch = pushed.branch;
    pull.base_branch = pushed.base_branch;
    pull.is_draft = pushed.is_draft;
    pull.warnings = pushed.warnings;
    pull.set_aside = pushed.set_aside;
    ledger.save(thread);
    if (pushed.is_new && !is_known) {
        ledger.threads().count_pull(thread, *task, local_date(ledger.now()));
        record(ledger, thread, EventType::pull_opened, {{"url", thread.url}});
    }
}

void on_closed(Ledger& ledger, Thread thread, const ThreadReport& report) {
    const ThreadState state = report.state;
    if (thread.pull) {
        hand_back_to_item(ledger, thread);
    }
    thread.state = state;
    thread.looked_at = report.at;
    thread.take_comments();  // They are history, should it be opened again.
    const std::string why = thread.url.empty()
                                ? fmt::format("the repo has no pull request {}", thread.number)
                                : fmt::format("{} was {}", thread.url, name_of(state));
    if (thread.pull) {
        if (std::exchange(thread.pull->commits, {})) {
            ledger.store().drop_pieces(thread.task, Piece::pull);
        }
        note_ended_base(ledger, thread);
        if (thread.is_followed() &&
            ledger.threads().pull_of(thread.task).value().number == thread.number) {
            ledger.store().mark_seen(thread.task);
        }
        if (state == ThreadState::merged && !report.pull.value().closes_issues) {
            close_issue(ledger, thread);
        }
        end_following(ledger, thread, why);
        record(ledger, thread,
               state == ThreadState::merged ? EventType::pull_merged : EventType::pull_closed,
               {{"url", thread.url}});
    } else if (auto pull = open_pull_of(ledger, thread.task); pull || !thread.awaits_close) {
        thread.need.reset();
        ledger.save(thread);
        if (pull && pull->is_followed()) {
            end_following(ledger, *pull, why);
        }
    } else {
        end_following(ledger, thread, why);
    }
}

void catch_up(Ledger& ledger, TaskId id) {
    std::vector<Thread> own = ledger.threads().of_task(id);
    if (own.empty() || !ledger.store().has_task(id)) {
        return;
    }
    const auto owing =
        std::find_if(own.begin(), own.end(), [](const Thread& one) { return one.owed; });
    // A question goes to where the round was asked for, and else to the item.
    const Thread& asked = owing != own.end() ? *owing : own.front();
    for (Thread& thread : own) {
        const std::string before = json_line(thread);
        refresh(ledger, thread);
        if (thread.frees_workspace) {
            free_workspace(ledger, thread);
        }
        const Task task = ledger.task(id);
        if (thread.pull && (task.live() || !can_go_on(task)) && task.block() != Block::question) {
            thread.need.reset();
        }
        if (task.block() != Block::question) {
            thread.question.reset();
        } else if (&thread == &asked && thread.is_open() && !thread.ended &&
                   (!thread.pull || thread.owed || thread.is_followed())) {
            ask(ledger, thread, task);
        }
        if (thread.owed && is_at_rest(task)) {
            reply(ledger, thread, task);
        } else if (thread.owed && !task.live()) {
            stall_if_push_waits(ledger, thread, task);
        }
        thread.awaits_close = !thread.pull && awaits_close(ledger, thread, task);
        if (json_line(thread) != before) {
            ledger.save(thread);
        }
    }
}

std::optional<Change> start_from_pull(Ledger& ledger, const Task& task, bool merges) {
    auto thread = open_pull_of(ledger, task.id);
    if (!thread) {
        return std::nullopt;
    }
    OwnPull& pull = thread->pull.value();
    std::optional<Change> start = task.change();
    if (pull.commits) {
        // A round that was to merge, and never reached its agent, is given again as it was.
        const bool was_to_merge = task.start && task.start->merges_base && !task.round.delivered &&
                                  task.round.kind == RoundKind::agent;
        start = (merges || was_to_merge) && pull.commits->merge ? *pull.commits->merge
                                                                : pull.commits->change;
        start->task = task.id;
        ledger.store().hold_start_bundle(task.id, *start, Piece::pull);
    } else if (start && start->tip == pull.head && task.workspace.value().has_bundle) {
        start->is_pushed = true;
        ledger.store().hold_start_bundle(task.id, *start);
    } else {
        return std::nullopt;
    }
    pull.built_on = start->tip;
    ledger.save(*thread);
    return start;
}

}  // namespace pastor::threads
