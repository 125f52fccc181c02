#include "head/state/thread_posts.hpp"

#include "core/api/events.hpp"
#include "core/base/json.hpp"
#include "core/jobs/comment_text.hpp"
#include "head/state/delivery.hpp"
#include "head/state/outbox.hpp"

namespace pastor::threads {
namespace {

struct Posting {
    std::string body;
    std::string reply_to = {};
    bool needs_review = false;
    bool closes = false;
};

/// Returns its marker.
std::string post(Ledger& ledger, const Thread& thread, const Posting& posting) {
    std::string marker = new_comment_marker();
    const auto task = ledger.find_task(thread.task);
    OutboxEntry entry;
    entry.kind = OutboxKind::comment;
    entry.connector = kForgeConnector;
    entry.job = thread.job;
    entry.task = task ? std::optional(task->id) : std::nullopt;
    entry.url = thread.repo.url;
    entry.input = json_line({{"repo", thread.repo},
                             {"item", {{"number", thread.number}, {"url", thread.url}}},
                             {"body", posting.body},
                             {"reply_to", posting.reply_to},
                             {"closes", posting.closes},
                             {"marker", marker}});
    if (!posting.needs_review && thread.comment != Commenting::review) {
        outbox::add(ledger, std::move(entry));
        return marker;
    }
    entry.state = OutboxState::review;
    record(ledger, thread, EventType::outbox_review,
           api::ReviewDetail{outbox::add(ledger, std::move(entry))});
    return marker;
}

std::string result_of(const Thread& thread, const Task& task, const OwedReply& owed) {
    const OwnPull& pull = thread.pull.value();
    if (pull.set_aside) {
        return fmt::format(
            "Its work does not build on this branch as it is now, and pastor never pushes with "
            "force. So that is on the branch {}, and not in this pull request.",
            code_for_comment(*pull.set_aside));
    }
    if (task.workspace && task.workspace->is_undecided()) {
        return "Its work was not pushed.";
    }
    if (const auto change = task.change();
        change && change->tip == pull.built_on && change->tip != owed.head) {
        return fmt::format("It has pushed {:.12}.", change->tip);
    }
    return "It has changed nothing.";
}

}  // namespace

void record(Ledger& ledger, const Thread& thread, EventType type, const Json& detail) {
    if (const auto task = ledger.find_task(thread.task)) {
        ledger.save(thread);  // The event shows the task with its pull request.
        ledger.record(type, *task, detail);
    } else {
        ledger.record_job(type, thread.job, detail);
    }
}

void stall(Ledger& ledger, Thread& thread, const Stall& why) {
    thread.need = why.need;
    if (!thread.told.insert(why.key).second) {
        return;
    }
    record(ledger, thread, EventType::follow_stalled, {{"url", thread.url}, {"error", why.need}});
    const std::string text = why.in_public.value_or(call_for_person(why.need));
    if (!text.empty() && (thread.pull || thread.comment != Commenting::off)) {
        post(ledger, thread, {text + "\n"});
    }
}

std::string call_for_person(const std::string& why) {
    return fmt::format("pastor needs a person here: {}.", why);
}

Stall stall_after_round(const Task& task) {
    std::string what = "has a change that was not pushed";
    if (const auto spent = task.has_passed() ? std::nullopt : task.overspent(task.setup->limits)) {
        what = "was stopped, since " + *spent;
    } else if (task.state() == State::failed &&
               task.verification.result == Verification::Result::rejected) {
        what = "did not pass its checks or its review";
    } else if (task.state() != State::done) {
        what = "ended as " + name_of(task.state());
    } else if (!task.has_passed()) {
        what = "says " + name_of(task.summary.value().outcome);
    }
    return {fmt::format("round {}", task.round.number), "its last round " + what};
}

void reply(Ledger& ledger, Thread& thread, const Task& task) {
    const OwedReply owed = std::exchange(thread.owed, {}).value();
    const bool has_words = task.has_summary_for_round() && task.summary->is_handed_in();
    std::optional<Stall> trouble;
    if (!task.has_passed() || (task.workspace && task.workspace->is_undecided())) {
        trouble = stall_after_round(task);
    }
    std::string body = fmt::format("pastor task {} has worked on {}. {}{}\n", task_name(task.id),
                                   owed.subject, result_of(thread, task, owed),
                                   trouble ? " " + call_for_person(trouble->need) : "");
    if (has_words) {
        body += "\n" + prose_for_comment(without_done(task.summary->text), ledger.secrets_of(task));
    }
    post(
        ledger, thread,
        {body, owed.reply_to,
         has_words && thread.comment == Commenting::off && delivery::may_be_steered(ledger, task)});
    if (trouble) {
        thread.failed_round = task.round.number;
        stall(ledger, thread, {trouble->key, trouble->need, ""});
    }
}

void say_stopped(Ledger& ledger, const Thread& thread, const std::string& why) {
    const OwedReply& owed = thread.owed.value();
    post(ledger, thread,
         {fmt::format("pastor task {} has stopped working on {}, since {}.\n",
                      task_name(thread.task), owed.subject, why),
          owed.reply_to});
}

void ask(Ledger& ledger, Thread& thread, const Task& task) {
    if (thread.comment == Commenting::off ||
        (thread.question && thread.question->round == task.round.number)) {
        return;
    }
    const auto& asked = std::get<status::AwaitingAnswer>(task.status);
    const std::string body = fmt::format(
        "pastor task {} has a question. The next comment by someone with write access answers "
        "it.\n\n{}",
        task_name(task.id),
        prose_for_comment(asked.last_words.empty() ? asked.question : asked.last_words,
                          ledger.secrets_of(task)));
    thread.question = {task.round.number, post(ledger, thread, {body})};
}

void close_issue(Ledger& ledger, const Thread& pull) {
    const auto issue = delivery::issue_of(ledger.store(), pull.task);
    if (issue &&
        lower(issue->repo.root_and_name().first) == lower(pull.repo.root_and_name().first)) {
        post(ledger,
             {.repo = issue->repo,
              .number = issue->number,
              .url = issue->url,
              .task = pull.task,
              .job = pull.job},
             {.body = fmt::format("{} has been merged into {}.\n", pull.url,
                                  code_for_comment(pull.pull.value().base_branch)),
              .closes = true});
    }
}

}  // namespace pastor::threads
