#pragma once

#include "core/api/task_row.hpp"

// What waits for a person: the needs that `watch` prints, and the inbox.
namespace pastor::api {

struct NeedRow {
    std::string kind = {};
    std::string subject = {};
    std::string text = {};
    /// The command that deals with it.
    std::string next = {};
    std::optional<TaskId> task = {};
    /// For the kind "more": how many a limit left out.
    IfSet<std::int64_t> count = {};
    IfSet<Timestamp> at = {};
    /// Of its task.
    IfSet<std::string> title = {};
    IfSet<std::string> repo = {};
    /// Of one that failed and handed in no summary.
    IfSet<std::string> last_output = {};
};
PASTOR_JSON(NeedRow);

struct NeedPage {
    std::vector<NeedRow> needs = {};
    std::int64_t cursor = 0;
};
PASTOR_JSON(NeedPage);

/// What needs a person now, unless it goes on from a `cursor`; then each new need.
struct Watch {
    static constexpr const char* kName = "watch";
    static constexpr bool kRepeatable = true;
    using Reply = std::vector<NeedRow>;
    using Update = NeedPage;
    /// Ends after the present needs.
    bool now = false;
    /// A task that ends well is a need too.
    bool all = false;
    std::optional<std::int64_t> cursor = {};
};
PASTOR_JSON(Watch);

/// A finished task, as the inbox shows it.
struct OutcomeRow {
    TaskId id = 0;
    Name<State> state = {};
    std::string title = {};
    std::string job = {};
    std::optional<std::string> machine = {};
    std::optional<std::string> error = {};
    std::optional<SummaryRow> summary = {};
    std::optional<std::string> diffstat = {};
    std::optional<Name<Workspace::State>> workspace = {};
    std::optional<Usage> usage = {};
    Strings links = {};
    std::optional<Timestamp> finished_at = {};
    Seconds finished_secs_ago = {};
    std::optional<std::string> repo = {};
    std::string agent = {};
    std::optional<std::string> model = {};
    /// From its first start, with its checks and reviews.
    std::optional<Seconds> duration_secs = {};
    /// As in `TaskRow`.
    std::optional<bool> verified = {};
    bool checks_outdated = false;
    std::vector<CheckRow> checks = {};
    std::optional<ProofRow> proof = {};
    std::optional<ReviewRow> review = {};
};
PASTOR_JSON(OutcomeRow);

/// The best first. A single task stands for all of its tries.
struct TaskCompare {
    static constexpr const char* kName = "task.compare";
    static constexpr std::array kRequired{"ranges"};
    using Reply = std::vector<OutcomeRow>;
    TaskRanges ranges = {};
};
PASTOR_JSON(TaskCompare);

struct InboxPage {
    std::int64_t total = 0;
    /// How many of them failed, went stale or left work undone.
    std::int64_t troubled = 0;
    /// Newest first.
    std::vector<OutcomeRow> outcomes = {};
};
PASTOR_JSON(InboxPage);

struct InboxList {
    static constexpr const char* kName = "inbox";
    using Reply = InboxPage;
    std::optional<int> limit = {};
    std::optional<TaskId> before = {};
    bool troubled = false;
};
PASTOR_JSON(InboxList);

struct Dismissed {
    int dismissed = 0;
    /// It stopped so that no other request waits long, and is to be asked again.
    bool more = false;
};
PASTOR_JSON(Dismissed);

struct InboxDismiss {
    static constexpr const char* kName = "inbox.dismiss";
    using Reply = Dismissed;
    std::optional<std::vector<TaskId>> ids = {};
    std::optional<State> state = {};
};
PASTOR_JSON(InboxDismiss);

}  // namespace pastor::api
