#include "agents/shell/shell.hpp"

#include <sys/wait.h>

#include "agents/enforcement/commands.hpp"
#include "agents/enforcement/modes.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "profiles/modes/calls.hpp"

namespace pastor {
namespace {

class ShellSession : public Session {
public:
    ShellSession(const Plan& plan, const RoundContext& context, SessionHost& host)
        : plan_(plan), context_(context), host_(host) {}

    /// The whole script is one tool call.
    void before_start(const std::function<void()>& proceed) override {
        const std::string script = context_.read_prompt();
        if (script.empty()) {
            return proceed();
        }
        const Ruling ruling = rule_on_script(script, plan_.lists, plan_.mode, plan_.oversight);
        if (ruling.decision == Decision::deny) {
            host_.audit(
                {AuditRecord::Kind::refused, script, context_.workdir, "Bash", ruling.rule});
            return host_.abort("the script was refused: " + ruling.rule);
        }
        if (ruling.decision == Decision::allow) {
            return proceed();
        }
        host_.ask({"", "Bash", script, context_.workdir, ruling.rule},
                  [this, proceed](const Answer& answer) {
                      if (answer.allow) {
                          proceed();
                      } else {
                          host_.abort("the script was not run: " + answer.why);
                      }
                  });
    }

    void on_output(std::string_view bytes) override { host_.show(bytes); }
    void on_errors(std::string_view bytes) override { host_.show(bytes); }
    void on_input(const order::Input& input) override { host_.write(input.text + "\n"); }

    event::Ended on_exit(int wait_status) override {
        if (wait_status == 0 || (plan_.visit && WIFEXITED(wait_status))) {
            return {Ending::finished, "", exit_code_of(wait_status)};
        }
        return {Ending::failed,
                fmt::format("the command ended with {}{}", describe_exit(wait_status),
                            last_refusal_.empty() ? "" : "; " + last_refusal_),
                exit_code_of(wait_status)};
    }

    void on_refusal(const std::string& told) override { last_refusal_ = told; }

private:
    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;
    std::string last_refusal_;
};

}  // namespace

void ShellAdapter::vet(const Setup& setup) const {
    // A rule on a tool that a script lacks holds by itself.
    vet_rules(setup, [](const Rule& rule, Decision decision) -> std::optional<std::string> {
        if (decision == Decision::deny && names_every_command(rule.pattern)) {
            return "it denies every command";
        }
        if (contains(std::array{"Read", "Edit", "Write"}, tool_of(rule.pattern)) &&
            !detail_of(rule.pattern).empty()) {
            return "a script reaches files without that tool";
        }
        return std::nullopt;
    });
}

void ShellAdapter::plan(const Setup& setup, const std::optional<std::string>& /*conversation*/,
                        Plan& plan) const {
    plan.argv = command_line(setup, "/bin/sh", {prompt_in_plan()});
    if (!setup.interactive) {  // Nobody is there to page through output.
        plan.env.insert({{"TERM", "dumb"}, {"PAGER", "cat"}, {"GIT_PAGER", "cat"}});
    }
    if (plan.visit) {
        // A start-up file would meet the task's rules at every line. An image may have no bash.
        plan.argv = setup.containment.level == Isolation::container ? Strings{"/bin/sh"}
                                                                    : Strings{"bash", "--norc"};
        plan.env.insert({{"PS1", task_name(plan.visit->host) + "$ "}, {"HISTFILE", "/dev/null"}});
    }
}

std::vector<Enforcement> ShellAdapter::enforcement(const Setup& setup,
                                                   const std::optional<Walls>& walls) const {
    std::vector<Enforcement> held;
    const std::string wall = walls.value_or(Walls{}).wall_on_writes();
    if (setup.mode == Mode::read_only) {
        held.push_back({"read-only mode",
                        "the guard's list of programs, and " + wall + " on writes",
                        "a script may read whatever your user can"});
    } else if (setup.mode == Mode::workspace && !setup.containment.enclosed()) {
        held.push_back(
            {"workspace mode", wall + " on all writes", workspace_gap(walls.value_or(Walls{}))});
    }
    if (std::any_of(setup.lists.deny.begin(), setup.lists.deny.end(),
                    [](const Rule& rule) { return tool_of(rule.pattern) != "Bash"; })) {
        held.push_back(
            {"denied tools", "a script's having none", "a command may be able to do the same"});
    }
    const auto commands = command_enforcement(setup, walls, "");
    held.insert(held.end(), commands.begin(), commands.end());
    return held;
}

AgentNeeds ShellAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    return {.environment = gateway_variables(plan, context)};
}

std::unique_ptr<Session> ShellAdapter::open(const Plan& plan, const RoundContext& context,
                                            SessionHost& host) const {
    return std::make_unique<ShellSession>(plan, context, host);
}

}  // namespace pastor
