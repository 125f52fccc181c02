#include "profiles/claude/permissions.hpp"

#include "core/base/json.hpp"
#include "profiles/claude/transcript.hpp"
#include "profiles/commands/unwrap.hpp"
#include "profiles/modes/calls.hpp"
#include "profiles/modes/modes.hpp"

namespace pastor::claude {
namespace {

bool runs_commands(std::string_view tool) { return tool == "Bash" || tool == "Monitor"; }

}  // namespace

Ruling Permissions::foresee(const std::string& line, const fs::path& cwd) const {
    Ruling strictest;
    for (const Strings& words : commands_within(line).value_or(std::vector<Strings>{})) {
        Ruling ruling = host_.foresee(words, cwd);
        strictest = ruling.decision > strictest.decision ? std::move(ruling) : strictest;
    }
    return strictest;
}

Ruling Permissions::by_mode(const std::string& tool, const std::string& subject,
                            const fs::path& cwd) const {
    const Bounds bounds{site_.workdir, cwd, site_.temp};
    std::optional<std::string> objection;
    if (tool == "Bash" && plan_.mode == Mode::read_only) {
        objection = read_only_objection(subject, bounds, plan_.lists.allow);
        if (objection && !plan_.oversight.refuses(plan_.mode) &&
            read_only_if_allowed(subject, bounds, plan_.lists.allow)) {
            return {Decision::ask, kNotAllowed};
        }
    } else if (plan_.mode && (tool == "Edit" || tool == "Write" || tool == "NotebookEdit")) {
        objection = write_objection(*plan_.mode, subject, bounds);
    }
    return objection ? Ruling{Decision::deny, fmt::format("denied in {} mode: {}",
                                                          name_of(plan_.mode.value()), *objection)}
                     : Ruling{};
}

Ruling Permissions::rule_on(const std::string& tool, const std::string& subject,
                            const fs::path& cwd) const {
    const bool refuses = plan_.oversight.refuses(plan_.mode);
    Ruling foreseen = runs_commands(tool) && plan_.guarded ? foresee(subject, cwd) : Ruling{};
    // What depends on how things stand is left to the guard, which sees that at the right moment.
    const bool no_guard = site_.walls.no_guard.has_value();
    if ((foreseen.decision == Decision::deny && (no_guard || !foreseen.conditional)) ||
        (foreseen.decision == Decision::ask && no_guard && refuses)) {
        return {Decision::deny, refusal_of(foreseen)};
    }
    if (Ruling ruling = by_mode(tool, subject, cwd); ruling.decision != Decision::allow) {
        return ruling;
    }
    const auto reason = tool == "Bash" && only_hands_in(subject)
                            ? std::nullopt
                            : reason_to_ask(plan_.lists, plan_.oversight, tool);
    if (foreseen.decision == Decision::ask) {
        foreseen.decision = no_guard || reason ? Decision::ask : Decision::allow;
        return foreseen;
    }
    return reason ? Ruling{Decision::ask, *reason} : Ruling{};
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
    const std::string tool = text_at(hook, "tool_name");
    const std::string subject = subject_of(member(hook, "tool_input"));
    const fs::path cwd = text_at(hook, "cwd");
    Call& call = calls_[text_at(hook, "tool_use_id")] = {{Deed::Kind::tool, subject, cwd, tool},
                                                         rule_on(tool, subject, cwd)};
    host_.audit(call.deed);
    host_.grant({});
    const bool read_only = plan_.mode == Mode::read_only;
    if (call.ruling.decision != Decision::allow) {
        output["permissionDecision"] = call.ruling.decision;
        output["permissionDecisionReason"] = call.ruling.rule;
        if (call.ruling.decision == Decision::deny) {
            refuse(call, call.ruling.rule);
        }
    } else if (tool == "Bash" &&
               (read_only ? plainly_allowed(subject, {site_.workdir, cwd}, plan_.lists)
                          : only_hands_in(subject))) {
        // By itself Claude refuses `git diff -w`, and a summary with a line that begins with #.
        output["permissionDecision"] = "allow";
    } else if (const std::string suspects =
                   runs_commands(tool) && !commands_within(subject) ? suspects_for(subject) : "";
               !suspects.empty()) {
        call.deed.rule = "denied by " + suspects;
        output["additionalContext"] =
            fmt::format("Should this command be denied, it is by {}.", suspects);
    }
}

std::string Permissions::ask(const Json& request, const OnAnswer& answered) {
    const std::string tool = text_at(request, "tool_name");
    Json input = member(request, "input");
    const std::string subject = subject_of(input);
    Call& call = calls_
                     .try_emplace(text_at(request, "tool_use_id"),
                                  Call{{Deed::Kind::tool, subject, site_.workdir, tool}, {}})
                     .first->second;
    const bool by_own_rule = text_at(request, "decision_reason_type") == "rule";
    const std::string rule = !call.ruling.rule.empty() ? call.ruling.rule
                             : by_own_rule             ? "an ask rule"
                                                       : kNotAllowed;
    // With both `all` and `refuse`, only what is allowed and on no ask list reaches a person.
    if (plan_.oversight.refuses(plan_.mode) && (rule != reason_to_ask({}, plan_.oversight, tool) ||
                                                !allows_call(plan_.lists.allow, tool, subject))) {
        const std::string why = refusal_of(
            {Decision::ask, rule == reason_to_ask({}, plan_.oversight, tool) ? kNotAllowed : rule});
        refuse(call, why);
        answered({false, why});
        return "";
    }
    site_.redactor.apply_to(input);
    return host_.ask({"", tool, subject_of(input) + particulars_of(input, kMaxAskedChars),
                      call.deed.folder, rule, call.ruling.notes},
                     [this, answered, tool, subject](const Answer& answer) {
                         if (answer.allow && runs_commands(tool)) {
                             host_.grant(commands_within(subject).value_or(std::vector<Strings>{}));
                         }
                         answered(answer);
                     });
}

void Permissions::on_denied(const Json& event) {
    const auto found = calls_.find(text_at(event, "tool_use_id"));
    if (found != calls_.end()) {
        const std::string suspects = found->second.deed.rule;
        refuse(found->second, suspects.empty()
                                  ? "Claude's own rules: " + clip(text_at(event, "message"), 300)
                                  : suspects);
        calls_.erase(found);
    }
}

void Permissions::refuse(Call& call, const std::string& why) {
    if (!std::exchange(call.refused, true)) {
        Deed deed = call.deed;
        deed.kind = Deed::Kind::refused;
        deed.rule = why;
        host_.audit(std::move(deed));
    }
}

}  // namespace pastor::claude
