#include "profiles/commands/git.hpp"

#include <array>

namespace pastor {
namespace {

/// Beyond this many, commits are not all one task's.
constexpr std::size_t kMostOwnCommits = 1000;

std::optional<std::string> ask_git(const Act& act, const Scene& scene, const Strings& question) {
    Strings arguments = act.global_options;
    arguments.insert(arguments.end(), question.begin(), question.end());
    return scene.senses.value().git(arguments);
}

Strings lines_of(const std::optional<std::string>& answer) {
    return split(answer.value_or(""), '\n');
}

bool is_off(std::string_view value) {
    return contains(std::array{"false", "no", "off", "0", "never", "prompt", "show"},
                    lower(trim(value)));
}

/// Arguments for `git rev-list` that list what the command would leave behind.
std::vector<Strings> ranges_dropped(const Act& act) {
    const Strings subjects = act.subjects();
    const auto operand = [&](std::size_t at, const char* otherwise) {
        return at < subjects.size() ? subjects[at] : otherwise;
    };
    if (subjects[0] == "commit") {
        return {{"HEAD^!"}};
    }
    if (subjects[0] == "reset") {
        return subjects.size() == 2 ? std::vector<Strings>{{"HEAD", "^" + subjects[1]}}
                                    : std::vector<Strings>{};
    }
    if (subjects[0] == "rebase") {
        for (const char* step :
             {"--continue", "--abort", "--skip", "--quit", "--edit-todo", "--show-current-patch"}) {
            if (act.options.contains(step)) {
                return {};
            }
        }
        return {act.has("--root") ? Strings{operand(1, "HEAD")}
                                  : Strings{operand(2, "HEAD"), "^" + operand(1, "@{upstream}")}};
    }
    std::vector<Strings> ranges;
    for (auto name = subjects.begin() + 1; name != subjects.end(); ++name) {
        ranges.push_back({"refs/heads/" + *name, "--not", "--exclude=" + *name, "--branches",
                          "--remotes", "--not"});
    }
    return ranges;
}

bool holds_others_commit(const Act& act, const Scene& scene, const Strings& range) {
    const auto list = [&](const Strings& more) {
        Strings question{"rev-list", "--timestamp",
                         "--max-count=" + std::to_string(kMostOwnCommits)};
        question.insert(question.end(), range.begin(), range.end());
        question.insert(question.end(), more.begin(), more.end());
        return ask_git(act, scene, question);
    };
    const auto dropped = list({"--"});
    if (!dropped) {
        // Usually a path in a commit's place. A name that rev-list cannot read is taken as risky.
        return act.subjects()[0] == "rebase";
    }
    const Scene::Senses& senses = scene.senses.value();
    Strings not_own{"--ignore-missing", "--not", "--remotes"};
    not_own.insert(not_own.end(), senses.earlier_commits->begin(), senses.earlier_commits->end());
    not_own.emplace_back("--");
    const Strings commits = lines_of(dropped);
    return !commits.empty() &&
           (commits.size() == kMostOwnCommits || list(not_own) != dropped ||
            std::any_of(commits.begin(), commits.end(), [&](const std::string& line) {
                return Seconds(std::stoll(line) + 1) < senses.task_began.time_since_epoch();
            }));
}

}  // namespace

void add_implied_options(Act& push, const Scene& scene) {
    const Strings subjects = push.subjects();
    const auto settings =
        ask_git(push, scene,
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
        if (ask_git(push, scene, question)) {
            push.options.insert("--tags");
        }
    }
}

bool would_guess_subcommand(const Act& act, const Scene& scene) {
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
    const auto setting = ask_git(act, scene, {"config", "--get", "help.autocorrect"});
    return setting && !is_off(*setting) &&
           !contains(lines_of(ask_git(act, scene, {"--list-cmds=main,others,alias"})), subjects[0]);
}

bool drops_others_commits(const Act& act, const Scene& scene) {
    const auto ranges = ranges_dropped(act);
    if (ranges.empty()) {
        return false;
    }
    // Those in the temp folder are the repos that a test suite makes and throws away.
    const auto repo = ask_git(act, scene, {"rev-parse", "--absolute-git-dir"});
    if (!repo || begins_with(trim(*repo), scene.temp)) {
        return !repo;
    }
    return std::any_of(ranges.begin(), ranges.end(), [&](const Strings& range) {
        return holds_others_commit(act, scene, range);
    });
}

}  // namespace pastor
