#include "agents/setup/slash_command.hpp"

#include "core/base/error.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {
namespace {

/// Quotes keep words together.
Strings words_of_arguments(std::string_view arguments) {
    Strings words;
    for (arguments = trim(arguments); !arguments.empty(); arguments = trim(arguments)) {
        const auto close = arguments[0] == '"' || arguments[0] == '\''
                               ? arguments.find(arguments[0], 1)
                               : std::string_view::npos;
        const bool is_quoted = close != std::string_view::npos;
        const auto end =
            is_quoted ? close + 1 : std::min(arguments.find_first_of(" \t\n"), arguments.size());
        words.emplace_back(is_quoted ? arguments.substr(1, close - 1) : arguments.substr(0, end));
        arguments.remove_prefix(end);
    }
    return words;
}

}  // namespace

std::string expand_slash_command(std::string_view text, std::string_view arguments,
                                 int first_number) {
    const Strings words = words_of_arguments(arguments);
    std::vector<std::pair<std::string, std::string>> values;
    for (std::size_t at = 0; at < 10; ++at) {
        const std::string word = at < words.size() ? words[at] : "";
        values.emplace_back(fmt::format("$ARGUMENTS[{}]", at), word);
        if (at + first_number < 10 && at < words.size()) {
            values.emplace_back(fmt::format("${}", at + first_number), word);
        }
    }
    values.insert(values.end(),
                  {{"$ARGUMENTS", std::string(arguments)}, {"{{args}}", std::string(arguments)}});

    // In one pass, so that nothing in the arguments is taken for a placeholder.
    std::string prompt;
    bool has_placeholder = false;
    for (std::string_view rest = trim(text); !rest.empty();) {
        const auto value = std::find_if(values.begin(), values.end(), [&](const auto& entry) {
            return rest.starts_with(entry.first);
        });
        const bool is_placeholder = value != values.end();
        has_placeholder = has_placeholder || is_placeholder;
        prompt += is_placeholder ? std::string_view(value->second) : rest.substr(0, 1);
        rest.remove_prefix(is_placeholder ? value->first.size() : 1);
        if (prompt.size() >
            kMaxPromptBytes - 1000 -
                (has_placeholder ? 0 : std::min(arguments.size(), kMaxPromptBytes - 1000))) {
            throw Error("too_large",
                        "the command and its arguments make a prompt of more than 4 MiB");
        }
    }
    if (!has_placeholder && !words.empty()) {
        prompt += fmt::format("\n\n{}", arguments);
    }
    if (text.find("!`") != std::string_view::npos || text.find("!{") != std::string_view::npos) {
        prompt +=
            "\n\nWhere the text above has an exclamation mark before a command, run that command "
            "for its output.";
    }
    return prompt;
}

}  // namespace pastor
