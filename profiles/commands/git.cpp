#include "profiles/commands/git.hpp"

#include <fmt/core.h>

#include <array>

namespace pastor {
namespace {

/// Beyond this many, commits are not all one task's.
constexpr std::size_t kMostOwnCommits = 1000;

std::optional<std::string> ask_git(const Act& act, const CommandContext& context,
                                   const Strings& question) {
    Strings arguments = act.global_options;
    arguments.insert(arguments.end(), question.begin(), question.end());
    return context.machine.value().git(arguments);
}

Strings lines_of(const std::optional<std::string>& answer) {
    return split(answer.value_or(""), '\n');
}

bool is_off(std::string_view value) {
    return contains(std::array{"false", "no", "off", "0", "never", "prompt", "show"},
                    lower(trim(value)));
}

/// Arguments for `git rev-list` that list what a branch alone holds, less what `kept` does.
Strings only_on(const std::string& branch, const std::optional<std::string>& kept) {
    Strings range{"refs/heads/" + branch, "--not", "--exclude=" + branch, "--branches",
                  "--remotes"};
    if (kept) {
        range.push_back(*kept);
    }
    range.emplace_back("--not");
    return range;
}

/// For the commands that move or delete a branch by its name.
std::vector<Strings> branches_dropped(const Act& act) {
    const Strings subjects = act.subjects();
    std::vector<Strings> ranges;
    if (subjects[0] == "checkout" || subjects[0] == "switch") {
        for (const Act::Operand& operand : act.operands) {
            if (operand.role == Act::Operand::Role::value) {
                ranges.push_back(only_on(operand.text, subjects.size() > 1 ? subjects[1] : "HEAD"));
            }
        }
    } else if (constexpr std::string_view kBranches = "refs/heads/"; subjects[0] == "update-ref") {
        if (subjects.size() > 1 && subjects[1].starts_with(kBranches)) {
            ranges.push_back(only_on(
                subjects[1].substr(kBranches.size()),
                subjects.size() > 2 && !act.has("-d") ? std::optional(subjects[2]) : std::nullopt));
        }
    } else {
        for (auto name = subjects.begin() + 1; name != subjects.end(); ++name) {
            ranges.push_back(only_on(*name, {}));
        }
    }
    return ranges;
}

bool moves_named_branch(const Act& act) {
    return !contains(std::array{"commit", "reset", "rebase"}, act.subjects()[0]);
}

/// Arguments for `git rev-list` that list what the command would leave behind.
std::vector<Strings> ranges_dropped(const Act& act) {
    const Strings subjects = act.subjects();
    const auto operand = [&](std::size_t at, const char* otherwise) {
        return at < subjects.size() ? subjects[at] : otherwise;
    };
    if (moves_named_branch(act)) {
        return branches_dropped(act);
    }
    if (subjects[0] == "commit") {
        return {{"HEAD^!"}};
    }
    if (subjects[0] == "reset") {
        return subjects.size() == 2
                   ? std::vector<Strings>{{"--first-parent", "HEAD", "^" + subjects[1]}}
                   : std::vector<Strings>{};
    }
    for (const char* step :
         {"--continue", "--abort", "--skip", "--quit", "--edit-todo", "--show-current-patch"}) {
        if (act.options.contains(step)) {
            return {};
        }
    }
    return {act.has("--root") ? Strings{operand(1, "HEAD")}
                              : Strings{operand(2, "HEAD"), "^" + operand(1, "@{upstream}")}};
}

/// `knows_branches` says that this is the repo whose branches were noted when the task began.
bool holds_others_commit(const Act& act, const CommandContext& context, const Strings& range,
                         bool knows_branches) {
    const auto list = [&](const Strings& more) {
        Strings question{"rev-list", "--timestamp",
                         "--max-count=" + std::to_string(kMostOwnCommits)};
        question.insert(question.end(), range.begin(), range.end());
        question.insert(question.end(), more.begin(), more.end());
        return ask_git(act, context, question);
    };
    const auto dropped = list({"--"});
    if (!dropped) {
        // Usually a path in a commit's place, or a branch that is yet to be made.
        return act.subjects()[0] == "rebase";
    }
    const CommandContext::MachineAccess& machine = context.machine.value();
    Strings not_own{"--ignore-missing", "--not", "--remotes"};
    not_own.insert(not_own.end(), machine.earlier_commits->begin(), machine.earlier_commits->end());
    not_own.emplace_back("--");
    const Strings commits = lines_of(dropped);
    // A branch that the task has fetched holds old commits, and is still its own to drop.
    const bool by_date = !knows_branches || !moves_named_branch(act);
    return !commits.empty() &&
           (commits.size() == kMostOwnCommits || list(not_own) != dropped ||
            (by_date && std::any_of(commits.begin(), commits.end(), [&](const std::string& line) {
                 return Seconds(std::stoll(line) + 1) < machine.task_began.time_since_epoch();
             })));
}

}  // namespace

void add_implied_options(Act& push, const CommandContext& context) {
    const Strings subjects = push.subjects();
    const auto settings =
        ask_git(push, context,
                {"config", "--get-regexp", R"(^(remote\..*\.(push|mirror)|push\.followtags)$)"});
    for (const auto& setting : lines_of(settings)) {
        const std::string key = setting.substr(0, setting.find(' '));
        const std::string value = setting.substr(std::min(key.size() + 1, setting.size()));
        const bool of_remote =
            subjects.size() < 2 || key.substr(0, key.rfind('.')) == "remote." + subjects[1];
        if (key == "push.followtags" && !is_off(value)) {
            push.options.insert("--tags");
        } else if (of_remote && key.ends_with(".mirror") && !is_off(value)) {
            push.options.insert({"--mirror", "--force", "--delete", "--tags"});
        } else if (of_remote && key.ends_with(".push")) {
            push.options.merge(act_of({"git", "push", "--", value}).options);
        }
    }
    if (subjects.size() > 2) {
        Strings question{"show-ref", "--tags", "--"};
        for (auto refspec = subjects.begin() + 2; refspec != subjects.end(); ++refspec) {
            question.push_back(refspec->substr(0, refspec->find(':')));
        }
        if (ask_git(push, context, question)) {
            push.options.insert("--tags");
        }
    }
}

bool would_guess_subcommand(const Act& act, const CommandContext& context) {
    static const Strings common = split(
        "add apply blame branch cat-file checkout clone commit config describe diff fetch "
        "for-each-ref grep index-pack init log ls-files ls-tree maintenance merge merge-base mv "
        "pack-objects pull push rebase remote reset restore rev-list rev-parse rm show show-ref "
        "stash status submodule switch symbolic-ref tag unpack-objects upload-pack worktree",
        ' ');
    const Strings subjects = act.subjects();
    if (subjects.empty() || contains(common, subjects[0])) {
        return false;
    }
    const auto setting = ask_git(act, context, {"config", "--get", "help.autocorrect"});
    return setting && !is_off(*setting) &&
           !contains(lines_of(ask_git(act, context, {"--list-cmds=main,others,alias"})),
                     subjects[0]);
}

bool drops_others_commits(const Act& act, const CommandContext& context) {
    auto ranges = ranges_dropped(act);
    if (ranges.empty() || !context.machine) {
        return !ranges.empty();
    }
    // Those in the temp folder are the repos that a test suite makes and throws away.
    const auto repo = ask_git(act, context, {"rev-parse", "--absolute-git-dir"});
    if (!repo || begins_with(trim(*repo), context.temp)) {
        return !repo;
    }
    if (act.subjects()[0] == "reset") {  // What another branch holds is not lost.
        const auto branch = ask_git(act, context, {"symbolic-ref", "--short", "HEAD"});
        ranges[0].insert(ranges[0].end(),
                         {"--not", fmt::format("--exclude={}", trim(branch.value_or("HEAD"))),
                          "--branches", "--not"});
    }
    const bool knows_branches =
        !context.machine->earlier_commits->empty() && trim(*repo) == context.workspace / ".git";
    return std::any_of(ranges.begin(), ranges.end(), [&](const Strings& range) {
        return holds_others_commit(act, context, range, knows_branches);
    });
}

}  // namespace pastor
