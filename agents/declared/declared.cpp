#include "agents/declared/declared.hpp"

#include "agents/enforcement/modes.hpp"
#include "agents/sessions/endings.hpp"
#include "agents/sessions/fitting.hpp"
#include "agents/sessions/home.hpp"
#include "core/base/error.hpp"
#include "profiles/modes/calls.hpp"

namespace pastor {
namespace {

constexpr std::string_view kPromptFile = "{prompt_file}";

class DeclaredSession : public Session {
public:
    DeclaredSession(const Plan& plan, const RoundContext& context, SessionHost& host)
        : plan_(plan), context_(context), host_(host) {}

    void begin() override {
        if (join(plan_.argv, " ").find(prompt_in_plan()) == std::string::npos) {
            host_.write(context_.read_prompt() + (plan_.interactive ? "\n" : ""));
        }
        if (!plan_.interactive) {
            host_.end_input();
        }
    }

    void on_input(const order::Input& input) override { host_.write(input.text + "\n"); }

    void on_output(std::string_view bytes) override { host_.show(bytes); }
    void on_errors(std::string_view bytes) override { host_.show(bytes); }

    event::Ended on_exit(int wait_status) override { return left_with(plan_.argv[0], wait_status); }

private:
    const Plan& plan_;
    const RoundContext& context_;
    SessionHost& host_;
};

}  // namespace

DeclaredAdapter::DeclaredAdapter()
    : Adapter(
          {.converses = true, .apis = {ModelApi::anthropic, ModelApi::openai, ModelApi::gemini}}) {}

void DeclaredAdapter::vet(const Setup& setup) const {
    vet_rules(setup, [&](const Rule& rule, Decision decision) -> std::optional<std::string> {
        const std::string_view tool = tool_of(rule.pattern);
        const bool held_by_walls =
            (tool == "Bash" && !names_every_command(rule.pattern)) ||
            (setup.mode == Mode::read_only &&
             contains(std::array{"Edit", "Write", "NotebookEdit"}, tool)) ||
            (decision == Decision::deny && tool.starts_with("Web") &&
             setup.containment.enclosed() && setup.containment.sandbox.network.empty());
        return held_by_walls ? std::nullopt : std::optional("pastor does not see its tool calls");
    });
    const bool only_some_commands =
        setup.mode > Mode::read_only && !allows_call(setup.lists.allow, "Bash", "$any");
    if (setup.oversight.asks_about_all() || only_some_commands) {
        throw Error(
            "agent_tools_unsupported",
            "agent {} cannot be held to {}: pastor does not see its tool calls", setup.agent,
            only_some_commands
                ? fmt::format("profile {}, which allows only some commands", setup.profile.value())
                : "approvals = \"all\"");
    }
}

void DeclaredAdapter::plan(const Setup& setup, const std::optional<std::string>& /*conversation*/,
                           Plan& plan) const {
    plan.argv = command_line(setup, "");
    for (auto& word : plan.argv) {
        word = replace_all(word, kPromptFile, prompt_in_plan());
    }
}

std::vector<Enforcement> DeclaredAdapter::enforcement(const Setup& setup,
                                                      const std::optional<Walls>& walls) const {
    auto held = walled_enforcement(setup, walls, "", false);
    held.push_back({"its own tools, and the repo's config for it", "the walls above alone",
                    "pastor sees neither, and asks nobody about them"});
    return held;
}

AgentNeeds DeclaredAdapter::prepare(const Plan& plan, const RoundContext& context) const {
    return {.environment = gateway_variables(plan, context), .allowance = kAgentAllowance};
}

std::unique_ptr<Session> DeclaredAdapter::open(const Plan& plan, const RoundContext& context,
                                               SessionHost& host) const {
    return std::make_unique<DeclaredSession>(plan, context, host);
}

}  // namespace pastor
