#include "head/state/following.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/routing/placement.hpp"
#include "core/tasks/input.hpp"
#include "head/state/delivery.hpp"
#include "head/state/later_rounds.hpp"
#include "head/state/next_round.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"
#include "head/state/workspaces.hpp"

namespace pastor::following {
namespace {

using threads::Stall;

/// A log is a stranger's text. A task that reads one is a stranger's from then on, so one that
/// would lose its copied files or its ports by that gets none.
bool may_read_logs(const Board& board, Task task) {
    const RepoConfig before = task.setup->preparation.repo;
    if (!task.setup->contained()) {
        return false;
    }
    task.request.edit().needs_containment = true;
    const RepoConfig after = forecast(board, task).setup->preparation.repo;
    return after.copy.size() >= before.copy.size() && after.forward.size() >= before.forward.size();
}

class Reaction {
public:
    Reaction(Ledger& ledger, Thread thread, const ThreadReport& report, const Starting& starting)
        : ledger_(ledger), thread_(std::move(thread)), report_(report), starting_(starting) {}

    bool run() {
        const auto task = ledger_.find_task(thread_.task);
        const auto own_pull = ledger_.threads().pull_of(thread_.task);
        const bool can_go_on = task && threads::can_go_on(*task);
        if (!thread_.pull && can_go_on && own_pull && own_pull->is_open()) {
            pass_on_to(*own_pull);
        } else if (!task || !threads::takes_comments(ledger_, thread_, *task)) {
            start_task();
        } else if (thread_.ended) {
            if (thread_.is_mentioned()) {
                refuse({"ended", "following has ended, since " + *thread_.ended});
            }
        } else if (threads::is_at_rest(*task) || task->block() == Block::question ||
                   (thread_.has_request() && delivery::stuck_push_of(ledger_, *task))) {
            consider(*task);
        }
        ledger_.save(thread_);
        return has_round_;
    }

private:
    void stall(const Stall& why) { threads::stall(ledger_, thread_, why); }
    void refuse(const Stall& why) {
        stall(why);
        for (const Comment& said : thread_.waiting) {
            if (thread_.is_request(said)) {
                thread_.refused.insert(said.id);
            }
        }
    }

    /// They are told along with a new mention. If they counted as one, to discard a task that has
    /// used its budget would start another, with a new one.
    void demote_refused() {
        const auto refused = std::exchange(thread_.refused, {});
        for (Comment& said : thread_.waiting) {
            if (refused.contains(said.id)) {
                said.kind = Comment::Kind::remark;
                thread_.need.reset();
            }
        }
    }

    void reload() { thread_ = ledger_.threads().find(thread_.repo, thread_.number).value(); }

    /// Only a look at the pull request shows which commit a round has to start from.
    void pass_on_to(Thread pull) {
        if (thread_.is_mentioned()) {
            for (Comment& said : thread_.take_comments()) {
                said.is_from_issue = true;
                pull.waiting.push_back(std::move(said));
            }
            ledger_.save(pull);
        }
    }

    void start_task() {
        demote_refused();
        if (!thread_.is_mentioned() || !thread_.is_quiet(report_.at) || thread_.frees_workspace ||
            starting_.is_deferred) {
            return;
        }
        if (!starting_.start || report_.item.empty()) {
            if (thread_.pull) {
                stall({"no task", task_name(thread_.task) + " takes no more rounds"});
            } else {
                thread_.waiting.clear();  // They stay new to a job that may start one.
            }
            return;
        }
        try {
            if (const auto id = starting_.start(item_from(parse_json(report_.item)),
                                                {thread_.waiting, report_.number, report_.pull})) {
                reload();
                const Work work{thread_.take_comments()};
                thread_.need.reset();
                if (thread_.pull && thread_.task == id) {
                    // Or a push before the next look would pass for what the task began with.
                    thread_.pull->move_to(report_.pull.value().head, ledger_.now());
                    note_round(work);
                    thread_.owed.value().is_also_for_issue = false;  // This task has no issue.
                }
            }
        } catch (const Error& objection) {
            stall({"held", objection.what(),
                   threads::call_for_person(
                       "its job may not start a task for this; see `pastor watch`")});
        }
    }

    void consider(const Task& task) {
        thread_.need.reset();
        std::visit(Overloaded{[&](Wait) { workspaces::ask_again_for_removal(ledger_, task); },
                              [&](const Stall& why) { refuse(why); },
                              [&](const Work& work) { begin_round(task, work); }},
                   next_round(thread_, report_, task, ledger_.now()));
    }

    void begin_round(const Task& task, const Work& work) {
        const bool has_moved = thread_.pull && thread_.pull->head != thread_.pull->built_on &&
                               !threads::has_unpushed_work(task);
        bool has_logs = false;
        ledger_.save(thread_);
        try {
            has_logs = !work.failures.empty() && may_read_logs(ledger_.board(), task);
            later_rounds::go_on(ledger_, task, prompt_for_work(thread_, work, has_logs, has_moved),
                                work.cause(), work.merges);
        } catch (const Error& refusal) {
            return refuse({fmt::format("refused after round {}", task.round.number), refusal.what(),
                           threads::call_for_person("its task cannot go on; see `pastor watch`")});
        }
        if (has_logs) {
            ledger_.apply(task.id, input::RequireContainment{});
        }
        has_round_ = true;
        reload();
        ++thread_.rounds;
        thread_.question.reset();
        if (!work.comments.empty()) {
            thread_.take_comments();
        }
        if (thread_.pull) {
            note_round(work);
        }
    }

    void note_round(const Work& work) {
        OwnPull& pull = thread_.pull.value();
        pull.stands_back = false;
        pull.set_aside.reset();
        pull.has_tried_merge |= work.merges;
        for (const CiFailure& failure : work.failures) {
            pull.tried_checks.insert(failure.name);
        }
        if (thread_.owed) {
            return;  // This answers a question of that round.
        }
        OwedReply& owed = thread_.owed.emplace(OwedReply{work.subject(), pull.head});
        std::set<std::string> places;
        for (const Comment& said : work.comments) {
            places.insert(said.reply_to);
            owed.is_also_for_issue = owed.is_also_for_issue || said.is_from_issue;
        }
        owed.reply_to = places.size() == 1 ? *places.begin() : "";
    }

    Ledger& ledger_;
    Thread thread_;
    const ThreadReport& report_;
    const Starting& starting_;
    bool has_round_ = false;
};

}  // namespace

bool react(Ledger& ledger, Thread thread, const ThreadReport& report, const Starting& starting) {
    return Reaction(ledger, std::move(thread), report, starting).run();
}

void require_can_follow(const Task& task) {
    if (!threads::can_go_on(task)) {
        throw Error(
            "cannot_follow", "{} cannot follow a pull request, since {}",
            task.id > 0 ? task_name(task.id) : "the task",
            task.setup->takes_feedback && !task.request->interactive ? "it was closed or discarded"
            : task.request->interactive
                ? "it is interactive"
                : fmt::format("agent {} cannot take up its conversation again", task.setup->agent));
    }
}

void direct(Ledger& ledger, const Task& task, const Directions& directions) {
    std::vector<Thread> own = ledger.threads().of_task(task.id);
    auto thread = ledger.threads().pull_of(task.id);
    if (!thread && !own.empty() && (directions.rounds || directions.delay)) {
        thread = own.front();  // Its item's comments count too.
    }
    if (!thread) {
        throw Error("no_pull_request",
                    "{0} has no pull request; open one with `pastor task keep {0} --pr --follow`",
                    task_name(task.id));
    }
    if (!thread->is_open()) {
        return;
    }
    thread->need.reset();
    if (directions.stop) {
        thread->ended = "a person stopped it";
        return ledger.save(*thread);
    }
    require_can_follow(task);
    if (thread->pull && thread->follow.on.empty()) {
        thread->follow.on = FollowSettings::all_triggers();
        thread->has_own_settings = true;
    }
    thread->ended.reset();
    thread->told.erase("ended");
    if (thread->pull) {
        thread->pull->ended_base.clear();
    }
    if (directions.rounds) {
        thread->follow.rounds =
            std::max(thread->follow.rounds, thread->rounds + *directions.rounds);
        thread->failed_round = 0;
        if (auto& pull = thread->pull) {
            pull->stands_back = false;
            pull->tried_checks.clear();
            pull->has_tried_merge = false;
        }
    }
    thread->follow.delay = directions.delay.value_or(thread->follow.delay);
    thread->has_own_settings = thread->has_own_settings || directions.rounds || directions.delay;
    ledger.save(*thread);
}

}  // namespace pastor::following
