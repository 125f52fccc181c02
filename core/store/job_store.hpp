#pragma once

#include "core/jobs/item.hpp"
#include "core/jobs/outbox_entry.hpp"
#include "core/jobs/schedule.hpp"
#include "core/store/store.hpp"

namespace pastor {

/// The tables of jobs, their items and the outbox. They share the store's transactions.
class JobStore {
public:
    explicit JobStore(Store& store) : db_(*store.db_) {}

    JobState state(const std::string& job);
    void save(const std::string& job, const JobState& state);

    /// Nothing for a key that the job has never met.
    std::optional<ItemState> item_state(const std::string& job, const std::string& key);
    std::optional<Item> item(const std::string& job, const std::string& key);
    /// Adds the item, or brings an untaken one up to date. Returns the state that it is in.
    ItemState offer(const std::string& job, const Item& item);
    /// Forgets an untaken item, and any versions of it (`KEY@…`).
    void withdraw(const std::string& job, const std::string& key);
    void withdraw_all_but(const std::string& job, const std::set<std::string>& keys);
    void forget_left(const std::string& job);
    /// With the reason that it is held, if it is. False if there is no such item.
    bool set_item_state(const std::string& job, const std::string& key, ItemState state,
                        const std::optional<std::string>& reason = {});
    /// In the order that they are to be taken.
    Strings waiting_keys(const std::string& job);
    std::int64_t waiting_count(const std::string& job);
    std::vector<HeldItem> held_items(const std::string& job, int limit);
    /// "taken", "left", "held" and "deferred".
    std::map<std::string, std::int64_t> item_counts(const std::string& job);

    /// Gives it its id.
    void add(OutboxEntry& entry);
    void save(const OutboxEntry& entry);
    void remove(const OutboxEntry& entry);
    std::optional<OutboxEntry> entry(std::int64_t id);
    /// The latest, oldest first; without `all`, only those that are neither sent nor dropped. Hooks
    /// are the first to be left out.
    std::vector<OutboxEntry> entries(bool all, int limit);
    /// The task's push that is neither sent nor dropped.
    std::optional<OutboxEntry> unsettled_push(TaskId task);
    /// The lane's entries that are pending, oldest first.
    std::vector<OutboxEntry> pending_in(const std::string& lane);
    /// Those that wait for a person, to be reviewed or because they failed. Oldest first.
    std::vector<OutboxEntry> stuck_entries(int limit);
    /// Deletes the sent and dropped entries of pruned tasks. Returns how many others they have.
    std::int64_t prune_entries();
    /// The next pending entry of each lane: the oldest hook, or whichever other is due first.
    std::vector<OutboxEntry> lane_heads();
    /// Of those that are neither sent nor dropped, by state.
    std::map<std::string, std::int64_t> entry_counts();

private:
    Store::Connection& db_;
};

}  // namespace pastor
