#include "core/jobs/shell_context.hpp"

#include <array>

#include "core/base/error.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr std::array kRunTheirArguments{"eval", "ssh", "trap", "watch", "let"};
constexpr std::array kShells{"sh", "bash", "dash", "zsh", "ksh", "fish", "su"};
/// The first operand of these, as of a shell, is code or names a file of code.
constexpr std::array kInterpreters{"python", "python3", "perl", "ruby",   "node",
                                   "php",    "awk",     "sed",  "source", "."};
/// A command's name may still follow these.
constexpr std::array kPrefixes{"if",   "then",  "elif",    "else",    "while", "until", "do",
                               "!",    "{",     "exec",    "command", "env",   "sudo",  "nohup",
                               "time", "xargs", "timeout", "nice",    "setsid"};

template <typename Names>
bool names_any(const Strings& words, const Names& names) {
    return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
        return contains(names, word.substr(word.rfind('/') + 1));
    });
}

bool is_assignment(std::string_view word) {
    return contains(word, '=') && is_variable_name(word.substr(0, word.find('=')));
}

}  // namespace

void ShellContext::read(std::string_view script) {
    dangling_ = false;
    for (rest_ = script; !rest_.empty();) {
        step();
    }
}

bool ShellContext::take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    rest_.remove_prefix(found ? prefix.size() : 0);
    return found;
}

void ShellContext::step() {
    Level& level = levels_.back();
    const Quoting quoting = level.quoting;
    const bool in_heredoc = quoting == Quoting::heredoc || quoting == Quoting::literal_heredoc;
    const bool expands = quoting == Quoting::none || quoting == Quoting::double_quotes ||
                         quoting == Quoting::heredoc;
    if (expands && step_expansion()) {
        return;
    }
    if (quoting == Quoting::none) {
        return step_unquoted(level);
    }
    if (in_heredoc && take("\n")) {
        const std::string_view line = rest_.substr(0, rest_.find('\n'));
        if (trim(line) == level.heredoc.value().end) {
            take(line);
            level.quoting = Quoting::none;
            level.heredoc.reset();
        }
    } else if ((quoting == Quoting::single && take("'")) ||
               (quoting == Quoting::double_quotes && take("\"")) ||
               (quoting == Quoting::comment && rest_.starts_with('\n'))) {
        level.quoting = Quoting::none;
    } else if (quoting == Quoting::arithmetic && take("))")) {
        levels_.pop_back();
    } else {
        rest_.remove_prefix(1);
    }
}

bool ShellContext::step_expansion() {
    dangling_ = rest_ == "\\" || rest_ == "$";
    if (take("\\")) {
        rest_.remove_prefix(rest_.empty() ? 0 : 1);
    } else if (levels_.back().closer == '`' && take("`")) {
        levels_.pop_back();
    } else if (take("$((") || (levels_.back().quoting == Quoting::none && take("(("))) {
        levels_.push_back({')', Quoting::arithmetic});
    } else if (const bool dollar = take("$("); dollar || take("`")) {
        levels_.back().word = levels_.back().word.value_or("$");
        levels_.push_back({dollar ? ')' : '`'});
    } else {
        return false;
    }
    return true;
}

void ShellContext::step_unquoted(Level& level) {
    const char c = rest_[0];
    if (c == '\n' && level.heredoc) {
        level.quoting = level.heredoc->literal ? Quoting::literal_heredoc : Quoting::heredoc;
        return;
    }
    if (take("<<<")) {
        return end_word(level);
    }
    if (take("<<-") || take("<<")) {
        return begin_heredoc(level);
    }
    rest_.remove_prefix(1);
    if (contains(std::string_view("\n;|&()"), c)) {
        end_word(level);
        level.words.clear();
        level.subshells += c == '(' ? 1 : 0;
        if (c == ')' && level.subshells > 0) {
            --level.subshells;
        } else if (c == ')' && level.cases == 0 && level.closer == ')') {
            levels_.pop_back();
        }
    } else if (c == ' ' || c == '\t') {
        end_word(level);
    } else if (c == '#' && !level.word) {
        level.quoting = Quoting::comment;
    } else if (c == '\'' || c == '"') {
        level.quoting = c == '"' ? Quoting::double_quotes : Quoting::single;
        level.word = level.word.value_or("");
    } else {
        (level.word ? *level.word : level.word.emplace()) += c;
    }
}

void ShellContext::begin_heredoc(Level& level) {
    end_word(level);
    while (take(" ")) {
    }
    std::string end(rest_.substr(0, rest_.find_first_of(" \t\n;|&<>)")));
    take(end);
    const bool literal =
        std::erase_if(end, [](char c) { return c == '\'' || c == '"' || c == '\\'; }) > 0;
    const bool is_code = names_any(level.words, kShells) || names_any(level.words, kInterpreters) ||
                         names_any(level.words, kRunTheirArguments);
    level.heredoc = {end, literal, is_code};
}

void ShellContext::end_word(Level& level) {
    if (auto word = std::exchange(level.word, std::nullopt)) {
        if (level.words.empty()) {
            level.cases += (*word == "case" ? 1 : 0) - (*word == "esac" ? 1 : 0);
        }
        level.in_double_brackets = (level.in_double_brackets || *word == "[[") && *word != "]]";
        level.words.push_back(std::move(*word));
    }
}

std::optional<std::string> ShellContext::hazard(const Level& level) {
    if (level.quoting == Quoting::arithmetic || level.in_double_brackets) {
        return "in arithmetic or [[, where some shells run what a value holds";
    }
    if (level.quoting == Quoting::heredoc || level.quoting == Quoting::literal_heredoc) {
        return level.heredoc.value().is_code
                   ? std::optional("in a here-document that is run as code")
                   : std::nullopt;
    }
    // What comes before the program: keywords, assignments, and wrappers with their options.
    const auto leads_in = [](const std::string& word) {
        return contains(kPrefixes, word) || is_assignment(word) ||
               word.find_first_of("-0123456789") == 0;
    };
    const Strings words(std::find_if_not(level.words.begin(), level.words.end(), leads_in),
                        level.words.end());
    if (words.empty()) {
        const bool harmless =
            level.quoting == Quoting::comment || is_assignment(level.word.value_or(""));
        return harmless ? std::nullopt : std::optional("where a command's name belongs");
    }
    const Strings program{words[0]};
    const bool first_operand = std::all_of(words.begin() + 1, words.end(),
                                           [](const auto& w) { return w.starts_with('-'); });
    const std::string& previous = words.back();
    const bool after_dash_c =
        previous.starts_with('-') && !previous.starts_with("--") && previous.ends_with('c');
    if (names_any(program, kRunTheirArguments) || (after_dash_c && names_any(words, kShells)) ||
        (first_operand && (names_any(program, kShells) || names_any(program, kInterpreters)))) {
        return fmt::format("where `{}` would run it as code", words[0]);
    }
    return std::nullopt;
}

std::string ShellContext::reference(const std::string& variable) {
    for (const Level& level : levels_) {
        if (const auto why = hazard(level)) {
            throw Error("config_error",
                        "a placeholder stands {}; pass it as an argument, as in: sh -c 'echo "
                        "\"$1\"' sh {{{{ item.title }}}}",
                        *why);
        }
    }
    Level& level = levels_.back();
    if (level.quoting == Quoting::literal_heredoc || dangling_) {
        throw Error(
            "config_error",
            "a placeholder follows \\ or $, or stands in a quoted here-document, "
            "where no value can be put safely; remove that, or write \\$ for a dollar sign");
    }
    level.word = level.word.value_or("") + '$';
    switch (level.quoting) {
        case Quoting::none:
            return fmt::format("\"${{{}}}\"", variable);
        case Quoting::single:
            return fmt::format("'\"${{{}}}\"'", variable);
        default:
            return fmt::format("${{{}}}", variable);
    }
}

}  // namespace pastor
