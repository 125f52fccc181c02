#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/dashboard.hpp"
#include "core/settings/settings.hpp"

namespace pastor::cli {
namespace {

// Each script only asks `pastor __complete`, with the words up to the one that is being typed.
// That prints a candidate to a line, with any description after a tab; or `kFiles`.
constexpr const char* kFiles = ":files";

const StringMap& scripts() {
    static const StringMap all{{"bash", R"sh(_pastor() {
    local IFS=$'\n' found
    read -r -d '' -a found < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    COMPREPLY=("${found[@]%%$'\t'*}")
    if [[ ${found[0]-} == :files ]]; then
        COMPREPLY=()
        compopt -o default
    fi
}
complete -F _pastor pastor
)sh"},
                               {"zsh", R"sh(#compdef pastor
_pastor() {
    local -a found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ ${found[1]-} == :files ]]; then
        _files
    else
        found=("${(@)found/$'\t'/:}")
        _describe pastor found
    fi
}
if [[ ${funcstack[1]-} == _pastor ]]; then _pastor "$@"; else compdef _pastor pastor; fi
)sh"},
                               {"fish", R"sh(function __pastor_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l found (pastor __complete $words[2..] "$typed" 2>/dev/null)
    if test "$found[1]" = :files
        __fish_complete_path "$typed"
    else
        string join \n -- $found
    end
end
complete -c pastor -f -k -a '(__pastor_complete)'
)sh"}};
    return all;
}

template <NamedEnum Enum>
Strings choices() {
    const auto all = names(Enum{});
    return {all.begin(), all.end()};
}

/// `name` is a flag or an operand, and `value` what a flag takes.
Strings values_for(const std::string& noun, const std::string& name, const std::string& value,
                   Endpoint& head) {
    const std::map<std::string, Strings> fixed{
        {"--isolation", choices<Isolation>()}, {"--priority", choices<Priority>()},
        {"LEVEL", choices<Priority>()},        {"--approvals", choices<Approvals>()},
        {"--guard", choices<GuardPolicy>()},   {"SHELL", keys_of(scripts())}};
    if (fixed.contains(name)) {
        return fixed.at(name);
    }
    if (contains(std::array{"FILE", "PATH", "FOLDER"}, value.empty() ? name : value)) {
        return {kFiles};
    }
    const bool is_nouns_own = name == "NAME" || name == "ID" || name == "PROVIDER";
    const std::string kind =
        is_nouns_own ? (noun == "inbox" ? "task" : noun) : lower(replace_all(name, "--", ""));
    return head.call(api::KnownNames{}, IfDown::read_store)[kind];
}

Strings candidates(const Command& root, Strings words, Endpoint& head) {
    const std::string typed = words.back();
    words.pop_back();
    const Command* command = &root;
    std::string noun;
    std::size_t operands = 0;
    std::optional<Synopsis> awaited;
    for (const auto& word : words) {
        const Command* child = operands == 0 ? command->subcommand(word) : nullptr;
        if (const auto flag = std::exchange(awaited, std::nullopt)) {
            if (flag->name == "--head") {
                head.aim(word);
            }
        } else if (child != nullptr) {
            noun = noun.empty() ? word : noun;
            command = child;
        } else if (!word.starts_with('-')) {
            ++operands;
        }
        for (const Option& option : options_of(root, *command)) {
            if (const Synopsis flag(option);
                contains(flag.spellings, word) && !flag.value.empty()) {
                awaited = flag;
            }
        }
    }
    if (awaited) {
        return values_for(noun, awaited->name, awaited->value, head);
    }
    Strings found;
    for (const Command& child : command->subcommands) {
        found.push_back(fmt::format("{}\t{}", child.name, child.summary));
    }
    std::size_t position = 0;
    for (const Option& option : options_of(root, *command)) {
        const Synopsis synopsis(option);
        if (synopsis.is_flag() && typed.starts_with('-')) {
            found.push_back(fmt::format("{}\t{}", synopsis.name, option.help));
        } else if (!synopsis.is_flag() && !typed.starts_with('-') &&
                   (position++ == operands || (synopsis.repeats && position <= operands))) {
            return values_for(noun, synopsis.name, "", head);
        }
    }
    return found;
}

}  // namespace

void print_completions(const Command& root, Strings words, Endpoint& head) {
    if (words.empty()) {
        words.emplace_back();
    }
    for (const auto& candidate : candidates(root, words, head)) {
        // A shell puts the name on the command line as it is.
        const std::string name = candidate.substr(0, candidate.find('\t'));
        if (candidate == kFiles || (name.starts_with(words.back()) && shell_quote(name) == name)) {
            print(candidate + "\n");
        }
    }
}

Command completions_command() {
    return {"completions",
            "Print the script that completes commands, task ids and names in a shell",
            "source <(pastor completions bash)",
            {{"SHELL", "bash, zsh or fish"}},
            [](const Invocation& call) {
                const auto script = scripts().find(call.value("SHELL").value());
                script != scripts().end() ? print(script->second)
                                          : throw UsageError("the shell is bash, zsh or fish");
            }};
}

}  // namespace pastor::cli
