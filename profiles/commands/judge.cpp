#include "profiles/commands/judge.hpp"

#include <fmt/core.h>

#include "profiles/commands/aliases.hpp"
#include "profiles/commands/deletion.hpp"
#include "profiles/commands/git.hpp"

namespace pastor {
namespace {

CommandPattern pattern_of(const Rule& rule) {
    const std::string_view detail = detail_of(rule.pattern);
    return CommandPattern(detail.empty() ? "*" : detail);
}

}  // namespace

std::string refusal_of(const Ruling& ruling) {
    return ruling.decision == Decision::deny
               ? "denied by " + ruling.rule
               : fmt::format(
                     "it needs a person's approval, and this task may not ask for one: {}; "
                     "a task asks when it is started with --approvals risky",
                     ruling.rule);
}

Judge::Judge(const Lists& lists, bool with_risky_list) {
    for (const Rule& rule : lists.deny) {
        add(Decision::deny, rule, Condition::none);
    }
    for (const Rule& rule : lists.ask) {
        add(Decision::ask, rule, Condition::none);
    }
    if (with_risky_list) {
        for (const RiskyRule& risky : risky_list()) {
            add(Decision::ask, risky.rule, risky.condition, true);
        }
    }
}

void Judge::add(Decision decision, const Rule& rule, Condition condition, bool risky) {
    // A bare `Bash` is about the tool, and is settled before any command starts.
    if (tool_of(rule.pattern) == "Bash" && !names_every_command(rule.pattern)) {
        const std::string detail(detail_of(rule.pattern));
        for (const auto& spelling : risky ? Strings{detail} : spellings_of_rule(detail)) {
            Clause clause{decision, rule, condition, CommandPattern(spelling), risky};
            auto& clauses = clauses_[clause.pattern.program()];
            clauses.push_back(std::move(clause));
        }
    }
}

bool Judge::concerns(const std::string& program) const {
    return clauses_.contains(program.starts_with("git-") ? "git" : program) ||
           clauses_.contains(without_minor_version(program)) || clauses_.contains("");
}

Strings Judge::programs() const {
    Strings names = keys_of(clauses_);
    std::erase(names, "");
    return names;
}

Ruling Judge::rule_on(const Strings& words, const CommandContext& context) const {
    if (!concerns(words[0])) {
        return {};
    }
    Act act = act_of(words);
    if (act.program == "rm" && act.operands.empty()) {
        return {};  // It does nothing. Claude tries its wrapper of rm this way before each command.
    }
    if (act.program == "git" && context.machine) {
        if (would_guess_subcommand(act, context)) {
            return {Decision::deny,
                    "the guard, since git would guess which command is meant; spell it in full"};
        }
        if (!act.operands.empty() && act.operands[0].text == "push") {
            add_implied_options(act, context);
        }
    }
    const std::string line = join(words, " ");
    Ruling strictest;
    if (const auto usual = without_minor_version(words[0]); usual != words[0]) {
        Strings respelt = words;
        respelt[0] = usual;
        strictest = rule_on(respelt, context);
    }
    for (const auto& found : {clauses_.find(act.program), clauses_.find("")}) {
        if (found == clauses_.end()) {
            continue;
        }
        for (const Clause& clause : found->second) {
            if (std::pair(clause.decision, clause.risky) >
                    std::pair(strictest.decision, strictest.risky) &&
                clause.pattern.matches(act, line, context)) {
                strictest.raise_to(apply(clause, act, words, context));
            }
        }
    }
    return strictest;
}

Ruling Judge::apply(const Clause& clause, const Act& act, const Strings& words,
                    const CommandContext& context) {
    Ruling ruling{clause.decision,
                  cite(clause.rule),
                  {},
                  clause.condition != Condition::none || clause.rule.spares_workspace,
                  clause.risky};
    if (clause.condition == Condition::drops_others_commits) {
        ruling.rule += ", which spares the task's own unpushed commits";
        return drops_others_commits(act, context) ? ruling : Ruling{};
    }
    if (clause.condition == Condition::is_no_stash_drop) {
        // Before 2.36, git runs this for `stash pop` and `stash drop`.
        const Strings drop{"reflog", "delete", "--updateref", "--rewrite"};
        return words.size() == drop.size() + 2 &&
                       std::equal(drop.begin(), drop.end(), words.begin() + 1) &&
                       (words.back().starts_with("refs/stash@{") ||
                        words.back().starts_with("stash@{"))
                   ? Ruling{}
                   : ruling;
    }
    if (clause.rule.spares_workspace) {
        ruling.rule += ", which spares only what is inside the workspace and $TMPDIR";
        return targets_outside(act, words, context).empty() ? Ruling{} : ruling;
    }
    if (clause.condition == Condition::deletes_outside) {
        ruling.reason = Ruling::Reason::deletes_outside;
        auto targets = targets_outside(act, words, context);
        std::erase_if(targets, [&](const fs::path& target) {
            std::error_code failure;
            return context.machine &&
                   fs::symlink_status(context.machine->root + target.native(), failure).type() ==
                       fs::file_type::not_found;
        });
        ruling.notes =
            context.machine ? describe_targets(targets, context.machine->root) : Strings{};
        return targets.empty() ? Ruling{} : ruling;
    }
    if (clause.decision == Decision::ask && act.program == "rm" && context.machine) {
        const CommandContext nothing_own{{}, {}, context.home, context.cwd, context.machine};
        ruling.notes =
            describe_targets(targets_outside(act, words, nothing_own), context.machine->root);
    }
    return ruling;
}

std::optional<std::string> blind_spot_of(const Rule& rule) {
    return tool_of(rule.pattern) == "Bash" ? pattern_of(rule).blind_spot() : std::nullopt;
}

}  // namespace pastor
