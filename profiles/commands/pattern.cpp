#include "profiles/commands/pattern.hpp"

#include <fnmatch.h>

#include "core/base/error.hpp"
#include "profiles/commands/tools.hpp"
#include "profiles/modes/shell_words.hpp"

namespace pastor {
namespace {

using Role = Act::Operand::Role;

/// `*` is the only wildcard.
bool fits(const std::string& pattern, const std::string& text) {
    std::string escaped;
    for (const char c : pattern) {
        escaped += c == '?' || c == '[' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
    return ::fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

bool same_operand(const std::string& wanted, const std::string& given, bool may_be_path,
                  const CommandContext& context) {
    if (fits(wanted, given)) {
        return true;
    }
    if (!may_be_path && !contains(wanted, '/') && wanted != "~") {
        return false;
    }
    const CommandContext rules_own{{}, {}, context.home, context.workspace};
    return fits(rules_own.locate(wanted), context.locate(given));
}

}  // namespace

CommandPattern::CommandPattern(std::string_view detail) {
    detail = trim(detail);
    open_ended_ = detail.ends_with('*');
    if (detail.ends_with(":*") || detail.ends_with(" *")) {
        detail = trim(detail.substr(0, detail.size() - 2));
    }
    text_ = detail;
    Strings words;
    try {
        words = pattern_words(detail);
    } catch (const Error&) {
        blind_spot_ = "it describes shell syntax, not one program";
        return;
    }
    if (words.empty() || contains(words[0], '=')) {
        blind_spot_ = "it does not begin with a program";
        return;
    }
    if (contains(words[0], '*')) {
        return;
    }
    words[0] = fs::path(words[0]).filename();
    for (auto& word : words) {
        if (word.starts_with('-') && word.ends_with('*')) {
            word.pop_back();
        }
    }
    wanted_ = act_of_rule(words);
    if (is_shell_builtin(wanted_.program)) {
        blind_spot_ = fmt::format("a shell does {} without starting a program", wanted_.program);
    }
}

bool CommandPattern::matches(const Act& act, const std::string& line,
                             const CommandContext& context) const {
    const auto fits_text = [&](const std::string& text) {
        return fits(text_, text) || (open_ended_ && fits(text_ + " *", text));
    };
    if (wanted_.program.empty()) {
        return fits_text(line) ||
               fits_text(std::string(trim(act.program + " " + join(act.subjects(), " "))));
    }
    return act.program == wanted_.program &&
           (fits_text(line) ||
            (std::all_of(wanted_.options.begin(), wanted_.options.end(),
                         [&](const std::string& option) { return act.has(option); }) &&
             operands_match(act, context)));
}

/// The rule's operands must lead the command's, for as long as the rule's own order is certain.
bool CommandPattern::operands_match(const Act& act, const CommandContext& context) const {
    auto next = act.operands.begin();
    const auto end = act.operands.end();
    bool in_order = !act.any_order;
    bool has_wildcard = false;
    std::ptrdiff_t named = 0;
    for (const Act::Operand& wanted : wanted_.operands) {
        has_wildcard = has_wildcard || wanted.text == "*";
        in_order = in_order && wanted.role != Role::doubtful && !has_wildcard;
        named += wanted.role == Role::value ? 0 : 1;
        const auto same = [&](const Act::Operand& given) {
            return (wanted.role != Role::firm || given.role != Role::value) &&
                   same_operand(wanted.text, given.text, act.any_order, context);
        };
        if (!in_order || wanted.role == Role::value) {
            if (std::none_of(act.operands.begin(), end, same)) {
                return false;
            }
            continue;
        }
        next = std::find_if(next, end, [&](const Act::Operand& given) {
            return given.role == Role::firm || same(given);
        });
        if (next == end || !same(*next++)) {
            return false;
        }
    }
    return open_ended_ || has_wildcard || act.any_order ||
           std::count_if(act.operands.begin(), end, [](const Act::Operand& given) {
               return given.role == Role::firm;
           }) <= named;
}

}  // namespace pastor
