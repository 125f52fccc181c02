#include "core/policy/rule_text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <array>
#include <cctype>

#include "core/policy/lists.hpp"
#include "core/policy/tool_patterns.hpp"

namespace pastor {
namespace {

using Flaw = TypedRule::Flaw;

constexpr const char* kRuleForms =
    R"x(write a tool, such as "WebFetch", or a command, such as "Bash(git push:*)")x";
constexpr const char* kOneRuleEach =
    R"x(write a rule for each, such as "Bash(curl:*)" and "Bash(wget:*)")x";

bool holds(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
}

/// What was meant by a character that a web page or an input method put in; nothing if itself.
std::optional<std::string> meant_by(std::int32_t point) {
    constexpr std::int32_t kFullWidthShift = 0xFEE0;
    const auto category = utf8proc_category(point);
    if (category == UTF8PROC_CATEGORY_ZS || point == 0x2800) {
        return " ";
    }
    if (category == UTF8PROC_CATEGORY_CF || utf8proc_get_property(point)->ignorable != 0) {
        return "";
    }
    if (point == 0x2010 || point == 0x2011) {
        return "-";
    }
    if (point == 0x2217 || point == 0x204E) {
        return "*";
    }
    if (point > 0xFF00 && point < 0xFF5F) {
        return std::string(1, static_cast<char>(point - kFullWidthShift));
    }
    return std::nullopt;
}

std::string without_look_alikes(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        std::int32_t point = 0;
        const auto length = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                             std::ssize(text), &point);
        const auto bytes = text.substr(0, length > 0 ? length : 1);
        plain += (length > 1 ? meant_by(point) : std::nullopt).value_or(std::string(bytes));
        text.remove_prefix(bytes.size());
    }
    return plain;
}

std::string with_straight_quotes(std::string text) {
    for (const auto& [curly, straight] :
         {std::pair{"‘", "'"}, {"’", "'"}, {"“", "\""}, {"”", "\""}, {"„", "\""}}) {
        text = replace_all(text, curly, straight);
    }
    return text;
}

/// Without one pair of quotes around all of it.
std::string unquoted(std::string_view text) {
    const std::string straight = with_straight_quotes(std::string(trim(text)));
    const bool is_quoted = straight.size() > 2 && holds("\"'`", straight.substr(0, 1)) &&
                           straight.find(straight[0], 1) == straight.size() - 1;
    return std::string(trim(is_quoted ? straight.substr(1, straight.size() - 2) : text));
}

/// With what is between quotes blanked out, since that is an argument's own text.
std::string outside_quotes(std::string text) {
    char open = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\\' && open != '\'' && at + 1 < text.size()) {
            text[at] = text[at + 1] = '_';
            ++at;
        } else if (open != 0) {
            open = text[at] == open ? '\0' : open;
            text[at] = '_';
        } else if (text[at] == '"' || text[at] == '\'') {
            open = std::exchange(text[at], '_');
        }
    }
    return open != 0 ? text + open : text;
}

/// One command, with single blanks, and ending in `:*` if its end was a try at that.
std::string tidy_command(std::string_view typed) {
    std::string text = unquoted(typed);
    const std::size_t end = text.find_last_not_of(" :*") + 1;
    const std::string ending = replace_all(text.substr(end), " ", "");
    // `scp file host: *` may mean its colon, and `git push:` does not.
    const bool is_short = split(text.substr(0, end), ' ').size() <= 2;
    const bool is_open = end > 0 && ending.starts_with(':') && (is_short || holds(ending, "*"));
    std::string command = is_open ? text.substr(0, end) : text;
    if (is_open && !holds(command, "/") && is_ascii(command)) {
        command = unquoted(command);  // A path with a blank in it needs its quotes.
    }
    const std::string bare = outside_quotes(command);
    text.clear();
    for (std::size_t at = 0; at < command.size(); ++at) {
        if (bare[at] != ' ' || at == 0 || bare[at - 1] != ' ') {
            text += command[at];
        }
    }
    return is_open ? text + ":*" : text;
}

/// `curl:*, git push:*` is two commands. `curl, git push:*` is not so plain, and stays one.
Strings commands_in(const std::string& detail) {
    const std::string bare = outside_quotes(detail);
    Strings commands;
    std::size_t start = 0;
    for (std::size_t at = 0; at < detail.size(); ++at) {
        const std::string_view before = trim(std::string_view(bare).substr(start, at - start));
        if (bare[at] == ',' && (before.ends_with(":*") || before.ends_with(" *"))) {
            commands.push_back(tidy_command(detail.substr(start, at - start)));
            start = at + 1;
        }
    }
    if (!trim(detail.substr(start)).empty()) {
        commands.push_back(tidy_command(detail.substr(start)));
    }
    return commands;
}

std::optional<Flaw> flaw_in_word(const std::string& word) {
    for (const char* dash : {"‒", "–", "—", "−"}) {
        if (word.starts_with(dash) || word.starts_with(fmt::format("-{}", dash))) {
            return Flaw{"has a typographic dash", "type the option with - or --"};
        }
    }
    if (word == "..." || word == "…" ||
        (word.size() > 2 && word.starts_with('<') && word.ends_with('>'))) {
        return Flaw{fmt::format("has the placeholder {}", word), "write * in its place"};
    }
    if (word.size() > 1 && word.ends_with(',') && !word.starts_with('-')) {
        return Flaw{"holds a list", kOneRuleEach};
    }
    return std::nullopt;
}

std::optional<Flaw> flaw_in_command(const std::string& command) {
    std::string bare = outside_quotes(command);
    if (bare.size() > command.size()) {
        return Flaw{"has a quote that is not closed", "close it, or put a backslash before it"};
    }
    const bool is_open = bare.ends_with(":*");
    bare.erase(bare.size() - (is_open ? 2 : 0));
    const Strings words = split(bare, ' ');
    if (words.empty()) {
        return std::nullopt;
    }
    const std::string& program = words[0];
    const std::string second = words.size() > 1 && !words[1].starts_with('-') ? words[1] : "";
    const std::string unspaced = replace_all(bare, " ", "");
    const bool has_choices = second.size() > 2 && !holds(second, "*") && program != "chmod" &&
                             second.find_first_of(",|") != std::string::npos;
    if (has_choices || holds(program, ",") || (holds(program, "|") && !holds(program, "*")) ||
        (is_open && holds(bare, ":* ")) || holds(unspaced, ":*|") || holds(unspaced, ":*;") ||
        holds(unspaced, ":*&&")) {
        return Flaw{"holds a list", kOneRuleEach};
    }
    const bool is_git = program == "git" && !holds(second, "=");
    if (program.starts_with('^') || (program.size() > 2 && program.ends_with(".*")) ||
        (is_git && (holds(second, ".*") || holds(second, "$")))) {
        return Flaw{"is written as a regular expression", "write * for any text"};
    }
    const std::string name = program.substr(program.rfind('/') + 1);
    if (!holds(program, "=") && !holds(program, "*") && name != ":" &&
        (name == "$" || name == ">" || holds(name, ":") || name.ends_with(';'))) {
        return Flaw{"does not begin with a program's name", kRuleForms};
    }
    if ((name.size() > 2 && name.ends_with(":*")) ||
        (is_git && second.find_first_of(":;") != std::string::npos)) {
        return Flaw{"has punctuation after a name", "put :* only at the end, and * anywhere else"};
    }
    if (!is_ascii(name) || (is_git && !is_ascii(second))) {
        return Flaw{"has a letter in a name that is not ASCII",
                    "type it again, or put the name in quotes if it is meant"};
    }
    for (const auto& word : words) {
        if (auto flaw = flaw_in_word(word)) {
            return flaw;
        }
    }
    return std::nullopt;
}

TypedRule read_command_rule(const std::string& detail) {
    TypedRule rule;
    for (const auto& command : commands_in(with_straight_quotes(detail))) {
        rule.patterns.push_back(fmt::format("Bash({})", command));
        rule.flaw = rule.flaw ? rule.flaw : flaw_in_command(command);
    }
    return rule;
}

/// A rule on a host matches only a bare name after `domain:`.
TypedRule read_fetch_rule(const std::string& detail) {
    TypedRule rule;
    for (const auto& listed : split(detail, ',')) {
        std::string host = lower(replace_all(unquoted(listed), " ", ""));
        for (const std::string_view lead : {"domain:", "domain=", "https://", "http://"}) {
            host.erase(0, host.starts_with(lead) ? lead.size() : 0);
        }
        for (const std::string_view tail : {":*", "/**", "/*", "/"}) {
            host.erase(host.size() - (host.ends_with(tail) ? tail.size() : 0));
        }
        rule.patterns.push_back(detail == "*" ? "WebFetch(*)"
                                              : fmt::format("WebFetch(domain:{})", host));
        if (host.empty() || holds(trim(listed.substr(listed.find(':') + 1)), " ") ||
            (!host.starts_with('[') && host.find_first_of("/:|;") != std::string::npos)) {
            rule.flaw = Flaw{
                "does not name one host",
                R"x(write a host with no port or path, such as "WebFetch(domain:example.com)")x"};
        }
    }
    return rule;
}

TypedRule read_path_rule(const std::string& tool, std::string path) {
    for (const std::string_view home : {"$HOME/", "${HOME}/"}) {
        if (path.starts_with(home)) {
            path.replace(0, home.size(), "~/");
        }
    }
    TypedRule rule{{fmt::format("{}({})", tool, path)}};
    if (holds(replace_all(path, "[,]", ""), ",") || holds(path, "|")) {
        rule.flaw = Flaw{"holds a list", "write a rule for each path; a comma in a name is [,]"};
    } else if (path.ends_with(":*") || path.ends_with(": *")) {
        rule.flaw = Flaw{"ends in :*, which is only for commands", "end a path with * or /**"};
    }
    return rule;
}

/// A name that is close to a tool's, or is another agent's word for one, is no new tool.
std::optional<Flaw> flaw_in_tool(const std::string& tool, const std::string& detail) {
    static const StringMap others{
        {"shell", "Bash"},      {"sh", "Bash"},          {"exec", "Bash"},
        {"run", "Bash"},        {"command", "Bash"},     {"terminal", "Bash"},
        {"fetch", "WebFetch"},  {"web", "WebFetch"},     {"search", "WebSearch"},
        {"readfile", "Read"},   {"writefile", "Write"},  {"editfile", "Edit"},
        {"git", "Bash(git:*)"}, {"curl", "Bash(curl:*)"}};
    if (tool.starts_with("mcp__") && !detail.empty() && detail != "*") {
        return Flaw{"has a detail, which a server's tool does not take",
                    "write mcp__SERVER, or mcp__SERVER__TOOL"};
    }
    if (!pattern_doubt(tool)) {
        return std::nullopt;
    }
    const auto other = others.find(lower(replace_all(tool, "_", "")));
    if (const auto meant =
            other != others.end() ? std::optional(other->second) : nearest(tool, known_tools())) {
        return Flaw{"names no tool", fmt::format("did you mean \"{}\"?", *meant)};
    }
    return detail.ends_with(":*") ? std::optional(Flaw{"names no tool", kRuleForms}) : std::nullopt;
}

std::string usual_case_of(const std::string& tool) {
    for (const auto& known : known_tools()) {
        if (known.size() == tool.size() && lower(known) == lower(tool)) {
            return known;
        }
    }
    return lower(tool).starts_with("mcp__") ? "mcp" + tool.substr(3) : tool;
}

TypedRule read_rule_once(std::string_view typed) {
    const std::string text(trim(without_look_alikes(typed)));
    if (const auto flaw = pattern_flaw(text)) {
        return {{text}, Flaw{*flaw, kRuleForms}};
    }
    const std::string tool = usual_case_of(std::string(tool_of(text)));
    const std::string detail = unquoted(detail_of(text));
    TypedRule rule{{detail.empty() ? tool : fmt::format("{}({})", tool, detail)}};
    if (!detail.empty() && tool == "Bash") {
        rule = read_command_rule(detail);
    } else if (!detail.empty() && tool == "WebFetch") {
        rule = read_fetch_rule(detail);
    } else if (!detail.empty() &&
               contains(std::array{"Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit"},
                        tool)) {
        rule = read_path_rule(tool, detail);
    } else {
        rule.flaw = flaw_in_tool(tool, detail);
    }
    if (rule.patterns.empty()) {
        return {{text}, Flaw{"has nothing between its brackets", kRuleForms}};
    }
    return rule;
}

}  // namespace

TypedRule read_rule(std::string_view typed) {
    // Stored rules are read again, so what comes out has to be well formed, and read as itself.
    constexpr int kMostReadings = 4;
    Strings patterns{std::string(typed)};
    for (int reading = 0; reading < kMostReadings; ++reading) {
        Strings next;
        for (const std::string& pattern : patterns) {
            TypedRule rule = read_rule_once(pattern);
            if (rule.flaw) {
                return rule;
            }
            next.insert(next.end(), rule.patterns.begin(), rule.patterns.end());
        }
        if (next == patterns) {
            return {std::move(patterns)};
        }
        patterns = std::move(next);
    }
    return {std::move(patterns), Flaw{"can be read in more than one way", kRuleForms}};
}

}  // namespace pastor
