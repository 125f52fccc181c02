#pragma once

#include <set>

#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor {

/// A command or a subagent that runs on after the tool call that started it has returned.
struct BackgroundJob {
    std::string id;
    std::string label;
    /// False if it may be meant to run for good, as a server is.
    bool awaited = false;
};
using BackgroundJobs = std::vector<BackgroundJob>;

/// Decides whether a round stays open when the agent ends its turn with jobs still running. Only
/// the agent can tell a slow test from a server, so each wait ends by asking it.
class BackgroundWait {
public:
    explicit BackgroundWait(Seconds round_timeout);

    /// Is told of each command that the agent runs, to see it hand in its summary.
    void on_command(std::string_view line);

    /// At the end of a turn. False if the round may end.
    bool begin(const BackgroundJobs& running, std::string_view last_words, Time now);
    void end() { deadline_.reset(); }
    /// Brings the deadline forward.
    void end_by(Time latest);

    bool active() const { return deadline_.has_value(); }
    bool due(Time now) const { return deadline_ && now >= *deadline_; }

    /// Ends the wait, and returns what to ask the agent.
    std::string check_in(const BackgroundJobs& running);

    /// What to tell an agent that says it is waiting when no job is known: one has just ended, or
    /// was started with `&`. It is told once, unless it runs another command.
    std::optional<std::string> reminder(std::string_view last_words);

private:
    Seconds long_wait_;
    std::optional<Time> deadline_;
    /// The jobs that the agent has been asked about.
    std::set<std::string> asked_;
    bool handed_in_ = false;
    bool reminded_ = false;
};

/// Their labels, for the pane or the agent.
std::string list_jobs(const BackgroundJobs& jobs);

}  // namespace pastor
