#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"
#include "core/spending/usage.hpp"

// What happens in a round. A keeper numbers these in its journal, and the head applies each once.
namespace pastor {

enum class Ending {
    finished,
    /// The agent finished its turn by asking the person something.
    question,
    failed,
    timed_out,
    stopped,
    /// Nothing was started, because the machine lacks the repo, the agent or its login.
    lacking,
    /// It reached its own limits, or a daily budget.
    spent,
    /// The model's account is at a usage limit, or has no login.
    limited,
    logged_out,
    /// Nothing was started, because the repo's own file has checks and the task is in place.
    needs_workspace,
};
constexpr auto names(Ending) {
    return std::array{"finished", "question", "failed",  "timed_out",  "stopped",
                      "lacking",  "spent",    "limited", "logged_out", "needs_workspace"};
}

/// What a reviewer makes of a change.
enum class ReviewVerdict { approve, object };
constexpr auto names(ReviewVerdict) { return std::array{"approve", "object"}; }

/// A limit that ends a sandbox which passes it. Each is named for its key in `sandbox`.
enum class SandboxLimit { memory, pids, disk };
constexpr auto names(SandboxLimit) { return std::array{"memory", "pids", "disk"}; }

/// For each wall around a guarded round that its machine could not raise, the reason.
struct Walls {
    /// The ruling on each program start.
    std::optional<std::string> no_guard;
    /// The mounts that keep pastor's own files away.
    std::optional<std::string> no_mounts;
    /// The limits on what a command writes.
    std::optional<std::string> no_write_limits;
    /// The ban on signalling processes outside the task.
    std::optional<std::string> no_signal_limits;
    /// In a sandbox: whether a cgroup holds its limits, and not only the keeper's watchdog.
    bool has_cgroup = false;
    /// Read-only mounts limit its writes, in the place of Landlock.
    bool writes_by_mounts = false;

    const char* wall_on_writes() const {
        return writes_by_mounts ? "read-only mounts" : "Landlock";
    }
};
PASTOR_JSON(Walls);

/// A task's own folder on its machine.
struct Checkout {
    std::string path;
    /// The commit that it began at; empty for a task with no repo.
    std::string base;
    /// The address of the repo's origin, with no password.
    std::string origin;
    /// The plan's branch, or the next free name if another head has taken that one.
    std::string branch = {};
    /// `path` holds only what differs from a prepared checkout, except inside the task.
    bool is_overlay = false;
    /// What the repo's own file says on the default branch.
    Strings checks = {};
    Strings tests = {};
};
PASTOR_JSON(Checkout);

/// What a sandbox uses, apart from the agent itself.
struct Gauge {
    std::int64_t memory = 0;
    int pids = 0;
    /// 100 is one core.
    int cpu_percent = 0;
};
PASTOR_JSON(Gauge);

/// Something that a task did or tried, for the audit trail.
struct AuditRecord {
    enum class Kind { tool, program, refused, unlisted };

    Kind kind = Kind::program;
    /// The command line, or what a tool was used on.
    std::string command;
    std::string folder = {};
    /// Empty for a program start.
    std::string tool = {};
    /// What refused it.
    std::string rule = {};
    Time at = {};
};
constexpr auto names(AuditRecord::Kind) {
    return std::array{"tool", "program", "refused", "unlisted"};
}
PASTOR_JSON(AuditRecord);

/// The `tool` of a connection that a sandbox makes, or asks for.
constexpr const char* kNetworkTool = "Network";

namespace event {

struct Started {
    static constexpr const char* kType = "started";
    /// Nothing for a round without restrictions.
    std::optional<Walls> walls = {};
    std::optional<Checkout> checkout = {};
    std::optional<std::string> agent_version = {};
    std::vector<std::string> warnings = {};
};
PASTOR_JSON(Started);

struct Audited {
    static constexpr const char* kType = "did";
    std::vector<AuditRecord> records;
};
PASTOR_JSON(Audited);

/// More of the pane: whole lines, or a piece of a very long one.
struct Output {
    static constexpr const char* kType = "output";
    std::string text;
};
PASTOR_JSON(Output);

/// The agent has taken the prompt into a conversation that can be resumed.
struct ConversationStarted {
    static constexpr const char* kType = "conversing";
    std::string conversation;
};
PASTOR_JSON(ConversationStarted);

/// A tool call or a program start waits for a person.
struct Asked {
    static constexpr const char* kType = "asked";
    std::string request;
    std::string tool;
    std::string detail;
    std::string folder = {};
    /// Why it is asked about.
    std::string rule = {};
    /// For a deletion, what is there now; for a program, the file that would run.
    std::vector<std::string> notes = {};
    Time expires_at = {};
    /// It is on the built-in risky list, or opens a sandbox, so no model may answer it.
    bool needs_person = false;
    /// Whether `detail` shows only a part of the call. A keeper of release 1.0.0 does not say.
    std::optional<bool> is_cut = {};
};
PASTOR_JSON(Asked);

/// That request is over.
struct Resolved {
    enum class How { answered, expired, withdrawn };

    static constexpr const char* kType = "settled";
    std::string request;
    How how = How::answered;
};
constexpr auto names(Resolved::How) { return std::array{"answered", "expired", "withdrawn"}; }
PASTOR_JSON(Resolved);

struct Summarised {
    static constexpr const char* kType = "summarised";
    std::string text;
    std::optional<ReviewVerdict> verdict = {};
    std::string title = {};
};
PASTOR_JSON(Summarised);

/// What an agent with its own login has used since the last of these. Its unpriced tokens are
/// below zero when the agent has named the cost of earlier ones.
struct Spent {
    static constexpr const char* kType = "spent";
    std::string model;
    Usage usage;
};
PASTOR_JSON(Spent);

/// The agent has given no sign of life for a long time, or has again.
struct Silence {
    static constexpr const char* kType = "silence";
    bool begins = true;
};
PASTOR_JSON(Silence);

/// An interactive agent waits for its person's next word, or has got it.
struct Idle {
    static constexpr const char* kType = "idle";
    bool begins = true;
};
PASTOR_JSON(Idle);

/// How the workspace differs from its base, now that the round's processes are gone.
struct Changed {
    static constexpr const char* kType = "changed";
    /// False if nothing differs; the folder has then been removed.
    bool any = false;
    /// A commit with all of it; empty if no file differs.
    std::string tip = {};
    /// As from `git diff --stat`, with any remarks.
    std::string stat = {};
    std::int64_t disk_bytes = 0;
    /// Something in the diff was redacted.
    bool has_secrets = false;
    /// A sentence for each piece of work that the tip lacks, and that would go with the workspace.
    std::vector<std::string> unsaved = {};
    /// The submodules for which the tip names a commit that only the workspace has.
    std::vector<std::string> unpushed_submodules = {};
    /// How many of its files nobody added to git, and the folder that has most of those.
    std::int64_t untracked = 0;
    std::string untracked_in = {};

    bool operator==(const Changed&) const = default;
};
PASTOR_JSON(Changed);

/// More of the diff that goes with the last `Changed`.
struct Patch {
    static constexpr const char* kType = "patch";
    std::string text;
};
PASTOR_JSON(Patch);

/// More of a service's output, in whole lines.
struct ServiceOutput {
    static constexpr const char* kType = "service";
    std::string name;
    std::string text;
};
PASTOR_JSON(ServiceOutput);

/// A piece of a file from `$PASTOR_OUT`, in hexadecimal. The first replaces any file of that name.
struct FilePiece {
    static constexpr const char* kType = "file";
    std::string name;
    bool is_first = true;
    std::string bytes;
};
PASTOR_JSON(FilePiece);

/// A piece of a git bundle of the agent's conversation, in hexadecimal.
struct ConversationPiece {
    static constexpr const char* kType = "conversation";
    bool is_first = true;
    bool is_last = true;
    std::string bytes;
};
PASTOR_JSON(ConversationPiece);

/// The next of a round's checks has ended.
struct Checked {
    static constexpr const char* kType = "checked";
    /// Nothing if it never came to its end.
    std::optional<int> exit_code = {};
    /// The end of its output, if it failed.
    std::string output = {};
};
PASTOR_JSON(Checked);

/// What a change does to the repo's tests.
struct TestsCompared {
    static constexpr const char* kType = "tests_compared";
    /// The first few of the base's that it edits or deletes.
    Strings changed = {};
    /// Whether it adds or edits any, and changes other files too.
    bool tests_a_fix = false;
};
PASTOR_JSON(TestsCompared);

/// Like the warnings of `Started`, for what comes to light later.
struct Warned {
    static constexpr const char* kType = "warned";
    std::string text;
};
PASTOR_JSON(Warned);

/// The last event. Every process of the round is gone.
struct Ended {
    static constexpr const char* kType = "ended";
    Ending how = Ending::failed;
    std::string reason = {};
    std::optional<int> exit_code = {};
    /// How long until a usage limit resets, if that is known.
    std::optional<Seconds> resets_in = {};
    /// The limit that ended it, if one did.
    std::optional<SandboxLimit> limit = {};
    /// The machine ended it, or was lost. That says nothing of the task's work.
    bool is_outage = false;
    /// For a question: the end of the reply that it is in, such as the options to choose from.
    std::string last_words = {};
};
PASTOR_JSON(Ended);

}  // namespace event

using RoundEvent =
    std::variant<event::Started, event::Audited, event::Output, event::ConversationStarted,
                 event::Asked, event::Resolved, event::Summarised, event::Spent, event::Silence,
                 event::Idle, event::Changed, event::Patch, event::ServiceOutput, event::FilePiece,
                 event::ConversationPiece, event::Checked, event::TestsCompared, event::Warned,
                 event::Ended>;

}  // namespace pastor
