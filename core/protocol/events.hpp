#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"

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

namespace event {

struct Started {
    static constexpr const char* kType = "started";
};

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

/// The agent waits for permission to use a tool.
struct Asked {
    static constexpr const char* kType = "asked";
    std::string request;
    std::string tool;
    std::string detail;
};
PASTOR_JSON(Asked);

/// That request was answered or withdrawn.
struct Settled {
    static constexpr const char* kType = "settled";
    std::string request;
};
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

using RoundEvent = std::variant<event::Started, event::Output, event::Conversing, event::Asked,
                                event::Settled, event::Summarised, event::Spent, event::Ended>;

}  // namespace pastor
