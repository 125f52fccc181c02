#include "connectors/forge/ci_log.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/redact.hpp"
#include "core/base/text.hpp"

namespace pastor::connectors {
namespace {

constexpr std::size_t kLastLines = 50;
constexpr std::size_t kEarlierErrors = 20;
constexpr std::size_t kMaxLineChars = 300;

/// Without its timestamp, its colours, and what a carriage return has overwritten.
std::string plain_line(std::string_view line) {
    line = without_byte_order_mark(line.substr(0, line.find_last_not_of('\r') + 1));
    const auto stamp = line.substr(0, line.find(' '));
    if (stamp.size() >= 20 && stamp[4] == '-' && stamp[10] == 'T' && stamp.ends_with('Z')) {
        line.remove_prefix(std::min(stamp.size() + 1, line.size()));
    }
    line.remove_prefix(line.rfind('\r') + 1);
    std::string plain;
    for (auto escape = line.find("\x1b["); escape != std::string_view::npos;
         escape = line.find("\x1b[")) {
        plain += line.substr(0, escape);
        line.remove_prefix(
            std::min(line.find_first_not_of("0123456789;?", escape + 2), line.size() - 1) + 1);
    }
    return plain += line;
}

bool tells_of_error(const std::string& line) {
    const std::string text = lower(line);
    return std::ranges::any_of(
        std::array{"error", "fail", "panic", "not ok"},
        [&](const char* word) { return text.find(word) != std::string::npos; });
}

/// How the runners of GitHub and Gitea end the step that failed. What follows is clean-up.
bool ends_failed_step(const std::string& line) {
    return line.starts_with("##[error]") || line.find("Failure - Main") != std::string::npos;
}

/// Every failure has one, so it tells none from another.
bool is_exit_status(const std::string& line) {
    return line.starts_with("##[error]Process completed") ||
           line.find("Failure - Main") != std::string::npos;
}

/// A number that is part of a name, as in `test_2`, stays.
std::string without_numbers(const std::string& line) {
    std::string kept;
    for (const unsigned char letter : line) {
        const bool is_in_name =
            !kept.empty() &&
            (std::isalnum(static_cast<unsigned char>(kept.back())) != 0 || kept.back() == '_');
        if (std::isdigit(letter) == 0 || is_in_name) {
            kept += static_cast<char>(letter);
        }
    }
    return kept;
}

std::set<std::string> lines_in(std::string_view excerpt, bool only_errors) {
    std::set<std::string> lines;
    for (const std::string& line : split(excerpt, '\n')) {
        if (!only_errors || (tells_of_error(line) && !is_exit_status(line))) {
            lines.insert(without_numbers(line));
        }
    }
    return lines;
}

}  // namespace

std::string excerpt_of_log(std::string_view log) {
    Strings lines;
    for (const std::string& raw : split(log, '\n')) {
        if (std::string line = plain_line(raw); !trim(line).empty() && line != "##[endgroup]") {
            lines.push_back(std::move(line));
        }
    }
    if (const auto last = std::find_if(lines.rbegin(), lines.rend(), ends_failed_step);
        last != lines.rend()) {
        lines.erase(last.base(), lines.end());
    }
    const std::size_t tail = lines.size() - std::min(lines.size(), kLastLines);
    Strings chosen;
    for (std::size_t at = tail; at-- > 0 && chosen.size() < kEarlierErrors;) {
        if (tells_of_error(lines[at])) {
            chosen.insert(chosen.begin(), lines[at]);
        }
    }
    if (tail > 0) {
        chosen.emplace_back("[…]");
    }
    chosen.insert(chosen.end(), lines.begin() + static_cast<std::ptrdiff_t>(tail), lines.end());
    Strings shown = split(Redactor()(join(chosen, "\n")), '\n');
    for (std::string& line : shown) {
        line = printable(clip(line, kMaxLineChars));
    }
    return join(shown, "\n");
}

bool fails_alike(std::string_view excerpt, std::string_view on_base) {
    const auto errors = lines_in(excerpt, true);
    return std::ranges::includes(lines_in(on_base, false),
                                 errors.empty() ? lines_in(excerpt, false) : errors);
}

}  // namespace pastor::connectors
