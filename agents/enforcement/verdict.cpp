#include "agents/enforcement/verdict.hpp"

#include <fmt/core.h>

#include "agents/adapter.hpp"
#include "core/base/process.hpp"
#include "profiles/commands/unwrap.hpp"
#include "profiles/modes/calls.hpp"
#include "profiles/modes/modes.hpp"

namespace pastor {
namespace {

Ruling strictest_start(const std::vector<Strings>& commands, const Setup& setup,
                       const CommandContext& context) {
    const Judge judge(setup.lists, setup.oversight.has_risky_list(setup.mode));
    Ruling strictest;
    for (const Strings& words : commands) {
        strictest.raise_to(judge.rule_on(words, context));
    }
    return strictest;
}

std::optional<std::string> read_only_objection_to(const std::string& line,
                                                  const std::vector<Strings>& commands,
                                                  const Setup& setup) {
    // The repo is on another machine. Here any folder does, in which no word names a file outside.
    const Bounds anywhere{"/", "/"};
    if (adapter_for(setup.kind).converses()) {
        if (auto objection = read_only_objection(line, anywhere, setup.lists.allow)) {
            return objection;
        }
    }
    for (const Strings& words : commands) {
        if (auto objection = contains(std::array{"cd", "echo", "pastor"}, words[0])
                                 ? std::nullopt
                                 : start_objection(words, anywhere, setup.lists.allow)) {
            return objection;
        }
    }
    return std::nullopt;
}

std::string reason_to_allow(const std::string& line, const Setup& setup) {
    for (const Rule& rule : setup.lists.allow) {
        if (allows_call({rule}, "Bash", line) && tool_of(rule.pattern) == "Bash") {
            return cite(rule);
        }
    }
    return setup.mode == Mode::read_only ? "it only reads" : "no rule is against it";
}

/// What the allow list and `approvals` make of the whole call.
Ruling rule_on_call(const std::string& line, const std::vector<Strings>& commands,
                    const Setup& setup) {
    const bool is_agent = adapter_for(setup.kind).converses();
    for (const Rule& rule : setup.lists.deny) {
        if (names_every_command(rule.pattern)) {
            return {Decision::deny, cite(rule)};
        }
    }
    if (setup.mode == Mode::read_only) {
        if (const auto objection = read_only_objection_to(line, commands, setup)) {
            const bool may_be_approved = is_agent && !setup.oversight.refuses(setup.mode) &&
                                         read_only_if_allowed(line, {"/", "/"}, setup.lists.allow);
            return {may_be_approved ? Decision::ask : Decision::deny,
                    "read-only mode: " + *objection};
        }
    }
    // Unlike a script, an agent with no profile still has to ask.
    const auto mode = is_agent && !only_reads(line) ? setup.mode.value_or(Mode::workspace)
                                                    : std::optional<Mode>();
    Oversight oversight = setup.oversight;
    oversight.approvals.insert(setup.oversight.refuses(setup.mode) ? Approvals::refuse
                                                                   : Approvals::risky);
    Ruling ruling = rule_on_script(line, setup.lists, is_agent ? mode : setup.mode, oversight);
    return ruling.decision == Decision::allow
               ? Ruling{Decision::allow, reason_to_allow(line, setup)}
               : ruling;
}

}  // namespace

Ruling verdict_on(const std::string& line, const Setup& setup, const std::string& repo) {
    const fs::path home = variable("HOME");
    const fs::path workspace = expand_home(repo, home.native());
    const CommandContext context{workspace, {}, home, workspace};
    const auto commands = commands_within(line, "~*{}");
    Ruling start = setup.guarded()
                       ? strictest_start(commands.value_or(std::vector<Strings>{}), setup, context)
                       : Ruling{};
    if (start.decision == Decision::ask && setup.oversight.refuses(setup.mode)) {
        start.decision = Decision::deny;
        start.notes.emplace_back("with approvals = \"risky\", a person would be asked");
    }
    Ruling call = rule_on_call(line, commands.value_or(std::vector<Strings>{}), setup);
    for (const Strings& words : commands.value_or(std::vector<Strings>{})) {
        const Strings subjects = act_of(words).subjects();
        if (words[0] == "git" && subjects.size() > 2 && subjects[0] == "push" && setup.guarded() &&
            setup.mode != Mode::full) {
            call.notes.emplace_back("should that be a tag, pushing it is on the risky list");
        }
        for (const auto& subject :
             setup.mode == Mode::read_only && adapter_for(setup.kind).converses() ? subjects
                                                                                  : Strings{}) {
            if (words[0] != "echo" && !begins_with(context.locate(subject), workspace)) {
                call = {Decision::deny,
                        fmt::format("read-only mode: {} is outside the repo", subject)};
            }
        }
    }
    Ruling ruling =
        start.decision != Decision::allow && start.decision >= call.decision ? start : call;
    if (!commands && ruling.decision != Decision::deny && setup.guarded()) {
        ruling.notes.emplace_back(
            "the line is more than plain words, so only the guard can tell what it starts");
    }
    return ruling;
}

}  // namespace pastor
