#pragma once

#include "core/base/files.hpp"
#include "core/protocol/frames.hpp"
#include "profiles/commands/judge.hpp"

// How a keeper and one run of an agent talk to each other.
namespace pastor {

/// What an agent's hooks run. The runner's folder is first on each task's PATH.
constexpr const char* kHookCommand = "pastor-runner hook";
/// Longer than any request to a person may last.
constexpr Seconds kHookTimeout = std::chrono::days(20);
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
enum class StartPurpose { command, housekeeping, login, unknown };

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

    virtual void audit(AuditRecord record) = 0;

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
    virtual Ruling predict(const Strings& words, const fs::path& cwd) = 0;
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

    virtual StartPurpose purpose_of(const Strings& /*argv*/) const { return StartPurpose::command; }
    /// A start by which the agent only tries whether something works, and that may fail unremarked.
    virtual bool is_probe(const Strings& /*argv*/) const { return false; }
    virtual void on_refusal(const std::string& /*told*/) {}
    /// A program start or a connection has begun to wait for a person, or has stopped.
    virtual void on_waiting(bool /*waiting*/) {}
};

/// What to ask a person about a tool call or a program start that got this ruling.
event::Asked approval_request(const Plan& plan, const Ruling& ruling, std::string tool,
                              std::string detail, std::string folder);

/// What a hook prints to refuse a call.
Json hook_refusal(const std::string& why);

/// The shell's convention: the exit code, or 128 plus the signal.
int exit_code_of(int wait_status);

}  // namespace pastor
