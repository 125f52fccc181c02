#pragma once

#include "core/base/json.hpp"
#include "head/api/identity.hpp"
#include "head/api/screens.hpp"
#include "head/config/live_config.hpp"
#include "head/jobs/jobs.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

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
    ClientIdentity visitor;
    /// These are null for a task's question.
    Screens* screens = nullptr;
    Pruner* pruner = nullptr;

    /// Set by a handler that answers bit by bit; what it returns is then unused.
    Feed feed = {};
    /// Takes the lines that the caller sends meanwhile.
    std::function<void(const Json&)> on_message = {};
    std::optional<Seconds> timeout = {};
    Strings warnings = {};
    /// Machines that it would be worth trying again at once.
    Strings wanted_machines = {};
    bool stop_head = false;

    template <typename T>
    std::optional<T> optional(const char* key) const {
        try {
            return member(request, key).get<std::optional<T>>();
        } catch (const Json::type_error&) {
            throw Error("usage_error", "the request has a value of the wrong type in \"{}\"", key);
        }
    }

    template <typename T>
    T required(const char* key) const {
        auto value = optional<T>(key);
        return value ? std::move(*value)
                     : throw Error("usage_error", "the request lacks \"{}\"", key);
    }

    bool flag(const char* key) const { return member(request, key) == true; }
    TaskId id() const { return required<TaskId>("id"); }
    Prompt prompt() const { return flag("brief") ? Prompt::brief : Prompt::whole; }

    /// The machine for which `pastor bridge --agent` speaks.
    std::optional<std::string> agent_of() const { return optional<std::string>("as_machine"); }
    /// The task from inside which the request comes. One that says so is believed too.
    std::optional<TaskId> inside() const {
        return visitor.task ? visitor.task : optional<TaskId>("as_task");
    }
    bool by_person() const { return !agent_of() && !inside(); }
};

/// Checks the caller's rights and runs the request's "op".
Json handle(Call& call);

/// Answers a task that asks about the others, if its flock has `read_fleet`.
void answer_question(Ledger& ledger, const LiveConfig& config, Jobs& jobs,
                     const std::string& machine, const frame::Question& question);

namespace api {

/// Keeps a link, and the file's mode.
void save_config_file(const fs::path& file, const std::string& text);

}  // namespace api
}  // namespace pastor
