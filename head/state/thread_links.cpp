// How an issue or a pull request comes to belong to a task.

#include "core/base/json.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"

namespace pastor::threads {
namespace {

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

Thread pull_claimed_for(Ledger& ledger, const Task& task, const ForgeRepo& repo,
                        std::int64_t number) {
    Thread thread = claimed_for(ledger, task, repo, number);
    thread.pull.emplace();
    if (const auto earlier = ledger.threads().find(repo, number); earlier && earlier->is_open()) {
        thread.since = earlier->since;  // Not all that was said since then has been read.
    }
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
    if (earlier && earlier->state == ThreadState::merged) {
        throw Error("cannot_follow", "pull request {} has been merged", number);
    }
    if (const auto holder = holder_of(ledger, destination.repo(), number);
        holder && earlier->pull && holder != task.retry_of) {
        throw Error("already_followed",
                    "{0} follows pull request {1} already; send it more with `pastor task send "
                    "{0}`, or stop it with `pastor task follow {0} --stop`",
                    task_name(*holder), number);
    }
    Thread thread = pull_claimed_for(ledger, task, destination.repo(), number);
    thread.follow = destination.pull.follow;
    ledger.save(thread);
}

}  // namespace

bool began_after_unseen_push(const Task& task, const OwnPull& pull) {
    return pull.built_on.empty() && !pull.head.empty() && task.request->ref && task.workspace &&
           task.workspace->checkout.base != pull.head;
}

void link(Ledger& ledger, const Task& task, const std::optional<Source>& source) {
    if (const auto& deliver = task.request->deliver; deliver && deliver->pull.number > 0) {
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
    const bool is_own_pull = report.pull && report.pull->is_pastors;
    const auto task =
        ledger.find_task(is_own_pull ? ledger.threads().task_kept_as(report.url)
                                     : ledger.threads().task_made_for(job, report.url));
    if (!task) {
        return std::nullopt;
    }
    Thread thread = claimed_for(ledger, *task, repo, report.number);
    thread.url = report.url;
    thread.since = task->created_at;
    if (is_own_pull) {
        const std::string& tip = task->workspace.value().kept_tip;
        thread.pull = {.head = tip, .built_on = tip};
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
    Thread thread = is_known ? *earlier : pull_claimed_for(ledger, *task, repo, pushed.number);
    if (!is_known) {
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
        // No commit appears without a word.
        thread.owed = {"a request from its user", pull.built_on};
    }
    if (const std::string tip = text_at(input, "tip"); !pushed.set_aside) {
        if (pull.head != tip) {
            pull = {.ended_base = pull.ended_base,
                    .stands_back = pull.stands_back || began_after_unseen_push(*task, pull)};
            pull.move_to(tip, ledger.now());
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

void keep_in_inbox(Ledger& ledger, const OutboxEntry& push) {
    if (const auto thread = open_pull_of(ledger, push.task.value());
        thread && thread->is_followed() && !push.asked_by) {
        ledger.store().mark_unread(thread->task);
    }
}

}  // namespace pastor::threads
