#include "profiles/modes/modes.hpp"

#include <span>

#include "core/base/error.hpp"
#include "core/config/values.hpp"
#include "core/policy/lists.hpp"
#include "profiles/modes/readers.hpp"
#include "profiles/modes/shell_words.hpp"

namespace pastor {
namespace {

using CommandWords = std::span<const std::string>;
using Objection = std::optional<std::string>;

bool is_repo_root(const std::string& path, const Bounds& bounds) {
    std::error_code ignored;
    return fs::equivalent(bounds.cwd / path, bounds.repo, ignored);
}

/// Any word may turn out to be a file's name, so each that names one must stay in the repo.
Objection path_objection(CommandWords words, const Bounds& bounds) {
    for (const auto& word : words) {
        std::error_code ignored;
        const fs::path path = bounds.cwd / word;
        if (fs::exists(path, ignored) && !lies_within(path, bounds.repo) &&
            (bounds.given.empty() || !lies_within(path, bounds.given))) {
            return word + " is outside the repo";
        }
    }
    return std::nullopt;
}

/// `pr-42`, the one kind of local name that a fetch may create or move.
bool is_pull_request_branch(std::string_view name) {
    constexpr std::string_view kTracking = "refs/remotes/origin/";
    name.remove_prefix(name.starts_with(kTracking) ? kTracking.size() : 0);
    const auto digits = name.find_first_of("0123456789");
    return digits != std::string_view::npos &&
           contains(std::array{"pr", "pr-", "pr/"}, name.substr(0, digits)) &&
           name.find_first_not_of("0123456789", digits) == std::string_view::npos;
}

Objection fetch_objection(CommandWords words) {
    bool remote_named = false;
    for (const std::string& word : words) {
        if (word.starts_with('-')) {
            continue;
        }
        if (!std::exchange(remote_named, true) && !is_name(word, true)) {
            return "fetch from one of the repo's own remotes, by its name";
        }
        if (const auto colon = word.find(':');
            colon != std::string::npos && !is_pull_request_branch(word.substr(colon + 1))) {
            return "a fetch may not move a local ref; read FETCH_HEAD, or fetch into pr-NUMBER";
        }
    }
    return std::nullopt;
}

Objection reader_objection(const Reader& reader, CommandWords arguments, const Bounds& bounds) {
    // With an operand, these create or change something.
    const bool only_lists =
        contains(std::array{"git branch", "git tag", "git remote"}, reader.name);
    for (const auto& word : arguments) {
        if (word.starts_with('-') ? !reader.permits(word) : only_lists) {
            return fmt::format("`{} {}` is not known to only read", reader.name, word);
        }
        if (word == "--" && (only_lists || reader.name == "git fetch")) {
            return fmt::format("leave out the -- of `{}`", reader.name);
        }
    }
    const Objection outside = path_objection(arguments, bounds);
    return !outside && reader.name == "git fetch" ? fetch_objection(arguments) : outside;
}

Objection git_objection(CommandWords words, const Bounds& bounds) {
    // Only at the root: a folder of a stranger's commit can be a repository with its own config.
    while (!words.empty() && words[0].starts_with('-')) {
        if (words[0] == "-C" && words.size() > 1 && is_repo_root(words[1], bounds)) {
            words = words.subspan(2);
        } else if (words[0] == "--no-pager") {
            words = words.subspan(1);
        } else {
            return fmt::format("leave out git's option {}", words[0]);
        }
    }
    const std::string name = words.empty() ? "git" : "git " + words[0];
    const Reader* reader = find_reader(name);
    if (reader == nullptr) {
        return fmt::format("`{}` is not known to only read", name);
    }
    return reader_objection(*reader, words.subspan(1), bounds);
}

Objection command_objection(const Strings& words, const Bounds& bounds, const Rules& allow) {
    const std::string& program = words[0];
    const CommandWords arguments = CommandWords(words).subspan(1);
    if (program == "pastor" || program == "echo") {
        return std::nullopt;
    }
    if (contains(program, ' ')) {
        return "a program's name may not hold a space";
    }
    if (program == "cd") {
        return arguments.size() == 1 && is_repo_root(arguments[0], bounds)
                   ? Objection()
                   : "stay at the root of the repo, and name paths from there";
    }
    if (program == "git") {
        return git_objection(arguments, bounds);
    }
    if (const Reader* reader = find_reader(program)) {
        return reader_objection(*reader, arguments, bounds);
    }
    if (named_by(allow, words)) {
        return path_objection(arguments, bounds);
    }
    return fmt::format(
        "`{}` is not known to only read, and no allow rule names it; cat, grep, ls and git log "
        "work",
        program);
}

bool hands_in(const Strings& words) { return named_by({{"Bash(pastor task done:*)", ""}}, words); }

/// A command that only passes on what it is piped. One that names a file is left to the agent,
/// which may have rules about that file.
bool is_filter(const Strings& words, const Bounds& bounds) {
    const auto reaches_files = [&](const std::string& word) {
        std::error_code ignored;
        return fs::exists(bounds.cwd / word, ignored) ||
               (words[0] == "grep" && word.starts_with('-') && contains(word, 'r'));
    };
    return words[0] == "cd" ||
           (contains(std::array{"head", "tail", "wc", "sort", "cut", "grep", "cat", "echo", "true"},
                     words[0]) &&
            std::none_of(words.begin() + 1, words.end(), reaches_files));
}

Strings without_git_options(Strings words) {
    while (words[0] == "git" && words.size() > 2 && words[1].starts_with('-')) {
        words.erase(words.begin() + 1, words.begin() + (words[1] == "-C" ? 3 : 2));
    }
    return words;
}

}  // namespace

bool named_by(const Rules& rules, const Strings& words) {
    const std::string line = join(words, " ") + " ";
    return std::any_of(rules.begin(), rules.end(), [&](const Rule& rule) {
        const std::string_view detail = detail_of(rule.pattern);
        const auto wildcard = std::min(detail.find(":*"), detail.find('*'));
        const std::string fixed = std::string(trim(detail.substr(0, wildcard))) + " ";
        return tool_of(rule.pattern) == "Bash" && fixed != " " &&
               (wildcard == std::string_view::npos ? line == fixed : line.starts_with(fixed));
    });
}

bool read_only_if_allowed(std::string_view command_line, const Bounds& bounds, Rules allow) {
    try {
        for (const Strings& words : plain_commands(command_line)) {
            allow.push_back({fmt::format("Bash({}:*)", words[0]), ""});
        }
    } catch (const Error&) {
        return false;
    }
    return !read_only_objection(command_line, bounds, allow);
}

bool only_reads(std::string_view command_line) {
    return !read_only_objection(command_line, {"/", "/"}, {}) &&
           command_line.find("fetch") == std::string_view::npos;
}

bool may_fetch(const Rules& allow) {
    return named_by(allow, {"git", "fetch"}) ||
           std::any_of(allow.begin(), allow.end(), [](const Rule& rule) {
               return names_every_command(rule.pattern) ||
                      rule.pattern.starts_with("Bash(git fetch");
           });
}

Strings programs_of_read_only_mode(const Rules& allow) {
    Strings names = reader_programs();
    for (const Rule& rule : allow) {
        const std::string_view detail = detail_of(rule.pattern);
        if (const auto name = detail.substr(0, detail.find_first_of(" :*"));
            tool_of(rule.pattern) == "Bash" && !name.empty() && !contains(name, '/')) {
            names.emplace_back(name);
        }
    }
    return names;
}

Objection start_objection(const Strings& words, const Bounds& bounds, const Rules& allow) {
    if (words[0] != "git") {
        return find_reader(words[0]) != nullptr || named_by(allow, words)
                   ? Objection()
                   : fmt::format("no allow rule names this use of `{}`", words[0]);
    }
    if (auto objection = git_objection(CommandWords(words).subspan(1), bounds)) {
        return objection;
    }
    return without_git_options(words)[1] == "fetch" && !may_fetch(allow)
               ? "no allow rule names `git fetch`"
               : Objection();
}

bool only_hands_in(std::string_view command_line) {
    try {
        const auto commands = plain_commands(command_line);
        return commands.size() == 1 && hands_in(commands[0]);
    } catch (const Error&) {
        return false;
    }
}

bool plainly_allowed(std::string_view command_line, const Bounds& bounds, const Lists& lists) {
    const auto commands = plain_commands(command_line);
    return std::all_of(commands.begin(), commands.end(), [&](const Strings& written) {
        const Strings words = without_git_options(written);
        return !named_by(lists.deny, words) &&
               (hands_in(words) || is_filter(words, bounds) ||
                (words[0] == "git" && named_by(lists.allow, words)));
    });
}

Objection write_objection(Mode mode, const std::string& path, const Bounds& bounds) {
    if (mode == Mode::read_only) {
        return "nothing may be written";
    }
    const fs::path target = bounds.cwd / path;
    if (mode == Mode::workspace && (path.starts_with('~') || (!lies_within(target, bounds.repo) &&
                                                              !lies_within(target, "/tmp") &&
                                                              !lies_within(target, bounds.temp)))) {
        return path + " is outside the repo and /tmp; the key `writable` can allow it";
    }
    return std::nullopt;
}

Objection read_only_objection(std::string_view command_line, const Bounds& bounds,
                              const Rules& allow) {
    if (!is_repo_root(".", bounds)) {
        return "commands run only at the root of the repo";
    }
    try {
        for (const Strings& words : plain_commands(command_line)) {
            if (auto objection = command_objection(words, bounds, allow)) {
                return objection;
            }
        }
        return std::nullopt;
    } catch (const Error& unreadable) {
        return unreadable.what();
    }
}

}  // namespace pastor
