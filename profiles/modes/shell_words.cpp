#include "profiles/modes/shell_words.hpp"

#include <array>
#include <cctype>

#include "core/base/error.hpp"

namespace pastor {
namespace {

constexpr std::array<std::string_view, 4> kHarmlessRedirections{"2>&1", "2>/dev/null", ">/dev/null",
                                                                "2> /dev/null"};
constexpr std::array<std::string_view, 5> kSeparators{"&&", "||", "|", ";", "\n"};

class WordReader {
public:
    WordReader(std::string_view line, std::string_view also_plain)
        : rest_(line), also_plain_(also_plain) {}

    std::vector<Strings> run() {
        std::vector<Strings> commands(1);
        while (!rest_.empty()) {
            if (std::any_of(kSeparators.begin(), kSeparators.end(),
                            [&](auto s) { return take(s); })) {
                commands.emplace_back();
            } else if (!take(" ") && !take("\t") && !take("\\\n") && !take_redirection()) {
                commands.back().push_back(word());
            }
        }
        std::erase_if(commands, [](const Strings& words) { return words.empty(); });
        return commands;
    }

private:
    static bool ends_word(std::string_view text) {
        return text.empty() || text.starts_with("&&") ||
               contains(std::string_view(" \t\n;|"), text[0]);
    }

    static Error unsupported(char c) {
        return {"usage_error",
                "the shell would interpret the {} here; write plain words, in single quotes where "
                "they hold such characters, and use no variables, globs or redirections",
                printable_line(std::string(1, c))};
    }

    bool take(std::string_view prefix) {
        const bool found = rest_.starts_with(prefix);
        rest_.remove_prefix(found ? prefix.size() : 0);
        return found;
    }

    char next() {
        if (rest_.empty()) {
            throw Error("usage_error", "a quote or an escape is not finished");
        }
        const char c = rest_[0];
        rest_.remove_prefix(1);
        return c != '\0' ? c : throw unsupported(c);
    }

    bool take_redirection() {
        return std::any_of(kHarmlessRedirections.begin(), kHarmlessRedirections.end(), [&](auto r) {
            return rest_.starts_with(r) && ends_word(rest_.substr(r.size())) && take(r);
        });
    }

    std::string word() {
        std::string text;
        do {
            const char c = next();
            if (c == '\'') {
                while (!take("'")) {
                    text += next();
                }
            } else if (c == '"') {
                text += double_quoted();
            } else if (c == '\\') {
                text += take("\n") ? "" : std::string(1, next());
            } else if (stands_for_itself(c, text) || contains(also_plain_, c)) {
                text += c;
            } else {
                throw unsupported(c);
            }
        } while (!ends_word(rest_));
        return text;
    }

    /// `HEAD~1` is plain, but `~` expands at the start of a word and after `=` or `:`, and zsh
    /// expands a leading `=`.
    static bool stands_for_itself(char c, const std::string& before) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '~' || c == '=' || c == '^') {
            return !before.empty() && before.back() != '=' && before.back() != ':';
        }
        return std::isalnum(byte) != 0 || byte >= 0x80 ||
               contains(std::string_view("_-./:@,+%"), c);
    }

    std::string double_quoted() {
        std::string text;
        while (!take("\"")) {
            char c = next();
            if (c == '$' || c == '`') {
                throw unsupported(c);
            }
            if (c == '\\' && take("\n")) {
                continue;
            }
            if (c == '\\' && !rest_.empty() && contains(std::string_view("$`\"\\"), rest_[0])) {
                c = next();
            }
            text += c;
        }
        return text;
    }

    std::string_view rest_;
    std::string_view also_plain_;
};

}  // namespace

std::vector<Strings> plain_commands(std::string_view line, std::string_view also_plain) {
    return WordReader(line, also_plain).run();
}

Strings pattern_words(std::string_view pattern) {
    const auto commands = plain_commands(pattern, "*~?[]{}^=!");
    return commands.size() == 1 ? commands[0] : throw Error("usage_error", "it is not one command");
}

}  // namespace pastor
