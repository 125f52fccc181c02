#include "agents/adapter.hpp"

#include <cstring>

#include "agents/claude/claude.hpp"
#include "agents/codex/codex.hpp"
#include "agents/cursor/cursor.hpp"
#include "agents/declared/declared.hpp"
#include "agents/embedded.hpp"
#include "agents/gemini/gemini.hpp"
#include "agents/opencode/opencode.hpp"
#include "agents/probe/probe.hpp"
#include "agents/shell/shell.hpp"
#include "core/base/error.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

const std::map<std::string, const Adapter*>& adapters() {
    static const ClaudeAdapter claude;
    static const CodexAdapter codex;
    static const CursorAdapter cursor;
    static const GeminiAdapter gemini;
    static const OpenCodeAdapter opencode;
    static const ShellAdapter shell;
    static const std::map<std::string, const Adapter*> by_kind{
        {"claude", &claude}, {"codex", &codex},       {"cursor", &cursor},
        {"gemini", &gemini}, {"opencode", &opencode}, {"shell", &shell}};
    return by_kind;
}

}  // namespace

std::optional<Diagnosis> Traits::warning_of_version(
    const std::string& kind, const std::optional<std::string>& version) const {
    if (tested_version == nullptr || !version ||
        ::strverscmp(version->c_str(), tested_version) >= 0) {
        return std::nullopt;
    }
    return Diagnosis{fmt::format("{} {} is older than {}, which pastor is tested with", kind,
                                 *version, tested_version),
                     "upgrade it"};
}

const Adapter& adapter_for(const std::string& kind) {
    static const ProbeAdapter probe;
    static const DeclaredAdapter declared;
    if (kind == kProbeKind) {
        return probe;
    }
    if (kind == kDeclaredKind) {
        return declared;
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
           !is_own_login(name, plan, environment);
}

bool is_own_login(const std::string& name, const Plan& plan, const StringMap& environment) {
    return !plan.api && adapter_for(plan.kind).is_login(name, environment);
}

std::string_view built_in_tables() { return kBuiltInTables; }

}  // namespace pastor
