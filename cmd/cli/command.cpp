#include "cmd/cli/command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "cmd/cli/output.hpp"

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

std::pair<std::string, CLI::Option*> declare(CLI::App& app, const Option& option) {
    std::string_view synopsis = option.synopsis;
    const bool repeats = synopsis.ends_with("...");
    synopsis.remove_suffix(repeats ? 3 : 0);
    const Strings words = split(synopsis, ' ');
    const std::string help(option.help);

    if (!synopsis.starts_with('-')) {
        const bool optional = synopsis.starts_with('[');
        const std::string name(optional ? synopsis.substr(1, synopsis.size() - 2) : synopsis);
        auto* operand = app.add_option(name, CLI::callback_t(), help)->required(!optional);
        return {name, repeats ? operand->expected(1, -1)->allow_extra_args()->take_all() : operand};
    }
    const std::string name = split(words[0], ',').back();
    if (words.size() == 1) {
        return {name, app.add_flag(words[0], help)->disable_flag_override()};
    }
    auto* flag = app.add_option(words[0], CLI::callback_t(), help)->type_name(words[1]);
    return {name, repeats ? flag->take_all() : flag};
}

const Command* subcommand_of(const Command& parent, const std::string& word) {
    for (const Command& command : parent.subcommands) {
        if (word == command.name || (!word.empty() && word == command.alias)) {
            return &command;
        }
    }
    return nullptr;
}

std::string help_of(CLI::App& app, const Command& command) {
    for (const Command& child : command.subcommands) {
        app.add_subcommand(std::string(child.name), std::string(child.summary));
    }
    if (!command.example.empty()) {
        app.footer(fmt::format("Example:\n  {}", command.example));
    }
    return app.help();
}

[[noreturn]] void refuse_unknown(const Command& parent, const std::string& word) {
    Strings known;
    for (const Command& command : parent.subcommands) {
        known.emplace_back(command.name);
    }
    throw UsageError(
        fmt::format("there is no command \"{}\"; {}", clip(word, 80), suggest(word, known)));
}

/// Fills in `invocation`. Returns false if it printed help instead.
bool parse(const Command& command, const std::string& path, Strings arguments,
           Invocation& invocation) {
    CLI::App app(std::string(command.summary), path);
    std::vector<std::pair<std::string, CLI::Option*>> declared;
    for (const Option& option : command.options) {
        declared.push_back(declare(app, option));
    }
    if (!command.subcommands.empty() && !arguments.empty() && !arguments[0].starts_with('-')) {
        refuse_unknown(command, arguments[0]);
    }
    std::transform(arguments.begin(), arguments.end(), arguments.begin(), protect);
    std::reverse(arguments.begin(), arguments.end());
    try {
        app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
        print(help_of(app, command));
        return false;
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
    return true;
}

}  // namespace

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

int run_command(const Command& root, const Strings& arguments, Endpoint& head) {
    // Only the chosen command is declared to CLI11, which keeps start-up short.
    const Command* command = &root;
    std::string path(root.name);
    auto rest = arguments.begin();
    while (const Command* child =
               rest != arguments.end() ? subcommand_of(*command, *rest) : nullptr) {
        command = child;
        path += " " + *rest++;
    }
    Invocation invocation{{}, head};
    try {
        if (parse(*command, path, {rest, arguments.end()}, invocation)) {
            command->run(invocation);
        }
        return 0;
    } catch (const UsageError& failure) {
        notify(fmt::format("{}\nRun `{} --help` for more.", failure.what(), path));
        return 2;
    } catch (const std::exception& failure) {
        report_failure(failure, invocation.json());
        return 1;
    }
}

}  // namespace pastor::cli
