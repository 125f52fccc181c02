#pragma once

#include "core/base/json.hpp"
#include "head/api/identity.hpp"
#include "head/api/screens.hpp"
#include "head/config/live_config.hpp"
#include "head/jobs/jobs.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

class Forwards;
class Pruner;

/// How many records go into one message.
constexpr int kPage = 200;

/// Gives the next message of a long answer, or nothing while there is none to give. The message
/// that has "ok" is the last. `expired` says that the call's timeout has passed.
using Feed = std::function<std::optional<Json>(bool expired)>;

/// One request being answered, inside a transaction of the ledger.
struct Call {
    const Json& request;
    Ledger& ledger;
    const LiveConfig& config;
    Jobs& jobs;
    /// False when no head is running, and this answer comes from the database alone.
    bool online;
    ClientIdentity client;
    /// These are null for a task's question.
    Screens* screens = nullptr;
    Pruner* pruner = nullptr;
    Forwards* forwards = nullptr;

    /// Set if the handler gave a `LongAnswer`; what `handle` returns is then unused.
    Feed feed = {};
    /// Takes the lines that the caller sends meanwhile.
    std::function<void(const Json&)> on_message = {};
    std::optional<Seconds> timeout = {};
    Strings warnings = {};
    /// Machines that it would be worth trying again at once.
    Strings wanted_machines = {};
    bool stop_head = false;

    /// The machine for which `pastor bridge --agent` speaks.
    std::optional<std::string> agent_of() const;
    /// The task from inside which the request comes. One that says so is believed too.
    std::optional<TaskId> inside() const;
    bool by_person() const { return !agent_of() && !inside(); }
};

/// Checks the caller's rights and runs the request's "op".
Json handle(Call& call);

/// Answers a task that asks about the others, if its flock has `read_fleet`.
void answer_question(Ledger& ledger, const LiveConfig& config, Jobs& jobs,
                     const std::string& machine, const frame::Question& question);

namespace api {

/// Keeps a link, and the file's mode.
void save_config_file(Call& call, const fs::path& file, const std::string& text);

}  // namespace api
}  // namespace pastor
