#pragma once

#include <memory>

#include "core/base/files.hpp"
#include "core/base/redact.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/setup.hpp"
#include "profiles/commands/judge.hpp"

namespace pastor {

/// What an agent's hooks run. The runner's folder is first on each task's PATH.
constexpr const char* kHookCommand = "pastor-runner hook";
/// Longer than any request to a person may last.
constexpr Seconds kHookPatience = std::chrono::days(20);
constexpr const char* kBoxHome = "/home/agent";

/// One restriction of a task and what stands behind it, for `task describe`.
struct Enforcement {
    std::string restriction;
    std::string by;
    /// How it can be got around. Nothing when no way is known.
    std::optional<std::string> gap;
};

/// Where a round runs, on its machine.
struct RoundContext {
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
    fs::path program = {};
    /// For the agent's own files: one folder that is gone by the next round, and one that lasts.
    fs::path home = {};
    fs::path conversation = {};
    /// The gateway's address, for an agent that has a provider.
    std::string gateway = {};
};

struct Mount {
    fs::path outside;
    fs::path inside;
    bool writable = false;
};

/// What an agent must have besides its program. Outside a sandbox only its variables, its
/// arguments and the right to write its writable mounts matter.
struct AgentNeeds {
    /// What its own process may use before that counts against the task's limits.
    struct Allowance {
        std::int64_t memory;
        int threads;
    };

    /// Empty folders that go with the round.
    Strings scratch = {};
    std::vector<Mount> mounts = {};
    StringMap environment = {};
    std::vector<HostPort> hosts = {};
    Allowance allowance = {0, 0};
    /// They follow the plan's.
    Strings arguments = {};
};

/// An agent takes up to 400 MB and 40 threads, and more as its conversation grows.
constexpr AgentNeeds::Allowance kAgentAllowance{std::int64_t{1} << 30U, 96};

/// A person must be able to read all of what they approve.
constexpr std::size_t kMaxAskedChars = 16'000;

struct Answer {
    bool allow = false;
    /// For a refusal, in words for the agent.
    std::string why;
    bool by_model = false;
};
using OnAnswer = std::function<void(const Answer&)>;
/// Takes what a hook is to print.
using HookReply = std::function<void(const Json&)>;

/// What a program that the agent itself starts is for. One that is `unknown` is ruled on.
enum class Errand { command, chore, login, unknown };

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
    virtual void end_input() = 0;
    /// Closes the agent's input. It is ended if it does not exit soon after.
    virtual void dismiss() = 0;
    /// Kills the round at once, as failed.
    virtual void abort(const std::string& reason) = 0;

    virtual void audit(AuditRecord deed) = 0;

    // For an agent that shows its own interface.

    /// Enters a prompt there, once it is ready for one.
    virtual void type(const std::string& prompt) = 0;
    virtual void set_idle(bool idle) = 0;

    // These four do nothing for an agent with a provider, whose gateway sees it all.

    /// Counts what a model has used, and returns that with its price.
    virtual Usage spend(const std::string& model, const Usage& usage) = 0;
    /// The agent says what the round's tokens that have no known price have cost.
    virtual void price_the_rest(const std::string& model, double dollars) = 0;
    /// Before another request to the model. Stops the round if it has used its allowance.
    virtual bool may_go_on() = 0;
    /// Stops a round that has met a usage limit.
    virtual void halt(const event::Ended& why) = 0;

    /// Blocks the task until a person answers or the request expires. Returns the request's id.
    virtual std::string ask(event::Asked asked, OnAnswer answered) = 0;
    virtual void withdraw(const std::string& request) = 0;

    /// What the guard would make of these words now.
    virtual Ruling foresee(const Strings& words, const fs::path& cwd) = 0;
    /// Spares these commands of an approved tool call a second question, once each. A model's
    /// approval does not cover the risky list.
    virtual void grant(std::vector<Strings> commands, bool by_model) = 0;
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
    /// Only for an agent on pipes.
    virtual void on_errors(std::string_view /*bytes*/) {}
    /// `kHookCommand` has been run, by the agent or by anything else in the task.
    virtual void on_hook(const Json& hook, const HookReply& reply);
    /// Each second, for an agent that counts its usage.
    virtual void on_tick() {}
    /// Reports any usage that its output does not carry.
    virtual void count_usage() {}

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

struct Traits {
    /// True for a model that works over pipes and reads instructions from its repo; false for a
    /// plain command on a terminal.
    bool converses = false;
    /// It can take up its conversation in a later round.
    bool resumes = false;
    /// With its own login, the keeper learns what it uses in time to stop it.
    bool counts_usage = false;
    /// It knows pastor's rules as its own, and starts each command through `confine`. Any other is
    /// wholly under Landlock, and does not run without the guard.
    bool holds_rules_itself = false;
    const char* tested_version = nullptr;
    /// Those that the gateway can give it.
    std::vector<ModelApi> apis = {};
    const char* login_command = "";
    /// The name of a project's file of instructions, if the keeper has to hand those over.
    const char* instructions = "";
    /// Below the repo, and below the user's home.
    Strings subagent_folders = {};
    /// Of its own interface: whether hooks tell of each prompt, what it shows once it takes one,
    /// and the keys that pass each dialog that no setting spares it, by words from that dialog.
    bool has_hooks = false;
    const char* prompt_mark = "";
    StringMap dialogs = {};

    std::optional<std::string> warning_of_version(const std::string& kind,
                                                  const std::optional<std::string>& version) const;
};

/// All that pastor knows about one kind of agent.
class Adapter {
public:
    explicit Adapter(Traits own) : traits(std::move(own)) {}
    virtual ~Adapter() = default;

    const Traits traits;
    bool converses() const { return traits.converses; }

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
    virtual bool lacks_login(const std::string& /*program*/, const RoundContext& /*site*/) const {
        return false;
    }
    /// Why the login that it has here may not work in the plan's sandbox, and then the fix.
    virtual std::optional<std::string> login_gap_in_sandbox(const Plan& /*plan*/,
                                                            const RoundContext& /*site*/) const {
        return std::nullopt;
    }
    /// What to run on the machine to log in.
    virtual std::string login_command(const StringMap& /*environment*/) const {
        return traits.login_command;
    }
    /// Writes the agent's files for one round. Throws an `Error` if the repo could lift its rules.
    virtual AgentNeeds settle(const Plan& /*plan*/, const RoundContext& /*site*/) const {
        return {};
    }
    /// Called before the agent starts. `plan`, `site` and `host` outlive the session.
    virtual std::unique_ptr<Session> open(const Plan& plan, const RoundContext& site,
                                          SessionHost& host) const = 0;
};

/// Throws an `Error` for a kind that has none.
const Adapter& adapter_for(const std::string& kind);

Strings agent_kinds();

/// Whether a variable of the machine's `environment` is kept from the task.
bool is_withheld(const std::string& name, const std::string& value, const Plan& plan,
                 const StringMap& environment);

/// Whether the agent keeps this variable as its login. One with a provider has none.
bool is_own_login(const std::string& name, const Plan& plan, const StringMap& environment);

/// What a hook prints to refuse a call.
Json hook_refusal(const std::string& why);

/// The profiles and the prices, as TOML.
std::string_view built_in_tables();

/// The shell's convention: the exit code, or 128 plus the signal.
int exit_code_of(int wait_status);

}  // namespace pastor
