#include "profiles/shell/shell.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

class ShellSession : public Session {
public:
    explicit ShellSession(SessionHost& host) : host_(host) {}

    void on_output(std::string_view bytes) override { host_.show(bytes); }
    void on_input(const order::Input& input) override { host_.write(input.text + "\n"); }

    event::Ended on_exit(int wait_status) override {
        if (wait_status == 0) {
            return {Ending::finished, "", 0};
        }
        return {Ending::failed, "the command ended with " + describe_exit(wait_status),
                exit_code_of(wait_status)};
    }

private:
    SessionHost& host_;
};

}  // namespace

void ShellAdapter::vet(const Setup& setup) const {
    const auto refuse = [&](const std::string& restriction) {
        return Error("agent_tools_unsupported",
                     "agent {} runs plain commands and cannot enforce {}; use an agent that can, "
                     "or a flock or profile without it",
                     setup.agent, restriction);
    };
    if (!setup.lists.deny.empty()) {
        const Rule& rule = setup.lists.deny.back();
        throw refuse(fmt::format("the deny of {} (from {})", rule.pattern, rule.from));
    }
    if (setup.mode && setup.mode != Mode::full) {
        throw refuse(
            fmt::format("the {} mode of profile {}", name_of(*setup.mode), *setup.profile));
    }
}

void ShellAdapter::plan(const Setup& setup, const std::optional<std::string>& /*conversation*/,
                        Plan& plan) const {
    plan.argv = {setup.command.value_or("/bin/sh"), fmt::format("{}/prompt", kRoundFolder)};
    plan.argv.insert(plan.argv.end(), setup.agent_args.begin(), setup.agent_args.end());
    // Nobody is there to page through output.
    plan.env.insert({{"TERM", "dumb"}, {"PAGER", "cat"}, {"GIT_PAGER", "cat"}});
}

std::unique_ptr<Session> ShellAdapter::open(const Plan& /*plan*/, const Site& /*site*/,
                                            SessionHost& host) const {
    return std::make_unique<ShellSession>(host);
}

}  // namespace pastor
