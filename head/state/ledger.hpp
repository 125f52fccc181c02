#pragma once

#include "core/routing/router.hpp"
#include "core/store/job_store.hpp"

namespace pastor {

/// Several times what an honest keeper can send for one round.
constexpr std::int64_t kMaxRoundBytes = 64 << 20;

/// What a committed turn leaves for the outside world.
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
};

/// The head's state, in memory and on disk, changed one turn at a time.
///
/// A turn is one transaction, and nothing that it decides is sent or printed until that has
/// committed. So whatever a machine or a user has been told survives a crash at any point. The
/// ledger has no clock, socket or process: the time comes in, and `Effects` go out.
class Ledger {
public:
    Ledger(Store& store, Time now, StringMap head_folders = {});

    /// If `work` or the commit throws, memory and disk are as they were before.
    Effects transaction(Time now, const std::function<void()>& work);

    Time now() const { return now_; }
    Store& store() { return store_; }
    JobStore& job_store() { return job_store_; }
    const Board& board() const { return board_; }
    const Config& config() const { return board_.config; }

    /// A copy to change and `save`. Throws if there is none.
    Task task(TaskId id);
    std::optional<Task> find_task(TaskId id);

    /// Stores the task, and records an event if its state is a new one.
    void save(Task task);
    void save(Lease lease);
    void drop_lease(const std::string& name);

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
    /// When a hold, a daily budget or a pool's wait next ends, for which a turn has to be taken.
    std::optional<Time> next_release() const;
    /// Holds until that routing, which has to ask again for any later one.
    void route_again_at(Time time) { route_at_ = std::min(time, route_at_.value_or(time)); }

    void note_request() { effects_.asked = true; }
    void note_key_change() { effects_.keys_changed = true; }

    /// Dropped if the machine is not connected: it is told everything again when it is.
    void send(const std::string& machine, HeadFrame frame);

    void record(const std::string& type, const Task& task, Json detail);
    void record_machine(const std::string& type, const std::string& machine);
    void record_job(const std::string& type, const std::optional<std::string>& job, Json detail);
    void record_lease(const std::string& type, const Lease& lease,
                      const std::optional<std::string>& error = {});

    void add_audit(TaskId task, Time at, const std::string& record);

    /// These run inside the turn, so that what they store is committed with its cause.
    std::function<void(const Json& record)> on_event = [](const Json&) {};
    std::function<void(const Task&)> on_finished = [](const Task&) {};

    std::function<void()> on_parcel = [] {};

    /// Whether anything has changed that could move the queue, since this was last asked.
    bool take_need_to_route() { return std::exchange(need_to_route_, false); }

    /// The latest of each running sandbox.
    std::map<TaskId, Gauge> gauges;
    /// How many tasks have finished since the head started, by state.
    std::map<std::string, std::int64_t> finishes;

private:
    void load();
    void load_spending();
    void catch_up_with_clock();
    void add_event(std::optional<TaskId> task, Json record);

    Store& store_;
    JobStore job_store_{store_};
    Board board_;
    Time now_;
    Time tomorrow_;
    std::optional<Time> route_at_;
    Effects effects_;
    bool memory_changed_ = false;
    bool need_to_route_ = true;
    std::int64_t touches_ = 0;
};

}  // namespace pastor
