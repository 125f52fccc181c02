#include <fmt/core.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/skill_text.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

/// Each release's copy has this, which tells it from a file of the user's own.
constexpr std::string_view kSkillMark = "<!-- Written by `pastor skill install`";

/// Claude has a folder of its own. Codex, OpenCode and Gemini share the other.
std::vector<fs::path> skill_files() {
    const fs::path home = variable("HOME");
    const fs::path claudes = variable("CLAUDE_CONFIG_DIR");
    return {(claudes.empty() ? home / ".claude" : claudes) / "skills/pastor/SKILL.md",
            home / ".agents/skills/pastor/SKILL.md"};
}

void install_skill(const Invocation& call) {
    require_person("installs no skill");
    for (const fs::path& file : skill_files()) {
        if (const auto text = read_file(file, 1 << 20);
            text && text->find(kSkillMark) == std::string::npos) {
            throw Error("skill_exists", "{} is not pastor's own; move it away, and run this again",
                        file.string());
        }
    }
    Strings written;
    for (const fs::path& file : skill_files()) {
        fs::create_directories(file.parent_path());
        save_file(file, kSkill);
        written.push_back(file);
    }
    if (call.json()) {
        return print_json(Json{{"files", written}});
    }
    print(fmt::format("wrote {}\n", join(written, "\nwrote ")));
}

}  // namespace

Command skill_command() {
    return {"skill",
            "Print a guide with which your own agent can drive pastor",
            "pastor skill install",
            {},
            [](const Invocation&) { print(kSkill); },
            {{"install",
              "Put the guide where Claude, Codex, OpenCode and Gemini look for skills",
              "pastor skill install",
              {kJson},
              install_skill}}};
}

}  // namespace pastor::cli
