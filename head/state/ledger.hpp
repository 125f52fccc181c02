#pragma once

#include "core/events/type.hpp"
#include "core/routing/router.hpp"
#include "core/store/job_store.hpp"
#include "core/store/thread_store.hpp"
#include "head/state/undo_log.hpp"

namespace pastor {

/// Several times what an honest keeper can send for one round.
constexpr std::int64_t kMaxRoundBytes = 64 << 20;

struct Job;
struct TaskInput;

/// Something that has happened. It is good only until the task or the config next changes.
struct Event {
    EventType type;
    const Task* task = nullptr;
    const Machine* machine = nullptr;
    std::optional<std::string> job = {};
    /// The task that it is listed under.
    std::optional<TaskId> filed_under = {};
    /// Null if it has none.
    const Json& detail;
};

/// What a committed transaction leaves for the outside world.
struct Effects {
    struct Send {
        std::string machine;
        HeadFrame frame;
    };
    std::vector<Send> frames;
    /// Records, each a line of JSON.
    Strings events;
    bool audited = false;
    /// A request has come that a model may answer.
    bool asked = false;
    /// A provider's key may have changed.
    bool keys_changed = false;
    bool leases_changed = false;
    bool outbox_changed = false;
    bool threads_changed = false;
};

/// A running task's diff, while its machine sends it. It is never stored.
struct LiveDiff {
    std::optional<event::Changed> changed;
    std::string text;
    std::optional<std::string> error;
    bool is_whole = false;
};

/// The head's state, in memory and on disk, changed one transaction at a time.
///
/// Nothing that a transaction decides is sent or printed until it has committed. So whatever a
/// machine or a user has been told survives a crash at any point. The ledger has no clock, socket
/// or process: the time comes in, and `Effects` go out.
class Ledger {
public:
    static constexpr std::size_t kMostInMemory = 4000;

    /// Once it holds `most_in_memory` tasks, one that joins others in a lane is left in the store.
    Ledger(Store& store, Time now, StringMap head_folders = {},
           std::size_t most_in_memory = kMostInMemory);

    /// If `work` or the commit throws, memory and disk are as they were before.
    Effects transaction(Time now, const std::function<void()>& work);

    Time now() const { return now_; }
    Store& store() { return store_; }
    JobStore& job_store() { return job_store_; }
    /// To change one, use `save`.
    ThreadStore& threads() { return thread_store_; }
    const Board& board() const { return board_; }
    const Config& config() const { return board_.config; }

    /// A copy. Throws if there is none.
    Task task(TaskId id);
    std::optional<Task> find_task(TaskId id);

    /// Gives a draft the next id, and queues its first round.
    TaskId add(Task draft);

    /// The only way to change a task: runs `step`, stores the result, and carries out its effects.
    /// Returns the task as it is now.
    Task apply(TaskId id, const TaskInput& input);

    void save(const Thread& thread);
    void save(Lease lease);
    void drop_lease(const std::string& name);

    /// Not inside a transaction: a config is in force once it has been read.
    void set_config(Config config);
    /// The part of a machine's state that is not stored.
    MachineState& machine(const std::string& name);
    /// Moves the queue only if it decides anything.
    void set_room(const std::string& name, const Room& room);

    /// Differs whenever anything that a person can see may have changed.
    std::int64_t revision() const { return store_.writes() + touches_; }
    /// For such a change that is not stored.
    void touch() { ++touches_; }
    void set_cordon(const std::string& machine, const std::optional<std::string>& reason);
    /// Returns whether that changed anything.
    bool set_trust(const std::string& machine, const std::string& repo, bool trusted);

    void set_hold(const std::string& account, const std::optional<Hold>& hold);
    /// Adds to the day's spending.
    void book(const Task& task, const Charge& charge);
    /// When a hold, a daily budget or a pool's wait next ends, for which a transaction has to run.
    std::optional<Time> next_release() const;
    /// Holds until that routing, which has to ask again for any later one.
    void route_again_at(Time time);

    void note_request() { effects_.asked = true; }
    void note_outbox_change() { effects_.outbox_changed = true; }
    void note_key_change() { effects_.keys_changed = true; }

    /// Dropped if the machine is not connected: it is told everything again when it is.
    void send(const std::string& machine, HeadFrame frame);

    void record(EventType type, const Task& task, const Json& detail);
    void record_machine(EventType type, const std::string& machine);
    void record_job(EventType type, const std::optional<std::string>& job, const Json& detail);
    void record_lease(EventType type, const Lease& lease,
                      const std::optional<std::string>& error = {});

    /// Hands the record of an event to the hooks and to `Effects::events`, and leaves it as it was.
    void publish(std::int64_t seq, Json& record);

    void add_audit(TaskId task, Time at, const std::string& record);

    /// These run inside the transaction, so that what they store is committed with its cause.
    std::function<void(const Event&)> recorder = [](const Event&) {};
    std::function<void(const Json& record)> on_event = [](const Json&) {};
    std::function<void(const Task&)> on_finished = [](const Task&) {};

    /// Null if there is no such job.
    std::function<std::shared_ptr<const Job>(const std::string&)> find_job =
        [](const std::string&) { return nullptr; };
    /// Every secret that the head knows of, and that the task could have come across.
    std::function<StringMap(const Task&)> secrets_of = [](const Task&) { return StringMap{}; };

    /// Whether anything has changed that could move the queue, since this was last asked.
    bool take_need_to_route() { return std::exchange(need_to_route_, false); }

    /// The tasks that wait for others, and for which something may have changed since this was last
    /// asked.
    std::set<TaskId> take_tasks_to_revisit();
    /// Those that have ended or asked a question since then, or whose change has moved on.
    std::set<TaskId> take_tasks_with_news();
    bool has_tasks_to_revisit() const { return !to_revisit_.empty() || !with_news_.empty(); }

    /// The one that is on its way for this task, for as long as someone waits for it.
    std::weak_ptr<LiveDiff>& live_diff(TaskId id);
    /// The same, to add to. Null if nobody waits for more.
    std::shared_ptr<LiveDiff> unfinished_diff(TaskId id);

    /// The latest of each running sandbox.
    const std::map<TaskId, Gauge>& gauges() const { return gauges_; }
    void set_gauge(TaskId id, const std::optional<Gauge>& gauge);

    /// How many tasks have finished in this state since the head started.
    std::int64_t finishes(State state) const;

private:
    Task advance(Task task, const TaskInput& input);
    void load_live_tasks();
    std::optional<Task> take_off_board(TaskId id);
    void put_on_board(Task task);
    /// Unlike those two, this is undone if the transaction fails.
    void remove_live(TaskId id);
    /// It may leave the task in the store, if that is behind another in its lane.
    void add_live(const Task& task);
    void revisit_dependents(TaskId id);
    std::set<TaskId> take(std::set<TaskId>& ids);
    void record_step(EventType type, const Task& task);
    void load_spending();
    void catch_up_with_clock();

    Store& store_;
    JobStore job_store_{store_};
    ThreadStore thread_store_{store_};
    std::size_t most_in_memory_;
    Board board_;
    Time now_;
    Time tomorrow_;
    std::optional<Time> route_at_;
    Effects effects_;
    UndoLog undo_;
    std::set<TaskId> to_revisit_;
    std::set<TaskId> with_news_;
    std::map<TaskId, std::weak_ptr<LiveDiff>> live_diffs_;
    std::map<TaskId, Gauge> gauges_;
    std::map<State, std::int64_t> finishes_;
    bool need_to_route_ = true;
    std::int64_t touches_ = 0;
};

}  // namespace pastor
