#include "head/state/following.hpp"

#include "core/base/json.hpp"
#include "core/tasks/input.hpp"
#include "head/state/actions.hpp"
#include "head/state/thread_posts.hpp"
#include "head/state/threads.hpp"

namespace pastor::following {
namespace {

using threads::Stall;

/// A check that never reports must not hold back the round for one that has failed.
constexpr Seconds kLongestWaitForCi = std::chrono::minutes(30);
constexpr const char* kConflictKey = "conflict";

std::string key_of(const CiFailure& failure) { return "check " + failure.name; }

class Reaction {
public:
    Reaction(Ledger& ledger, Thread thread, const ThreadReport& report, const StartTask& start)
        : ledger_(ledger), thread_(std::move(thread)), report_(report), start_(start) {}

    bool run() {
        const auto task = ledger_.find_task(thread_.task);
        const auto own_pull = ledger_.threads().pull_of(thread_.task);
        bool has_round = false;
        if (!thread_.pull && own_pull && own_pull->is_open()) {
            pass_on_to(*own_pull);
        } else if (!task || !threads::can_go_on(*task) || (!thread_.pull && own_pull)) {
            start_task();
        } else if (thread_.ended) {
            if (is_mentioned()) {
                stall({"ended", "following has ended, since " + *thread_.ended});
            }
        } else if (threads::is_at_rest(*task) || task->block() == Block::question) {
            thread_.need.reset();
            has_round = consider(*task);
        }
        ledger_.save(thread_);
        return has_round;
    }

private:
    void stall(const Stall& why) { threads::stall(ledger_, thread_, why); }
    void reload() { thread_ = ledger_.threads().find(thread_.repo, thread_.number).value(); }

    bool is_mentioned() const {
        return std::any_of(thread_.waiting.begin(), thread_.waiting.end(),
                           [](const Comment& said) { return said.kind == Comment::Kind::mention; });
    }

    /// Whether the writers have said all that they are going to, for now.
    bool is_quiet() const {
        return std::all_of(thread_.waiting.begin(), thread_.waiting.end(),
                           [&](const Comment& said) {
                               return thread_.follow.delay == Seconds(0) ||
                                      said.at + thread_.follow.delay <= report_.at;
                           });
    }

    std::vector<Comment> take_comments() {
        for (const Comment& said : thread_.waiting) {
            thread_.seen.insert(said.id);
        }
        return std::exchange(thread_.waiting, {});
    }

    /// Only a look at the pull request shows which commit a round has to start from.
    void pass_on_to(Thread pull) {
        if (is_mentioned()) {
            for (Comment& said : take_comments()) {
                said.is_from_issue = true;
                pull.waiting.push_back(std::move(said));
            }
            ledger_.save(pull);
        }
    }

    void start_task() {
        if (!is_mentioned() || !is_quiet()) {
            return;
        }
        if (!start_ || report_.item.empty()) {
            if (thread_.pull) {
                return stall({"no task", task_name(thread_.task) + " takes no more rounds"});
            }
            take_comments();
            return;
        }
        try {
            if (start_(item_from(parse_json(report_.item)),
                       {thread_.waiting, report_.number, report_.pull})) {
                reload();
                take_comments();
                thread_.need.reset();
            }
        } catch (const Error& objection) {
            stall({"held", objection.what(),
                   "its job may not start a task for this; see `pastor watch`"});
        }
    }

    bool is_ci_over() const {
        const PullReport& pull = report_.pull.value();
        return (pull.ci != CiState::pending && !pull.awaits_base) ||
               thread_.pull.value().head_since + kLongestWaitForCi <= ledger_.now();
    }

    /// Adds what is wrong with the pull request's latest commit. Returns why it needs a person, if
    /// something is wrong that no round is to be started for.
    std::optional<Stall> add_faults(Work& work) const {
        const OwnPull& pull = thread_.pull.value();
        const auto lasting = [&](const std::string& key, const char* what) {
            return Stall{key + " " + pull.head,
                         fmt::format("{} at {:.12}, after a round for that", what, pull.head)};
        };
        if (pull.has_conflict && thread_.follows(Trigger::conflicts)) {
            work.merges = !pull.handled.contains(kConflictKey);
            return lasting(kConflictKey, "it still conflicts with its base");
        }
        if (!thread_.follows(Trigger::checks)) {
            return std::nullopt;
        }
        std::optional<Stall> why;
        if (pull.ci == CiState::needs_approval) {
            why = {"approval " + pull.head, "CI waits for someone's approval"};
        }
        for (const CiFailure& failure : report_.pull.value().failures) {
            if (pull.handled.contains(key_of(failure))) {
                why = lasting("checks", "CI still fails");
            } else if (!failure.fails_on_base && is_ci_over()) {
                work.failures.push_back(failure);
            }
        }
        return why;
    }

    bool consider(const Task& task) {
        if (thread_.has_request() && !is_quiet()) {
            return false;
        }
        Work work{thread_.has_request() ? thread_.waiting : std::vector<Comment>{}};
        const auto& workspace = task.workspace;
        const bool is_stuck = thread_.pull && !task.live() &&
                              (thread_.failed_round == task.round.number ||
                               (workspace && workspace->is_undecided() && thread_.is_followed()));
        std::optional<Stall> why;
        if (is_stuck) {
            why = threads::stall_after_round(task);
        } else if (thread_.pull && !task.live()) {
            why = add_faults(work);
        }
        if (thread_.pull && thread_.pull->stands_back && !is_mentioned()) {
            if (!work.empty()) {
                stall(stall_for_push());
            }
            return false;
        }
        if (!work.empty()) {
            why = obstacle_to(task, work);
        }
        if (why) {
            stall(*why);
        }
        return !why && !work.empty() && is_ready_for(task, work) && begin_round(task, work);
    }

    Stall stall_for_push() const {
        return {fmt::format("push after round {}", thread_.rounds),
                thread_.mention.empty()
                    ? "someone has pushed, so it stands back"
                    : fmt::format("someone has pushed, so it stands back until a comment says `{}`",
                                  thread_.mention)};
    }

    /// Whether the workspace has to begin with something else than the task's own change.
    bool needs_commits(const Task& task, const Work& work) const {
        const auto change = task.change();
        return thread_.pull && task.workspace && !task.workspace->is_undecided() &&
               (work.merges || !change || change->tip != thread_.pull->head);
    }

    std::optional<Stall> obstacle_to(const Task& task, const Work& work) const {
        const std::string follow = "pastor task follow " + task_name(task.id);
        if (const int most = thread_.follow.rounds; thread_.rounds >= most) {
            return Stall{
                fmt::format("rounds {}", most),
                fmt::format(
                    "it has had {} round{}, which is its limit; `{} --rounds N` allows more",
                    thread_.rounds, thread_.rounds == 1 ? "" : "s", follow)};
        }
        if (const auto reached = task.setup->limits.reached_by(task.counted())) {
            return Stall{fmt::format("limit in round {}", task.round.number),
                         fmt::format("its task has reached its {}; `{} {} N` allows more",
                                     reached->limit, follow, reached->flag)};
        }
        if (!needs_commits(task, work)) {
            return std::nullopt;
        }
        if (task.workspace.value().stays) {
            return Stall{
                fmt::format("stays in round {}", task.round.number),
                fmt::format("its workspace holds other work; see `pastor task describe {}`",
                            task_name(task.id))};
        }
        const auto& why = report_.pull.value().no_commits;
        return why ? std::optional(Stall{*why, *why}) : std::nullopt;
    }

    /// A workspace that is still there would be used as it is.
    bool is_ready_for(const Task& task, const Work& work) const {
        if (!needs_commits(task, work)) {
            return true;
        }
        const auto& commits = thread_.pull.value().commits;
        return commits && (!work.merges || commits->merge) &&
               (task.lease || task.workspace.value().removal == Workspace::Removal::none);
    }

    bool begin_round(const Task& task, const Work& work) {
        const bool has_logs = task.setup->contained() && !work.failures.empty();
        const bool has_moved = thread_.pull && thread_.pull->head != thread_.pull->built_on;
        ledger_.save(thread_);
        try {
            actions::go_on(ledger_, task, prompt_for_work(thread_, work, has_logs, has_moved),
                           work.cause(), work.merges);
        } catch (const Error& refusal) {
            stall({fmt::format("refused after round {}", task.round.number), refusal.what(),
                   "its task cannot go on; see `pastor watch`"});
            return false;
        }
        if (has_logs) {
            ledger_.apply(task.id, input::RequireContainment{});
        }
        reload();
        ++thread_.rounds;
        thread_.question.reset();
        if (!work.comments.empty()) {
            take_comments();
        }
        if (thread_.pull) {
            note_round(work);
        }
        return true;
    }

    void note_round(const Work& work) {
        OwnPull& pull = thread_.pull.value();
        pull.stands_back = false;
        pull.set_aside.reset();
        if (work.merges) {
            pull.handled.insert(kConflictKey);
        }
        for (const CiFailure& failure : work.failures) {
            pull.handled.insert(key_of(failure));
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
    const StartTask& start_;
};

}  // namespace

bool react(Ledger& ledger, Thread thread, const ThreadReport& report, const StartTask& start) {
    return Reaction(ledger, std::move(thread), report, start).run();
}

void require_can_follow(const Task& task) {
    if (!threads::can_go_on(task)) {
        throw Error(
            "cannot_follow", "{} cannot follow a pull request, since {}",
            task.id > 0 ? task_name(task.id) : "the task",
            task.setup->takes_feedback && !task.request.interactive ? "it was closed or discarded"
            : task.request.interactive
                ? "it is interactive"
                : fmt::format("agent {} cannot take up its conversation again", task.setup->agent));
    }
}

void direct(Ledger& ledger, const Task& task, const Orders& orders) {
    std::vector<Thread> own = ledger.threads().of_task(task.id);
    auto thread = ledger.threads().pull_of(task.id);
    if (!thread && !own.empty() && (orders.rounds || orders.delay)) {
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
    if (orders.stop) {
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
    if (orders.rounds) {
        thread->follow.rounds = thread->rounds + *orders.rounds;
        thread->failed_round = 0;
        if (auto& pull = thread->pull) {
            pull->stands_back = false;
            pull->handled.clear();
        }
    }
    thread->follow.delay = orders.delay.value_or(thread->follow.delay);
    thread->has_own_settings = thread->has_own_settings || orders.rounds || orders.delay;
    ledger.save(*thread);
}

}  // namespace pastor::following
