#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/time.hpp"

// What happens in a round. A keeper numbers these in its journal, and the head applies each once.
namespace pastor {

/// Totals for a whole conversation so far.
struct Usage {
    double cost_usd = 0;
    std::int64_t input_tokens = 0;
    std::int64_t output_tokens = 0;
    std::int64_t cache_read_tokens = 0;
    std::int64_t cache_write_tokens = 0;
};
PASTOR_JSON(Usage);

enum class Ending {
    finished,
    /// The agent finished its turn by asking the person something.
    question,
    failed,
    timed_out,
    stopped,
    /// Nothing was started, because the machine lacks the repo, the agent or its login.
    lacking,
};
constexpr auto names(Ending) {
    return std::array{"finished", "question", "failed", "timed_out", "stopped", "lacking"};
}

/// For each wall around a guarded round that its machine could not raise, the reason.
struct Walls {
    /// The ruling on each program start.
    std::optional<std::string> no_guard;
    /// The mounts that keep pastor's own files away.
    std::optional<std::string> no_mounts;
    /// The limits on what a command writes in read-only mode.
    std::optional<std::string> no_write_limits;
    /// The ban on signalling processes outside the task.
    std::optional<std::string> no_signal_limits;
};
PASTOR_JSON(Walls);

/// Something that a task did or tried, for the audit trail.
struct Deed {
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
constexpr auto names(Deed::Kind) { return std::array{"tool", "program", "refused", "unlisted"}; }
PASTOR_JSON(Deed);

namespace event {

struct Started {
    static constexpr const char* kType = "started";
    /// Nothing for a round without restrictions.
    std::optional<Walls> walls = {};
};
PASTOR_JSON(Started);

struct Did {
    static constexpr const char* kType = "did";
    std::vector<Deed> deeds;
};
PASTOR_JSON(Did);

/// More of the pane: whole lines, or a piece of a very long one.
struct Output {
    static constexpr const char* kType = "output";
    std::string text;
};
PASTOR_JSON(Output);

/// The agent has taken the prompt into a conversation that can be resumed.
struct Conversing {
    static constexpr const char* kType = "conversing";
    std::string conversation;
};
PASTOR_JSON(Conversing);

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
};
PASTOR_JSON(Asked);

/// That request is over.
struct Settled {
    enum class How { answered, expired, withdrawn };

    static constexpr const char* kType = "settled";
    std::string request;
    How how = How::answered;
};
constexpr auto names(Settled::How) { return std::array{"answered", "expired", "withdrawn"}; }
PASTOR_JSON(Settled);

struct Summarised {
    static constexpr const char* kType = "summarised";
    std::string text;
};
PASTOR_JSON(Summarised);

struct Spent {
    static constexpr const char* kType = "spent";
    Usage usage;
};
PASTOR_JSON(Spent);

/// The last event. Every process of the round is gone.
struct Ended {
    static constexpr const char* kType = "ended";
    Ending how = Ending::failed;
    std::string reason = {};
    std::optional<int> exit_code = {};
};
PASTOR_JSON(Ended);

}  // namespace event

using RoundEvent =
    std::variant<event::Started, event::Did, event::Output, event::Conversing, event::Asked,
                 event::Settled, event::Summarised, event::Spent, event::Ended>;

}  // namespace pastor
