#pragma once

#include <memory>

#include "core/base/files.hpp"
#include "core/policy/setup.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {

/// One restriction of a task and what stands behind it, for `task describe`.
struct Enforcement {
    std::string restriction;
    std::string by;
    /// How it can be got around. Nothing when no way is known.
    std::optional<std::string> gap;
};

/// Where a round runs, on its machine.
struct Site {
    /// The round's own private folder, which holds the file `prompt`.
    fs::path folder;
    fs::path workdir;
    StringMap environment;
};

/// What a keeper offers to the session that it hosts.
class SessionHost {
public:
    virtual ~SessionHost() = default;

    /// Adds to the pane. Terminal controls in `text` are interpreted or dropped there.
    virtual void show(std::string_view text) = 0;
    virtual void report(const RoundEvent& event) = 0;
    virtual void write(std::string_view bytes) = 0;
    /// Closes the agent's input. It is ended if it does not exit soon after.
    virtual void dismiss() = 0;
    /// Kills the round at once, as failed.
    virtual void abort(const std::string& reason) = 0;
};

/// The keeper's side of one run of an agent.
class Session {
public:
    virtual ~Session() = default;

    /// The agent's process exists.
    virtual void begin() {}
    virtual void on_output(std::string_view bytes) = 0;
    virtual void on_answer(const order::Answer& /*answer*/) {}
    virtual void on_input(const order::Input& /*input*/) {}
    /// Asks the agent to wind up before it is signalled. False if it has no way to be asked.
    virtual bool interrupt() { return false; }
    /// Judges a run that ended by itself.
    virtual event::Ended on_exit(int wait_status) = 0;
};

/// All that pastor knows about one kind of agent.
class Adapter {
public:
    virtual ~Adapter() = default;

    /// True for a model that holds a conversation over pipes and reads instructions from its
    /// repo; false for a plain command on a terminal.
    virtual bool converses() const = 0;

    // On the head.

    /// Throws an `Error` if this agent cannot be held to `setup`.
    virtual void vet(const Setup& setup) const = 0;
    /// Fills in the plan's argv and adds to its env. `conversation` is the one to continue.
    virtual void plan(const Setup& setup, const std::optional<std::string>& conversation,
                      Plan& plan) const = 0;
    virtual std::vector<Enforcement> enforcement(const Setup& setup) const = 0;

    // On the machine.

    /// What to tell the user if `program` has no login here.
    virtual std::optional<std::string> missing_login(const std::string& /*program*/,
                                                     const Site& /*site*/) const {
        return std::nullopt;
    }
    /// Called before the agent starts. `plan`, `site` and `host` outlive the session.
    virtual std::unique_ptr<Session> open(const Plan& plan, const Site& site,
                                          SessionHost& host) const = 0;
};

/// Throws an `Error` for a kind that has none.
const Adapter& adapter_for(const std::string& kind);

Strings agent_kinds();

/// TOML.
std::string_view built_in_profiles();

/// The shell's convention: the exit code, or 128 plus the signal.
int exit_code_of(int wait_status);

}  // namespace pastor
