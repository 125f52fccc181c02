#include "profiles/adapter.hpp"

#include <sys/wait.h>

#include "core/base/error.hpp"
#include "core/config/values.hpp"
#include "profiles/built_in_toml.hpp"
#include "profiles/claude/claude.hpp"
#include "profiles/probe/probe.hpp"
#include "profiles/shell/shell.hpp"

namespace pastor {
namespace {

const std::map<std::string, const Adapter*>& adapters() {
    static const ClaudeAdapter claude;
    static const ShellAdapter shell;
    static const std::map<std::string, const Adapter*> by_kind{{"claude", &claude},
                                                               {"shell", &shell}};
    return by_kind;
}

}  // namespace

const Adapter& adapter_for(const std::string& kind) {
    static const ProbeAdapter probe;
    if (kind == kProbeKind) {
        return probe;
    }
    const auto found = adapters().find(kind);
    if (found == adapters().end()) {
        throw Error("unknown_agent", "pastor cannot run agents of kind \"{}\"; {}", clip(kind, 80),
                    suggest(kind, agent_kinds()));
    }
    return *found->second;
}

Strings agent_kinds() { return keys_of(adapters()); }

bool is_withheld(const std::string& name, const std::string& value, const Plan& plan,
                 const StringMap& environment) {
    return may_hold_secret(name, value) &&
           !contains(plan.containment.enclosed() ? plan.containment.sandbox.env : plan.pass_env,
                     name) &&
           !adapter_for(plan.kind).is_login(name, environment);
}

std::string_view built_in_profiles() { return kBuiltInProfiles; }

int exit_code_of(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace pastor
