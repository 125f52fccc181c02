#include "cmd/cli/command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "cmd/cli/output.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {
namespace {

/// Put before an argument that CLI11 would take for a flag. No real argument can hold it.
constexpr char kLiteral = '\0';

/// "- fix this" and "--help me" are prompts: no flag has a space in its name.
std::string protect(const std::string& argument) {
    const bool prose =
        argument.starts_with('-') && argument.find_first_of(" \t\n") < argument.find('=');
    return prose || argument == "++" ? kLiteral + argument : argument;
}

/// Turns `--after t-1 t-2` into `--after t-1 --after t-2`, for each flag that takes "ID...".
Strings with_flag_before_each_id(const std::vector<Option>& options, const Strings& arguments) {
    Strings words;
    for (const std::string& word : arguments) {
        const bool goes_on = words.size() >= 2 && word.starts_with("t-") &&
                             parse_task_name(word.substr(0, word.find(".."))) &&
                             std::any_of(options.begin(), options.end(), [&](const Option& option) {
                                 return option.synopsis == words[words.size() - 2] + " ID...";
                             });
        if (goes_on) {
            words.push_back(words[words.size() - 2]);
        }
        words.push_back(word);
    }
    return words;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
    const Synopsis synopsis(option);
    const std::string help(option.help);
    const std::string spellings = join(synopsis.spellings, ",");
    if (!synopsis.is_flag()) {
        auto* operand =
            app.add_option(synopsis.name, CLI::callback_t(), help)->required(!synopsis.optional);
        return synopsis.repeats ? operand->expected(1, -1)->allow_extra_args()->take_all()
                                : operand;
    }
    if (synopsis.value.empty()) {
        return app.add_flag(spellings, help)->disable_flag_override();
    }
    auto* flag = app.add_option(spellings, CLI::callback_t(), help)->type_name(synopsis.value);
    return synopsis.repeats ? flag->take_all() : flag;
}

/// CLI11 compares each option with all before it, which for `task run` would take 0.4 ms.
bool needs_declaring(const Synopsis& synopsis, const Strings& arguments) {
    return !synopsis.is_flag() ||
           std::any_of(arguments.begin(), arguments.end(), [&](const std::string& word) {
               const bool is_short = word.starts_with('-') && !word.starts_with("--");
               return is_short || word.starts_with("--help") || word.starts_with(synopsis.name);
           });
}

Strings words_of(const std::vector<Option>& options, const Invocation& invocation) {
    Strings flags;
    Strings operands{"--"};
    for (const Option& option : options) {
        const Synopsis synopsis(option);
        for (const auto& value : invocation.values(synopsis.name)) {
            (synopsis.is_flag() ? flags : operands)
                .push_back(!synopsis.is_flag()      ? value
                           : synopsis.value.empty() ? synopsis.name
                                                    : synopsis.name + "=" + value);
        }
    }
    flags.insert(flags.end(), operands.begin(),
                 operands.size() > 1 ? operands.end() : operands.begin());
    return flags;
}

std::string help_of(CLI::App& app, const Command& command) {
    for (const Command& child : command.subcommands) {
        app.add_subcommand(std::string(child.name), std::string(child.summary))
            ->group(std::string(child.group));
    }
    if (!command.example.empty()) {
        app.footer(fmt::format("Example:\n  {}", command.example));
    }
    if (!contains(app.get_name(), ' ')) {
        app.add_flag("--version")->description("Print the version");
    }
    return app.help();
}

[[noreturn]] void refuse_unknown(const Command& parent, const std::string& word) {
    Strings known;
    Strings below;
    for (const Command& command : parent.subcommands) {
        known.emplace_back(command.name);
        if (command.subcommand(word) != nullptr) {
            below.push_back(fmt::format("\"{} {}\"", command.name, word));
        }
    }
    throw UsageError(fmt::format("there is no command \"{}\"; {}", clip(word, 80),
                                 below.empty()
                                     ? suggest(word, known)
                                     : fmt::format("did you mean {}?", join(below, " or "))));
}

[[noreturn]] void refuse_extra(const std::vector<Option>& options, const Strings& extras) {
    const auto flag = std::find_if(extras.begin(), extras.end(), [](const std::string& word) {
        return word.starts_with('-') && word != "--";
    });
    if (flag == extras.end()) {
        throw UsageError(
            fmt::format("\"{}\" is a word too many; put quotes around a text with spaces",
                        clip(extras.back(), 80)));
    }
    Strings known;
    for (const Option& option : options) {
        known.push_back(Synopsis(option).name);
    }
    const std::string typed = flag->substr(0, flag->find('='));
    const auto meant = typed.starts_with("--") ? nearest(typed, known) : std::nullopt;
    throw UsageError(fmt::format("there is no flag {}; {}", clip(typed, 80),
                                 meant ? fmt::format("did you mean {}?", *meant)
                                       : "put -- before words that only look like flags"));
}

/// Fills in `invocation`. Returns false if it printed help instead.
bool parse(const Command& root, const Command& command, const std::string& path, Strings arguments,
           Invocation& invocation) {
    CLI::App app(std::string(command.summary), path);
    std::vector<std::pair<std::string, CLI::Option*>> declared;
    for (const Option& option : options_of(root, command)) {
        if (const Synopsis synopsis(option); !command.run || needs_declaring(synopsis, arguments)) {
            declared.emplace_back(synopsis.name, declare(app, option));
        }
    }
    if (!command.subcommands.empty() && !arguments.empty() && !arguments[0].starts_with('-')) {
        refuse_unknown(command, arguments[0]);
    }
    arguments = with_flag_before_each_id(command.options, arguments);
    std::transform(arguments.begin(), arguments.end(), arguments.begin(), protect);
    std::reverse(arguments.begin(), arguments.end());
    try {
        app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
        print(help_of(app, command));
        return false;
    } catch (const CLI::ExtrasError&) {
        refuse_extra(options_of(root, command), app.remaining());
    } catch (const CLI::ParseError& failure) {
        throw UsageError(failure.what());
    }
    if (!command.run) {
        throw UsageError("a command is needed\n\n" + std::string(trim(help_of(app, command))));
    }
    for (const auto& [name, option] : declared) {
        for (const std::string& value : option->results()) {
            invocation.given[name].push_back(value.substr(value.starts_with(kLiteral) ? 1 : 0));
        }
    }
    invocation.words = words_of(command.options, invocation);
    if (const auto head = invocation.value("--head")) {
        invocation.head.aim(*head);
    }
    return true;
}

}  // namespace

Synopsis::Synopsis(const Option& option) : repeats(option.synopsis.ends_with("...")) {
    const Strings words =
        split(option.synopsis.substr(0, option.synopsis.size() - (repeats ? 3 : 0)), ' ');
    optional = words[0].starts_with('[');
    spellings = split(optional ? words[0].substr(1, words[0].size() - 2) : words[0], ',');
    name = spellings.back();
    value = words.size() > 1 ? words[1] : "";
}

const Command* Command::subcommand(const std::string& word) const {
    for (const Command& command : subcommands) {
        if (word == command.name || (!word.empty() && word == command.alias)) {
            return &command;
        }
    }
    return nullptr;
}

std::vector<Option> options_of(const Command& root, const Command& command) {
    std::vector<Option> options = command.options;
    if (&root != &command) {
        options.insert(options.end(), root.options.begin(), root.options.end());
    }
    return options;
}

void require_person(std::string_view refusal) {
    if (Endpoint::current_task()) {
        throw Error("agent_refused", "inside a task, pastor {}", refusal);
    }
}

Strings Invocation::values(std::string_view name) const {
    const auto found = given.find(name);
    return found != given.end() ? found->second : Strings{};
}

std::optional<std::string> Invocation::value(std::string_view name) const {
    return has(name) ? std::optional(values(name).back()) : std::nullopt;
}

std::string Invocation::file_content(std::string_view name, std::size_t limit,
                                     std::string_view what) const {
    if (Endpoint::current_task()) {
        throw Error("agent_refused", "inside a task, {} is refused; give the text itself", name);
    }
    const std::string file = value(name).value();
    const Fd source = file == "-" ? duplicate(STDIN_FILENO) : open_file(file, O_RDONLY);
    return read_all(source.get(), limit, what);
}

std::optional<Seconds> Invocation::duration(std::string_view name) const {
    const auto parsed = parse_duration(value(name).value_or(""));
    if (has(name) && !parsed) {
        throw UsageError(fmt::format("{}: {}", name, kDurationHelp));
    }
    return parsed;
}

std::optional<Time> Invocation::past_time(std::string_view name) const {
    const auto text = value(name);
    if (!text) {
        return std::nullopt;
    }
    if (const auto ago = parse_duration(*text)) {
        return current_time() - *ago;
    }
    if (const auto time = parse_time(contains(*text, 'T') ? *text : *text + "T00:00:00Z")) {
        return time;
    }
    throw UsageError(std::string(name) +
                     " takes a duration such as 12h, a date in UTC such as "
                     "2026-03-01, or a time such as 2026-03-01T08:00:00+01:00");
}

std::optional<std::size_t> Invocation::count(std::string_view name) const {
    const auto text = value(name);
    if (!text) {
        return std::nullopt;
    }
    std::size_t number = 0;
    const auto [end, failure] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (failure != std::errc() || end != text->data() + text->size()) {
        throw UsageError(fmt::format("{} takes a whole number", name));
    }
    return number;
}

std::optional<int> Invocation::port(std::string_view name) const {
    const auto number = count(name);
    if (number > 65535U) {
        throw UsageError(fmt::format("{} takes a port up to 65535", name));
    }
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

int run_command(const Command& root, const Strings& arguments, Endpoint& head) {
    // Only the chosen command is declared to CLI11, which keeps start-up short.
    const Command* command = &root;
    Invocation invocation{{}, head};
    // `--head` may also come first.
    const bool has_head = !arguments.empty() && arguments[0].starts_with("--head");
    const auto first =
        arguments.begin() + std::min<std::ptrdiff_t>(!has_head                     ? 0
                                                     : contains(arguments[0], '=') ? 1
                                                                                   : 2,
                                                     std::ssize(arguments));
    auto rest = first;
    while (const Command* child = rest != arguments.end() ? command->subcommand(*rest) : nullptr) {
        command = child;
        invocation.path.push_back(*rest++);
    }
    const std::string path(trim(fmt::format("{} {}", root.name, join(invocation.path, " "))));
    Strings own(rest, arguments.end());
    own.insert(command->subcommands.empty() ? own.begin() : own.end(), arguments.begin(), first);
    try {
        if (!arguments.empty() && arguments[0] == "--version") {
            print("pastor " PASTOR_VERSION "\n");
        } else if (parse(root, *command, path, own, invocation)) {
            command->run(invocation);
        }
        return 0;
    } catch (const Exit& exit) {
        return exit.code;
    } catch (const UsageError& failure) {
        notify(fmt::format("{}\nRun `{} --help` for more.", failure.what(), path));
        return 2;
    } catch (const std::exception& failure) {
        report_failure(failure, invocation.json());
        return 1;
    }
}

}  // namespace pastor::cli
