#pragma once

#include <memory>

#include "core/base/files.hpp"
#include "core/tasks/lease.hpp"
#include "core/tasks/task.hpp"

namespace pastor {

struct ReplyInFlight {
    TaskId task = 0;
    Charge estimate;
};

/// A queued task that the head does not keep in memory.
struct TailEntry {
    TaskId task = 0;
    std::int64_t lane = 0;
    Time queued_at;
};

struct TaskFilter {
    /// Without this, only live tasks and finished ones that nobody has looked at.
    bool all = false;
    /// Empty lists do not narrow.
    Strings flocks = {};
    std::vector<State> states = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> job = {};
    std::optional<TaskId> before = {};
    int limit = 200;
    /// Quick, however long the queue is. Not with `all`.
    bool without_queued = false;
};

/// A row of a table that only grows, with the place to read on from.
struct Entry {
    std::int64_t cursor;
    std::string text;
};

/// An event as it is kept: JSON that says how its record differs from a base.
struct StoredEvent {
    std::int64_t seq = 0;
    std::optional<TaskId> task = {};
    /// A template, which is stored once however many tasks share it. Nothing stands for the task's
    /// previous event, and "" for no base: `change` is then the whole record.
    std::optional<std::string> base = "";
    std::string change = {};
    /// What people and agents wrote. It is kept apart, and goes when the task is pruned.
    std::string text = {};

    bool is_whole() const { return base && base->empty(); }
};

/// Where a job's task came from, as it stood when the task was made. Both are JSON.
struct Source {
    std::string item;
    /// The connector and its settings, so that an answer goes where the item came from.
    std::string reply_to;
};

/// Long text that belongs to a task, and is kept in pieces. The last three have names. All but a
/// diff and a service's output are in hexadecimal.
enum class Piece { diff, bundle, conversation, pull, service, attachment, file };
constexpr auto names(Piece) {
    return std::array{"diff", "bundle", "conversation", "pull", "service", "attachment", "file"};
}

struct PieceKey {
    PieceKey(Piece of) : text(name_of(of)) {}  // NOLINT(google-explicit-constructor)
    PieceKey(Piece of, const std::string& name) : text(name_of(of) + "/" + name) {}

    std::string text;
};

struct Pruned {
    TaskId id;
    /// The machine that has what is left of its workspace; else empty.
    std::string leftovers_on;
};

struct Outcome {
    TaskId id;
    std::string state;
    std::string machine;
    std::string error;
    /// Its summary's.
    std::string outcome;
};

/// The columns that spending can be summed by.
enum class SpendingKey { day, flock, job, agent, model, provider, task };
constexpr auto names(SpendingKey) {
    return std::array{"day", "flock", "job", "agent", "model", "provider", "task"};
}

struct SpendingRow {
    Strings keys;
    Usage usage;
};

/// What the audit trail has on one task.
struct Trail {
    /// Those that its sandbox connected to.
    Strings hosts;
    std::int64_t refusals = 0;
};

struct Trust {
    std::string machine;
    std::string repo;
    Time at;
};

/// The head's SQLite database. A commit is on disk when it returns.
class Store {
public:
    /// Creates or migrates it; a file that is not this release's to use is refused and left as is.
    explicit Store(const fs::path& file);
    ~Store();

    void begin();
    void commit();
    /// Harmless outside a transaction.
    void roll_back() noexcept;
    /// Grows with each row that is written.
    std::int64_t writes() const;
    /// A whole and compact copy, as of one moment. It delays no writer.
    void copy_to(const fs::path& file);
    /// What deletions have left unused in the file.
    std::int64_t free_bytes();
    /// Shortens the file by up to that much, as of the next `erase_log`. Says if more can go.
    bool release_space(std::int64_t bytes);
    /// Empties the write-ahead log, which keeps what was deleted. Not inside a transaction.
    void erase_log() noexcept;

    std::optional<std::string> meta(const std::string& key);
    void set_meta(const std::string& key, const std::string& value);

    TaskId last_task_id();
    void set_last_task_id(TaskId id);

    /// Without `unread`, that stays as it is.
    void save(const Task& task, std::optional<bool> unread = {});
    /// For a task of which only `round.seq`, `round.bytes` and `updated_at` have changed.
    void save_progress(const Task& task);
    /// Ties a task to the random token that it was submitted with, so a repeat finds it.
    void set_token(TaskId id, const std::string& token);
    std::optional<TaskId> task_with_token(const std::string& token);
    /// The same for a follow-up. False if the task has had that token before.
    bool add_send_token(TaskId id, const std::string& token);
    std::optional<Task> task(TaskId id);
    bool has_task(TaskId id);
    std::int64_t task_count();
    /// Without those in the tail of a lane.
    std::vector<Task> live_tasks();
    /// Holds until the task is next saved.
    void add_to_tail(const TailEntry& entry);
    /// By task.
    std::vector<TailEntry> lane_tails();
    /// Newest first.
    std::vector<Task> list(const TaskFilter& filter);
    /// Deletes one such task, with its prompts and output, unless its workspace is held, its pull
    /// request is followed or it is `spared`.
    std::optional<Pruned> prune_one(const std::vector<State>& states, Time finished_by,
                                    const std::vector<TaskId>& spared = {});

    std::vector<Task> finished_with_held_workspaces(const std::optional<std::string>& machine = {});
    /// Of the tasks that are left in that range.
    std::vector<Outcome> outcomes(TaskId first, TaskId last);

    /// Finished tasks that nobody has looked at, newest first.
    std::vector<Task> inbox(std::optional<TaskId> before, int limit);
    std::int64_t inbox_size();
    /// Those of the inbox that failed, went stale, or have a summary that says that work is left.
    std::vector<Task> troubled(std::optional<TaskId> before, int limit);
    std::int64_t troubled_count();
    /// Finished tasks whose change could not be kept, and still waits for a decision.
    std::vector<Task> not_kept();
    /// Takes a finished task out of the inbox and the plain `task list`.
    void mark_seen(TaskId id);
    void mark_unread(TaskId id);
    /// Marks as seen up to `limit` of the inbox that match, and returns how many they were.
    int dismiss(const std::optional<std::vector<TaskId>>& ids, std::optional<State> state,
                int limit);

    void add_piece(TaskId task, const PieceKey& key, const std::string& text);
    void drop_pieces(TaskId task, const PieceKey& key);
    std::optional<Entry> piece_after(TaskId task, const PieceKey& key, std::int64_t cursor);
    std::string joined_pieces(TaskId task, const PieceKey& key);
    /// The length of each text of that kind, by its name.
    std::map<std::string, std::int64_t> piece_sizes(TaskId task, Piece kind);

    /// Keeps the bundle that the task of `change` has now, for `task` to start from.
    void hold_start_bundle(TaskId task, const Change& change, Piece kind = Piece::bundle);
    /// The same for the bundle that `other` starts from.
    void share_start_bundle(TaskId task, TaskId other);
    void drop_start_bundle(TaskId task);
    std::optional<std::string> start_bundle(TaskId task);

    void set_prompt(TaskId task, int round, const std::string& text);
    std::string prompt(TaskId task, int round, std::size_t max_chars = kMaxPromptBytes);
    void set_source(TaskId task, const Source& source);
    std::optional<Source> source(TaskId task);
    void save_plan(const Plan& plan);
    /// Of the latest round that was placed.
    std::optional<Plan> plan(TaskId task);
    void save_round(TaskId task, const Round& round);
    /// The earlier ones, each followed by its checks, and then its latest.
    std::vector<Round> rounds(const Task& task);
    void save_summary(TaskId task, const Summary& summary);
    std::vector<Summary> summaries(TaskId task);

    /// Appends to the pane, and drops the tail that this text supersedes.
    void add_output(TaskId task, const std::string& text);
    void set_tail(TaskId task, const std::string& text);
    std::string tail(TaskId task);
    /// The last lines of the pane without its tail, and the cursor after them.
    Entry last_output(TaskId task, std::size_t lines);
    std::optional<Entry> output_after(TaskId task, std::int64_t cursor);

    /// Gives it the next `seq` unless it has one, and returns that.
    std::int64_t add_event(const StoredEvent& event);
    void remove_event(std::int64_t seq);
    std::vector<StoredEvent> events_after(std::int64_t seq, std::optional<TaskId> task, int limit);
    /// The task's events before `seq`, from the last one that has a base. Oldest first.
    std::vector<StoredEvent> events_leading_to(std::int64_t seq, TaskId task);
    std::int64_t last_event();
    /// The number that the next will get.
    std::int64_t next_event();
    void remove_event_texts(TaskId task);
    /// A task that release 1.0.0 pruned, whose events still have their text. Each is given once.
    std::optional<TaskId> take_task_to_erase();

    void add_audit(TaskId task, Time at, const std::string& record);
    std::vector<Entry> audit_after(std::int64_t seq, std::optional<TaskId> task, Time since,
                                   int limit);
    std::int64_t last_audit();
    Trail trail_of(TaskId task);
    /// Deletes up to `limit` records from before that time, and none after `last`. Says how many.
    int prune_audit(Time before, std::int64_t last, int limit);

    void add_spending(const std::string& day, const Task& task, const Charge& charge);
    /// Outside a transaction. It survives the head's death, but does not wait for the disk.
    std::int64_t add_reply_in_flight(const ReplyInFlight& reply);
    void remove_reply_in_flight(std::int64_t id);
    std::vector<ReplyInFlight> take_replies_in_flight();
    /// Those that the task has used, the costliest first.
    Strings models_of(const Task& task);
    /// From the day `since` on. `by` may not be empty. In the order of the keys, or else only so
    /// many of the `costliest`.
    std::vector<SpendingRow> spending(const std::vector<SpendingKey>& by, const std::string& since,
                                      std::optional<int> costliest = {});

    /// These return whether anything changed.
    bool add_trust(const Trust& trust);
    bool remove_trust(const std::string& machine, const std::string& repo);
    std::vector<Trust> trust();

    void set_cordon(const std::string& machine, const std::optional<std::string>& reason);
    StringMap cordons();

    void save(const Lease& lease);
    void drop_lease(const std::string& name);
    Leases leases();

private:
    friend class ButtonStore;
    friend class JobStore;
    friend class SearchStore;
    friend class ThreadStore;
    class Connection;
    std::unique_ptr<Connection> db_;
};

}  // namespace pastor
