#pragma once

#include "core/protocol/checks.hpp"
#include "core/protocol/events.hpp"
#include "core/protocol/picture.hpp"
#include "core/protocol/plan.hpp"
#include "core/protocol/repo_survey.hpp"
#include "core/protocol/task_files.hpp"

// The link protocol: one JSON object to a line, each way. Every frame but what is typed is
// safe to repeat, so after a break the head simply says again what it wants.
namespace pastor {

constexpr int kProtocolVersion = 1;

constexpr std::size_t kMaxPromptBytes = 4 << 20;
/// Room for a prompt in which JSON escapes every byte.
constexpr std::size_t kMaxRequestBytes = 32 << 20;
/// All are stored in one commit, which holds up the head for about 0.1 ms for each task.
constexpr std::size_t kMaxBatchTasks = 10'000;
constexpr std::size_t kMaxMachineFrameBytes = 1 << 20;
constexpr std::int64_t kMaxBundleBytes = 24 << 20;
constexpr std::int64_t kMaxConversationBytes = 8 << 20;
/// Room for a prompt, or for a bundle in hexadecimal.
constexpr std::size_t kMaxHeadFrameBytes = kMaxRequestBytes + kMaxBundleBytes;
constexpr std::size_t kMaxDiffBytes = 8 << 20;
constexpr std::int64_t kStreamWindow = 64 << 10;
/// Each way, for a stream that leads elsewhere than to the gateway.
constexpr std::int64_t kHeadStreamWindow = 256 << 10;
/// The first part of a stream's `to`, before a slash. What follows is the commits that the machine
/// has of the task's repo, an MCP server's name, or the token of an `order::Connect`.
constexpr const char* kRepoStream = "repo";
constexpr const char* kMcpStream = "mcp";
constexpr const char* kPortStream = "port";
/// These two have nothing after the slash. Each gives a git bundle, after a line with its size.
constexpr const char* kChangeStream = "change";
constexpr const char* kConversationStream = "conversation";
/// On one link at once.
constexpr std::size_t kMostStreams = 512;

namespace order {

struct Stop {
    static constexpr const char* kType = "stop";
};

struct Answer {
    static constexpr const char* kType = "answer";
    std::string request;
    bool allow = false;
    std::string reason;
    bool by_model = false;
};
PASTOR_JSON(Answer);

/// A line to type into the pane.
struct Input {
    static constexpr const char* kType = "input";
    std::string text;
};
PASTOR_JSON(Input);

/// Bytes for the terminal, in hexadecimal.
struct Keys {
    static constexpr const char* kType = "keys";
    std::string bytes;
};
PASTOR_JSON(Keys);

/// Asks for one `Painted`, as soon as the screen has changed.
struct View {
    static constexpr const char* kType = "view";
    bool whole = false;
    std::optional<ScreenSize> size = {};
};
PASTOR_JSON(View);

/// The head's answer to a `Question`: one line for the task's process that asked.
struct Reply {
    static constexpr const char* kType = "reply";
    std::int64_t question = 0;
    std::string line;
};
PASTOR_JSON(Reply);

/// Opens a stream to this port of the task's loopback, for `task forward`.
struct Connect {
    static constexpr const char* kType = "connect";
    std::string token;
    int port = 0;
};
PASTOR_JSON(Connect);

/// Puts a request of the head's own to a person, who answers it as any other.
struct Ask {
    static constexpr const char* kType = "ask";
    event::Asked asked;
};
PASTOR_JSON(Ask);

}  // namespace order

using Order = std::variant<order::Stop, order::Answer, order::Input, order::Keys, order::View,
                           order::Reply, order::Connect, order::Ask>;

namespace frame {

/// Start this round unless it is claimed already, and follow it.
struct Start {
    static constexpr const char* kType = "start";
    Plan plan;
    std::string prompt;
    std::vector<Attachment> attachments = {};
};
PASTOR_JSON(Start);

/// Send every event of this round after `seq`, now and as they come.
struct Follow {
    static constexpr const char* kType = "follow";
    std::string launch;
    std::int64_t seq = 0;
};
PASTOR_JSON(Follow);

/// An order for the keeper of a round that is being followed.
struct Tell {
    static constexpr const char* kType = "tell";
    std::string launch;
    Order order;
};
PASTOR_JSON(Tell);

/// The head has stored all that it needs: remove the round's folder once its keeper is gone.
struct Release {
    static constexpr const char* kType = "release";
    std::string launch;
};
PASTOR_JSON(Release);

/// Something to do with a task's workspace.
struct WorkspaceRequest {
    /// `release` removes it if it holds nothing unsaved, and `remove` does in any case. `tidy` is
    /// for one that the head knows nothing of. It removes what is half made, and answers with a
    /// checkout, which may have changes. `peek` answers as `collect` does, while a round runs.
    enum class Action { make_branch, read_bundle, remove, tidy, collect, release, peek };

    static constexpr const char* kType = "tend";
    TaskId task = 0;
    Action action = Action::tidy;
    std::string branch = {};
    std::int64_t offset = 0;
    /// Nobody chose the branch, so the next free name will do.
    bool may_rename = false;
    /// For `collect` and `release`: the task's plan, which says what to redact.
    std::optional<Plan> plan = {};
    /// For `make_branch` once the workspace is gone: the plan's change, in hexadecimal.
    std::string bundle = {};
    /// For `collect`: what the agent called its work, for the commit of what it left uncommitted.
    std::string subject = {};
};
constexpr auto names(WorkspaceRequest::Action) {
    return std::array{"make_branch", "read_bundle", "remove", "tidy", "collect", "release", "peek"};
}
PASTOR_JSON(WorkspaceRequest);

struct WorkspaceReply {
    static constexpr const char* kType = "tended";
    TaskId task = 0;
    WorkspaceRequest::Action action = WorkspaceRequest::Action::tidy;
    std::optional<std::string> error = {};
    /// A piece of the bundle in hexadecimal, or of the diff.
    std::int64_t offset = 0;
    std::string bytes = {};
    bool last = true;
    std::optional<Checkout> checkout = {};
    /// Comes before the first piece of the diff.
    std::optional<event::Changed> changed = {};
    std::string branch = {};
    /// What a removal has left in place, and why; and whether the workspace itself is among that.
    Strings left = {};
    bool stays = false;
};
PASTOR_JSON(WorkspaceReply);

/// What a sandbox uses just now. It is not journalled.
struct Reading {
    static constexpr const char* kType = "reading";
    std::string launch;
    Gauge gauge;
};
PASTOR_JSON(Reading);

/// Like a `Reading`, not journalled.
struct Painted {
    static constexpr const char* kType = "painted";
    std::string launch;
    Picture picture;
};
PASTOR_JSON(Painted);

/// For `pastor doctor`.
struct Examine {
    /// An agent is looked for, with its login. A `shell` plan is run.
    struct Subject {
        std::string name;
        Plan plan;
        bool needed = false;
    };

    static constexpr const char* kType = "examine";
    std::string id;
    std::vector<Subject> subjects;
    /// In place of the checks.
    std::optional<RepoOrder> repo = {};
    /// Likewise: the kind of agent to install.
    std::optional<std::string> install = {};
};
PASTOR_JSON(Examine::Subject);
PASTOR_JSON(Examine);

struct Examined {
    static constexpr const char* kType = "examined";
    std::string id;
    std::vector<Check> checks = {};
    Room room = {};
    /// By the machine's clock.
    Time at = {};
    /// For a `RepoOrder`.
    RepoSurvey survey = {};
    std::vector<CacheEntry> caches = {};
};
PASTOR_JSON(Examined);

/// The link exits if it receives nothing for `timeout`.
struct Ping {
    static constexpr const char* kType = "ping";
    Seconds timeout{0};
};
PASTOR_JSON(Ping);

/// For a pool's machine: from now on, it is to end itself this long after the latest `Ping`.
struct Renew {
    static constexpr const char* kType = "renew";
    Seconds lifetime{0};
};
PASTOR_JSON(Renew);

struct Hello {
    static constexpr const char* kType = "hello";
    int protocol = 0;
    /// Names the runner's folder. A new one means that the earlier claims are lost.
    std::string instance;
    /// The launch ids that are claimed here and not yet released.
    Strings claims;
    TaskId highest_task = 0;
    /// The tasks that have a workspace here, or what is left of one.
    std::vector<TaskId> workspaces = {};
    std::optional<Room> room = {};
};
PASTOR_JSON(Hello);

/// One line of a round's journal. `seq` counts from 1.
struct Report {
    static constexpr const char* kType = "report";
    std::string launch;
    std::int64_t seq = 0;
    RoundEvent event;
};
PASTOR_JSON(Report);

/// The end of the pane that is not yet in the journal, as it stood after event `after`. It
/// replaces the one before.
struct Tail {
    static constexpr const char* kType = "tail";
    std::string launch;
    std::int64_t after = 0;
    std::string text;
};
PASTOR_JSON(Tail);

/// The round has no keeper and its whole journal has been sent. `reason` explains it, should the
/// journal have no end.
struct Gone {
    static constexpr const char* kType = "gone";
    std::string launch;
    bool claimed = true;
    std::string reason;
};
PASTOR_JSON(Gone);

/// A request that a task makes of the head, in a flock with `read_fleet`. It is not journalled.
struct Question {
    static constexpr const char* kType = "question";
    std::string launch;
    std::int64_t id = 0;
    std::string line;
};
PASTOR_JSON(Question);

/// Also sent unasked when a round has ended, which changes the room.
struct Pong {
    static constexpr const char* kType = "pong";
    std::optional<Room> room = {};
};
PASTOR_JSON(Pong);

// Byte streams between a task and the head. They end with the link that carries them.

/// A process of this round has connected. The link chooses the stream's id.
struct Open {
    static constexpr const char* kType = "open";
    std::int64_t stream = 0;
    std::string launch;
    /// One of the named streams, or a host and its port; empty for the gateway.
    std::string to = {};
};
PASTOR_JSON(Open);

struct Flow {
    static constexpr const char* kType = "flow";
    std::int64_t stream = 0;
    std::string bytes;
};
PASTOR_JSON(Flow);

/// The reader has taken this many more bytes. The writer keeps about a window of them on their way,
/// so a slow reader holds up no other frame.
struct Credit {
    static constexpr const char* kType = "credit";
    std::int64_t stream = 0;
    std::int64_t bytes = 0;
};
PASTOR_JSON(Credit);

struct Shut {
    static constexpr const char* kType = "shut";
    std::int64_t stream = 0;
    /// From the head: it sends no more, but still takes the reply.
    bool is_half = false;
};
PASTOR_JSON(Shut);

}  // namespace frame

using HeadFrame = std::variant<frame::Start, frame::Follow, frame::Tell, frame::Release,
                               frame::WorkspaceRequest, frame::Examine, frame::Ping, frame::Renew,
                               frame::Flow, frame::Credit, frame::Shut>;
using MachineFrame =
    std::variant<frame::Hello, frame::Report, frame::Tail, frame::Gone, frame::Question,
                 frame::WorkspaceReply, frame::Reading, frame::Painted, frame::Examined,
                 frame::Pong, frame::Open, frame::Flow, frame::Credit, frame::Shut>;

std::string encode(const HeadFrame& frame);
std::string encode(const MachineFrame& frame);
std::string encode(const Order& order);

/// These throw on anything but one well-formed frame.
HeadFrame decode_head_frame(std::string_view line);
MachineFrame decode_machine_frame(std::string_view line);
Order decode_order(std::string_view line);

}  // namespace pastor
