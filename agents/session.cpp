#include "agents/session.hpp"

#include <sys/wait.h>

#include "core/base/json.hpp"

namespace pastor {

event::Asked approval_request(const Plan& plan, const Ruling& ruling, std::string tool,
                              std::string detail, std::string folder) {
    event::Asked asked{
        "", std::move(tool), std::move(detail), std::move(folder), ruling.rule, ruling.notes,
        {}, ruling.risky};
    if (plan.limits_writes() && ruling.reason == Ruling::Reason::deletes_outside) {
        asked.notes.emplace_back(
            "even if it is approved, it fails unless the flock's `writable` covers that");
    }
    return asked;
}

Json hook_refusal(const std::string& why) { return {{"decision", "block"}, {"reason", why}}; }

void Session::on_hook(const Json& /*hook*/, const HookReply& reply) {
    reply(hook_refusal("this agent has no hooks"));
}

int exit_code_of(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace pastor
