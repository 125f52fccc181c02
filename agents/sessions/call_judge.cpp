#include "agents/sessions/call_judge.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "profiles/commands/unwrap.hpp"
#include "profiles/modes/calls.hpp"
#include "profiles/modes/modes.hpp"

namespace pastor {
namespace {

std::vector<Strings> commands_of(const ToolCall& call) {
    return call.runs_commands() ? commands_within(call.subject).value_or(std::vector<Strings>{})
                                : std::vector<Strings>{};
}

/// Any word of a command that names a file may be there to read it.
ToolCall reading_by(const ToolCall& call) {
    ToolCall reading{"Read", call.subject, call.cwd};
    for (const Strings& words : commands_of(call)) {
        std::copy_if(words.begin(), words.end(), std::back_inserter(reading.paths),
                     [&](const std::string& word) {
                         std::error_code ignored;
                         return word.starts_with("~/") ||
                                (!word.empty() && fs::exists(call.cwd / word, ignored));
                     });
    }
    return reading;
}

}  // namespace

Ruling CallJudge::predict(const ToolCall& call) const {
    Ruling strictest;
    for (const Strings& words : plan_.guarded ? commands_of(call) : std::vector<Strings>{}) {
        strictest.raise_to(host_.predict(words, call.cwd));
    }
    return strictest;
}

std::optional<std::string> CallJudge::path_objection(const ToolCall& call,
                                                     const std::string& path) const {
    const fs::path target = call.cwd / expand_home(path, variable(context_.environment, "HOME"));
    if (call.writes()) {
        const auto opens = [&](const std::string& entry) {
            const fs::path folder = expand_home(entry, places().home);
            return folder.is_absolute() && lies_within(target, folder);
        };
        if (plan_.mode == Mode::workspace &&
            (opens(context_.out()) ||
             std::any_of(plan_.writable.begin(), plan_.writable.end(), opens))) {
            return std::nullopt;
        }
        return write_objection(plan_.mode.value(), path,
                               {context_.workdir, call.cwd, context_.temp});
    }
    if (plan_.mode == Mode::full || lies_within(target, context_.workdir)) {
        return std::nullopt;
    }
    for (fs::path part = target; part.has_relative_path(); part = part.parent_path()) {
        std::error_code ignored;
        if (fs::is_symlink(part, ignored) && lies_within(part.parent_path(), context_.workdir) &&
            !lies_within(part, context_.workdir)) {
            return path + " leads out of the repo by a link";
        }
    }
    // Where the agent keeps output that was too long to show.
    const bool is_own = lies_within(target, given_in(context_.folder)) ||
                        lies_within(target, context_.temp) || lies_within(target, context_.home) ||
                        lies_within(target, context_.conversation);
    return plan_.mode == Mode::read_only && !is_own &&
                   !adapter_for(plan_.kind).traits.holds_rules_itself
               ? std::optional(path + " is outside the repo")
               : std::nullopt;
}

Ruling CallJudge::by_mode(const ToolCall& call) const {
    std::optional<std::string> objection;
    if (call.tool == "Bash" && plan_.mode == Mode::read_only) {
        const Bounds bounds{context_.workdir, call.cwd, context_.temp, given_in(context_.folder)};
        objection = read_only_objection(call.subject, bounds, plan_.lists.allow);
        if (objection && !plan_.oversight.refuses(plan_.mode) &&
            read_only_if_allowed(call.subject, bounds, plan_.lists.allow)) {
            return {Decision::ask, kNotAllowed};
        }
    }
    for (const auto& path : plan_.mode ? call.paths : Strings{}) {
        objection = objection ? objection : path_objection(call, path);
    }
    return objection ? Ruling{Decision::deny, fmt::format("denied in {} mode: {}",
                                                          name_of(plan_.mode.value()), *objection)}
                     : Ruling{};
}

Ruling CallJudge::rule_on(const ToolCall& call) const {
    if (plan_.is_heads_tool(call.tool)) {
        return {};
    }
    // Claude ignores a `Write(path)`, and takes a bare `Edit` for one tool.
    if (const Rule* rule = call.writes() ? first_match(plan_.lists.deny, call) : nullptr) {
        return {Decision::deny, "denied by " + cite(*rule)};
    }
    Ruling predicted = predict(call);
    // What depends on how things stand is left to the guard, which sees that at the right moment.
    const bool no_guard = context_.walls.no_guard.has_value();
    if ((predicted.decision == Decision::deny && (no_guard || !predicted.conditional)) ||
        (predicted.decision == Decision::ask && no_guard && plan_.oversight.refuses(plan_.mode))) {
        return {Decision::deny, refusal_of(predicted)};
    }
    if (Ruling ruling = by_mode(call); ruling.decision != Decision::allow) {
        ruling.risky = predicted.risky;
        return ruling;
    }
    if (const Rule* rule = call.writes() ? first_match(plan_.lists.ask, call) : nullptr) {
        return {Decision::ask, cite(*rule)};
    }
    Ruling on_tool = call.tool == "Bash" && only_hands_in(call.subject)
                         ? Ruling{}
                         : rule_on_tool(plan_.lists, plan_.oversight, call.tool);
    if (predicted.decision == Decision::ask) {
        predicted.decision = no_guard ? Decision::ask : on_tool.decision;
        return predicted;
    }
    return on_tool;
}

RulePlaces CallJudge::places() const {
    return {context_.workdir, variable(context_.environment, "HOME")};
}

const Rule* CallJudge::first_match(const Rules& rules, const ToolCall& call) const {
    const ToolCall reading = reading_by(call);
    const auto found = std::find_if(rules.begin(), rules.end(), [&](const Rule& rule) {
        return touches(rule, call, places()) ||
               (!reading.paths.empty() && !detail_of(rule.pattern).empty() &&
                touches(rule, reading, places()));
    });
    return found != rules.end() ? &*found : nullptr;
}

bool CallJudge::is_allowed(const ToolCall& call) const {
    if (call.tool == "Bash") {
        return plan_.mode == Mode::read_only ||
               allows_call(plan_.lists.allow, call.tool, call.subject) ||
               only_hands_in(call.subject) ||
               (only_reads(call.subject) &&
                !read_only_objection(call.subject, {context_.workdir, call.cwd}, {}));
    }
    const auto is_in_repo = [&](const std::string& path) {
        const fs::path target = call.cwd / expand_home(path, places().home);
        return lies_within(target, context_.workdir) ||
               lies_within(target, given_in(context_.folder));
    };
    return call.tool == "Agent" || call.tool == "Skill" ||
           (call.reads() && std::all_of(call.paths.begin(), call.paths.end(), is_in_repo)) ||
           covers(plan_.lists.allow, call, places());
}

Ruling CallJudge::rule_alone_on(const ToolCall& call) const {
    if (plan_.is_heads_tool(call.tool)) {
        return {};
    }
    const bool hands_in = call.tool == "Bash" && only_hands_in(call.subject);
    if (const Rule* rule = hands_in ? nullptr : first_match(plan_.lists.deny, call)) {
        return {Decision::deny, "denied by " + cite(*rule)};
    }
    Ruling ruling = rule_on(call);
    if (ruling.decision == Decision::deny) {
        return ruling;
    }
    // Now, and not once the command runs, when the agent would soon tire of waiting.
    if (!ruling.rule.empty() && !ruling.conditional) {
        ruling.decision = Decision::ask;
    }
    if (const Rule* rule = hands_in ? nullptr : first_match(plan_.lists.ask, call);
        rule != nullptr || !is_allowed(call)) {
        ruling.decision = Decision::ask;
        if (!ruling.risky) {
            ruling.rule = rule != nullptr ? cite(*rule) : kNotAllowed;
            ruling.reason = Ruling::Reason::rule;
        }
    }
    return ruling.decision == Decision::ask ? unless_refused(call, ruling) : Ruling{};
}

Ruling CallJudge::unless_refused(const ToolCall& call, Ruling asked) const {
    // With both `all` and `refuse`, only what is allowed and on no ask list reaches a person.
    const bool only_for_all = asked.reason == Ruling::Reason::asks_about_all;
    if (!plan_.oversight.refuses(plan_.mode) ||
        (only_for_all && allows_call(plan_.lists.allow, call.tool, call.subject))) {
        return asked;
    }
    return {Decision::deny, refusal_of({Decision::ask, only_for_all ? kNotAllowed : asked.rule})};
}

std::string CallJudge::ask(const ToolCall& call, const CallDetail& detail, const Ruling& ruling,
                           const OnAnswer& answered) const {
    event::Asked asked = approval_request(plan_, ruling, call.tool, detail.text, call.cwd);
    asked.is_cut = detail.is_cut;
    return host_.ask(std::move(asked),
                     [&host = host_, commands = commands_of(call), answered](const Answer& answer) {
                         if (answer.allow) {
                             host.grant(commands, answer.by_model);
                         }
                         answered(answer);
                     });
}

}  // namespace pastor
