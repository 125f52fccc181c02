#include "profiles/claude/hooks.hpp"

#include "core/base/json.hpp"
#include "profiles/claude/transcript.hpp"
#include "profiles/modes/modes.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxInstructionBytes = 1 << 20;

}  // namespace

Json Hooks::answer(const Json& hook) {
    const std::string event = text_at(hook, "hook_event_name");
    Json output{{"hookEventName", event}};
    if (event == "PreToolUse") {
        rule_on(hook, output);
    }
    if (plan_.repo) {
        const std::string file = text_at(member(hook, "tool_input"), "file_path");
        const std::string instructions =
            event == "PreToolUse" ? instructions_for(file) : instructions_at_start();
        if (!instructions.empty()) {
            output["additionalContext"] = instructions;
        }
    }
    return {{"hookSpecificOutput", output}};
}

/// Claude's denies beat an allow from here, and a call with no ruling is left to Claude's rules.
void Hooks::rule_on(const Json& call, Json& output) const {
    const std::string tool = text_at(call, "tool_name");
    const std::string subject = subject_of(member(call, "tool_input"));
    const Bounds bounds{site_.workdir, text_at(call, "cwd")};
    const bool read_only = plan_.mode == Mode::read_only;
    std::optional<std::string> objection;
    if (tool == "Bash" && read_only) {
        objection = read_only_objection(subject, bounds, plan_.lists.allow);
    } else if (plan_.mode && (tool == "Edit" || tool == "Write" || tool == "NotebookEdit")) {
        objection = write_objection(*plan_.mode, subject, bounds);
    }
    if (objection) {
        output["permissionDecision"] = "deny";
        output["permissionDecisionReason"] =
            fmt::format("denied in {} mode: {}", name_of(plan_.mode.value()), *objection);
    } else if (tool == "Bash" && (read_only ? plainly_allowed(subject, bounds, plan_.lists)
                                            : only_hands_in(subject))) {
        // By itself Claude refuses `git diff -w`, and a summary with a line that begins with #.
        output["permissionDecision"] = "allow";
    }
}

/// The repo's private notes and, when the task works in a folder of a clone, those above it.
std::string Hooks::instructions_at_start() {
    std::error_code ignored;
    const fs::path workdir = fs::canonical(site_.workdir, ignored);
    std::string text = instructions_in(workdir, "CLAUDE.local.md", workdir);
    std::string above;
    for (fs::path folder = workdir; !fs::exists(folder / ".git", ignored);) {
        if (!folder.has_relative_path()) {
            return text;
        }
        folder = folder.parent_path();
        above.insert(0, instructions_in(folder, "CLAUDE.md", folder));
    }
    return above + text;
}

/// Those of each folder between the repo's root and a file that the agent turns to.
std::string Hooks::instructions_for(const fs::path& file) {
    std::string text;
    std::error_code ignored;
    for (fs::path folder = file.parent_path();
         folder.is_absolute() && lies_within(folder, site_.workdir) &&
         !fs::equivalent(folder, site_.workdir, ignored) && folder.has_relative_path();
         folder = folder.parent_path()) {
        text.insert(0, instructions_in(folder, "CLAUDE.md", site_.workdir));
    }
    return text;
}

std::string Hooks::instructions_in(const fs::path& folder, const char* name, const fs::path& root) {
    const fs::path file = folder / name;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) ||
        fs::file_size(file, ignored) > kMaxInstructionBytes || !lies_within(file, root) ||
        !given_.insert(file).second) {
        return "";
    }
    return fmt::format("The project's instructions in {}:\n{}\n", file.string(),
                       read_file(file, kMaxInstructionBytes).value_or(""));
}

}  // namespace pastor::claude
