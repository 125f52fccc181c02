#pragma once

#include <functional>

#include "cmd/cli/endpoint.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace pastor::cli {

/// Bad usage: plain text and exit code 2.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Ends the command with this code; whatever there was to say has been said.
struct Exit {
    int code;
};

/// A flag or an operand, written as it is in a synopsis: "--json", "-w,--wide", "--flock NAME",
/// "--tag TAG..." (may repeat), "ID", "[ID]" (may be left out) or "ID..." (one or more).
struct Option {
    std::string_view synopsis;
    std::string_view help;
};

/// The parts of an option's synopsis.
struct Synopsis {
    explicit Synopsis(const Option& option);
    bool is_flag() const { return name.starts_with('-'); }

    /// Such as "--wide" or "ID".
    std::string name;
    Strings spellings;
    /// What a flag takes, if anything.
    std::string value;
    bool repeats = false;
    bool optional = false;
};

constexpr Option kJson{"--json", "Print JSON"};
constexpr Option kWide{"-w,--wide", "Add more columns"};

/// One run of a command. Options are known by their long name, such as "--flock" or "ID".
struct Invocation {
    std::map<std::string, Strings, std::less<>> given;
    Endpoint& head;
    /// The same command for another pastor, with no `--head`: its name, and the rest.
    Strings path = {};
    Strings words = {};

    bool has(std::string_view name) const { return given.contains(name); }
    bool json() const { return has("--json"); }
    Strings values(std::string_view name) const;
    std::optional<std::string> value(std::string_view name) const;
    /// The content of the file that the option names, or of stdin for "-". Refused inside a task,
    /// where it would read any file for an agent that may not.
    std::string file_content(std::string_view name, std::size_t limit, std::string_view what) const;
    std::optional<Seconds> duration(std::string_view name) const;
    /// A duration ago, a date in UTC, or a time.
    std::optional<Time> past_time(std::string_view name) const;
    std::optional<std::size_t> count(std::string_view name) const;
    std::optional<int> port(std::string_view name) const;
};

/// Has either `run` or `subcommands`, or both when the bare noun does something.
struct Command {
    std::string_view name;
    std::string_view summary;
    std::string_view example = {};
    std::vector<Option> options = {};
    std::function<void(const Invocation&)> run = {};
    std::vector<Command> subcommands = {};
    std::string_view alias = {};
    /// The heading that its parent's help lists it under.
    std::string_view group = "Subcommands";

    /// Null if there is none.
    const Command* subcommand(const std::string& word) const;
};

/// Its own, and those that the root gives every command.
std::vector<Option> options_of(const Command& root, const Command& command);

/// Throws inside a task. `refusal` completes "inside a task, pastor …".
void require_person(std::string_view refusal);

/// Runs what the arguments ask for, reports any failure, and returns the exit code.
int run_command(const Command& root, const Strings& arguments, Endpoint& head);

}  // namespace pastor::cli
