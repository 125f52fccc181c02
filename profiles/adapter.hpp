#pragma once

#include <memory>

#include "core/base/files.hpp"
#include "core/base/redact.hpp"
#include "core/policy/setup.hpp"
#include "core/protocol/frames.hpp"
#include "profiles/commands/judge.hpp"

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
    Redactor redactor = {};
    /// A guarded round's own temp folder, and the walls that its machine lacks.
    fs::path temp = {};
    Walls walls = {};
    /// Where the keeper reads the project's instructions and denies, if not in `workdir`: a copy
    /// from the default branch, which neither an outside ref nor the task can have changed.
    fs::path instructions = {};
};

struct Mount {
    fs::path outside;
    fs::path inside;
    bool writable = false;
};

/// What an agent must have in a sandbox, besides its program.
struct AgentNeeds {
    /// What its own process may use before that counts against the task's limits.
    struct Allowance {
        std::int64_t memory = 0;
        int threads = 0;
    };

    /// Empty folders that go with the round.
    Strings scratch;
    std::vector<Mount> mounts;
    StringMap environment;
    std::vector<HostPort> hosts;
    Allowance allowance;
};

/// A person must be able to read all of what they approve.
constexpr std::size_t kMaxAskedChars = 16'000;

struct Answer {
    bool allow = false;
    /// For a refusal, in words for the agent.
    std::string why;
};
using OnAnswer = std::function<void(const Answer&)>;

/// What a program that the agent itself starts is for.
enum class Errand { command, chore, login };

/// What a keeper offers to the session that it hosts.
class SessionHost {
public:
    virtual ~SessionHost() = default;

    /// Adds to the pane. Terminal controls in `text` are interpreted or dropped there.
    virtual void show(std::string_view text) = 0;
    /// The same for a line of pastor's own, which follows all that the task has printed so far.
    virtual void announce(std::string_view line) = 0;
    virtual void report(const RoundEvent& event) = 0;
    virtual void write(std::string_view bytes) = 0;
    /// Closes the agent's input. It is ended if it does not exit soon after.
    virtual void dismiss() = 0;
    /// Kills the round at once, as failed.
    virtual void abort(const std::string& reason) = 0;

    virtual void audit(Deed deed) = 0;
    /// Blocks the task until a person answers or the request expires. Returns the request's id.
    virtual std::string ask(event::Asked asked, OnAnswer answered) = 0;
    virtual void withdraw(const std::string& request) = 0;

    /// What the guard would make of these words now.
    virtual Ruling foresee(const Strings& words, const fs::path& cwd) = 0;
    /// Spares these commands of an approved tool call a second question, once each.
    virtual void grant(std::vector<Strings> commands) = 0;
    /// The agent is about to get its prompt, and can be steered from here on.
    virtual void end_start_up() = 0;
};

/// The keeper's side of one run of an agent.
class Session {
public:
    virtual ~Session() = default;

    /// In a guarded round: the agent starts only once `proceed` is called.
    virtual void before_start(const std::function<void()>& proceed) { proceed(); }
    /// The agent's process exists.
    virtual void begin() {}
    virtual void on_output(std::string_view bytes) = 0;

    virtual void on_input(const order::Input& /*input*/) {}
    /// Asks the agent to wind up before it is signalled. False if it has no way to be asked.
    virtual bool interrupt() { return false; }
    /// Judges a run that ended by itself.
    virtual event::Ended on_exit(int wait_status) = 0;

    // For the guard.

    virtual Errand errand_of(const Strings& /*argv*/) const { return Errand::command; }
    /// A start by which the agent only tries whether something works, and that may fail unremarked.
    virtual bool is_probe(const Strings& /*argv*/) const { return false; }
    virtual void on_refusal(const std::string& /*told*/) {}
    /// A program start or a connection has begun to wait for a person, or has stopped.
    virtual void on_waiting(bool /*waiting*/) {}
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
    /// `walls` is nothing until a guarded round has started.
    virtual std::vector<Enforcement> enforcement(const Setup& setup,
                                                 const std::optional<Walls>& walls) const = 0;

    // On the machine.

    /// Whether the agent logs in with this variable of `environment`.
    virtual bool is_login(std::string_view /*name*/, const StringMap& /*environment*/) const {
        return false;
    }
    /// Variables that the agent would take from its own settings.
    virtual StringMap stored_variables(const StringMap& /*environment*/) const { return {}; }
    /// `conversation` is a folder of the task's own that lasts from round to round.
    virtual AgentNeeds needs_in_sandbox(const StringMap& /*environment*/,
                                        const fs::path& /*conversation*/) const {
        return {};
    }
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

/// Whether a variable of the machine's `environment` is kept from the task.
bool is_withheld(const std::string& name, const std::string& value, const Plan& plan,
                 const StringMap& environment);

/// TOML.
std::string_view built_in_profiles();

/// The shell's convention: the exit code, or 128 plus the signal.
int exit_code_of(int wait_status);

}  // namespace pastor
