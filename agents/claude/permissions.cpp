#include "agents/claude/permissions.hpp"

#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"
#include "profiles/commands/unwrap.hpp"
#include "profiles/modes/calls.hpp"
#include "profiles/modes/modes.hpp"

namespace pastor::claude {
namespace {

ToolCall call_of(const std::string& tool, const Json& input, const fs::path& cwd) {
    ToolCall call{tool, subject_of(input), cwd};
    if (call.writes() || tool == "Read") {
        call.paths = {call.subject};
    } else if (call.reads() && !text_at(input, "path").empty()) {
        call.paths = {text_at(input, "path")};
    }
    return call;
}

/// The file that Claude will not change unasked, whatever its rules allow; empty for any other ask.
std::string sensitive_file_in(const Json& request) {
    constexpr std::string_view kBefore = "Claude requested permissions to edit ";
    constexpr std::string_view kAfter = " which is a sensitive file.";
    const std::string reason = text_at(request, "decision_reason");
    return reason.starts_with(kBefore) && reason.ends_with(kAfter)
               ? reason.substr(kBefore.size(), reason.size() - kBefore.size() - kAfter.size())
               : "";
}

/// Whether Claude asks out of its own caution, and not for want of an allow rule.
bool needs_care(const Json& request) {
    return text_at(request, "decision_reason_type") == "safetyCheck" ||
           !sensitive_file_in(request).empty();
}

/// Git's own files, and the settings that a later round takes denies from.
bool holds_rules(const fs::path& relative) {
    const fs::path path = lower(relative.native());
    return contains(path, ".git") || (path.parent_path().filename() == ".claude" &&
                                      path.filename().native().starts_with("settings"));
}

}  // namespace

/// Claude asks before it changes a file such as .npmrc, .gitmodules or one in .husky, and before a
/// monitor runs a command that it would run in its shell. The profile's rules decide on those as on
/// any other edit or command, as they do for every agent.
bool Permissions::is_allowed_by_profile(const Json& request, ToolCall call) const {
    const std::string file = sensitive_file_in(request);
    const bool is_ordinary_file =
        !file.empty() && lies_within(call.cwd / file, context_.workdir) &&
        !holds_rules(fs::weakly_canonical(call.cwd / file)
                         .lexically_relative(fs::canonical(context_.workdir)));
    const bool is_plain_monitor = call.tool == "Monitor" && !needs_care(request) &&
                                  !text_at(member(request, "input"), "command").empty();
    if (!plan_.mode || (!is_ordinary_file && !is_plain_monitor)) {
        return false;
    }
    if (call.runs_commands()) {
        // Claude gives only its first reason to ask, so no other may be left that only it knows.
        const auto left_to_claude = [](const Rule& rule) {
            return tool_of(rule.pattern) != "Bash" || blind_spot_of(rule);
        };
        const Walls& walls = context_.walls;
        if (walls.no_guard || walls.no_mounts || walls.no_write_limits ||
            std::any_of(plan_.lists.ask.begin(), plan_.lists.ask.end(), left_to_claude)) {
            return false;
        }
        call.tool = "Bash";
    }
    return judge_.rule_alone_on(call).decision == Decision::allow;
}

/// Claude reads more of the shell's language than the keeper does, but names no rule.
std::string Permissions::suspects_for(const std::string& line) const {
    Strings suspects;
    for (const Rule& rule : plan_.lists.deny) {
        const Strings words =
            split(replace_all(replace_all(detail_of(rule.pattern), ":*", ""), "*", " "), ' ');
        if (tool_of(rule.pattern) == "Bash" && !rule.spares_workspace &&
            std::all_of(words.begin(), words.end(), [&](const std::string& word) {
                return line.find(word) != std::string::npos;
            })) {
            suspects.push_back(cite(rule));
        }
    }
    return join(suspects, " or ");
}

void Permissions::before(const Json& hook, Json& output) {
    const ToolCall made =
        call_of(text_at(hook, "tool_name"), member(hook, "tool_input"), text_at(hook, "cwd"));
    const std::string& tool = made.tool;
    const std::string& subject = made.subject;
    const fs::path& cwd = made.cwd;
    Call& call = calls_[text_at(hook, "tool_use_id")] = {
        {AuditRecord::Kind::tool, subject, cwd, tool}, judge_.rule_on(made)};
    if (tool == "Agent" && !text_at(member(hook, "tool_input"), "isolation").empty()) {
        call.ruling = {Decision::deny,
                       "pastor collects only this folder; start the subagent without `isolation`"};
    }
    if (!plan_.is_heads_tool(tool)) {
        host_.audit(call.record);
    }
    host_.grant({}, false);
    const bool read_only = plan_.mode == Mode::read_only;
    if (call.ruling.decision != Decision::allow) {
        output["permissionDecision"] = call.ruling.decision;
        output["permissionDecisionReason"] = call.ruling.rule;
        if (call.ruling.decision == Decision::deny) {
            refuse(call, call.ruling.rule);
        }
    } else if (tool == "Bash" &&
               (read_only ? plainly_allowed(subject, {context_.workdir, cwd}, plan_.lists)
                          : only_hands_in(subject))) {
        // By itself Claude refuses `git diff -w`, and a summary with a line that begins with #.
        output["permissionDecision"] = "allow";
    } else if (const std::string suspects =
                   made.runs_commands() && !commands_within(subject) ? suspects_for(subject) : "";
               !suspects.empty()) {
        call.record.rule = "denied by " + suspects;
        output["additionalContext"] =
            fmt::format("Should this command be denied, it is by {}.", suspects);
    }
}

std::string Permissions::ask(const Json& request, const OnAnswer& answered) {
    const std::string tool = text_at(request, "tool_name");
    Json input = member(request, "input");
    const std::string subject = subject_of(input);
    Call& call =
        calls_
            .try_emplace(text_at(request, "tool_use_id"),
                         Call{{AuditRecord::Kind::tool, subject, context_.workdir, tool}, {}})
            .first->second;
    const bool by_own_rule = text_at(request, "decision_reason_type") == "rule";
    Ruling asked = call.ruling;
    asked.decision = Decision::ask;
    // With no guard, the risky list is among its own rules, and it does not say which one asks.
    asked.risky = asked.risky || (by_own_rule && context_.walls.no_guard);
    if (asked.rule.empty() && needs_care(request)) {
        asked.rule = "Claude's own rules: " + clip(text_at(request, "decision_reason"), 300);
    } else if (asked.rule.empty()) {
        asked.rule = by_own_rule ? "an ask rule" : kNotAllowed;
    }
    const ToolCall made = call_of(tool, input, call.record.folder);
    if (call.ruling.decision == Decision::allow && is_allowed_by_profile(request, made)) {
        answered({true, ""});
        return "";
    }
    if (const Ruling ruling = judge_.unless_refused(made, asked);
        ruling.decision == Decision::deny) {
        refuse(call, ruling.rule);
        answered({false, ruling.rule});
        return "";
    }
    context_.redactor.apply_to(input);
    const std::string shown = subject_of(input);
    return judge_.ask(made, describe_call(input, shown, kMaxAskedChars), asked, answered);
}

void Permissions::on_denied(const Json& event) {
    const auto found = calls_.find(text_at(event, "tool_use_id"));
    if (found != calls_.end()) {
        const std::string suspects = found->second.record.rule;
        refuse(found->second, suspects.empty()
                                  ? "Claude's own rules: " + clip(text_at(event, "message"), 300)
                                  : suspects);
        calls_.erase(found);
    }
}

void Permissions::refuse(Call& call, const std::string& why) {
    if (!std::exchange(call.refused, true)) {
        AuditRecord record = call.record;
        record.kind = AuditRecord::Kind::refused;
        record.rule = why;
        host_.audit(std::move(record));
    }
}

}  // namespace pastor::claude
