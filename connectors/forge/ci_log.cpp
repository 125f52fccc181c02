#include "connectors/forge/ci_log.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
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

/// Each plain line that says something, and where it ends. None is held, since a log has millions.
void for_each_line(std::string_view log,
                   const std::function<void(std::string, std::size_t)>& take) {
    for (std::size_t start = 0; start < log.size();) {
        const std::size_t end = std::min(log.find('\n', start), log.size());
        if (std::string line = plain_line(log.substr(start, end - start));
            !trim(line).empty() && line != "##[endgroup]") {
            take(std::move(line), end);
        }
        start = end + 1;
    }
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
    std::size_t end = log.size();
    for_each_line(log, [&](const std::string& line, std::size_t its_end) {
        end = ends_failed_step(line) ? its_end : end;
    });
    std::deque<std::string> errors;
    std::deque<std::string> last;
    bool is_cut = false;
    for_each_line(log.substr(0, end), [&](std::string line, std::size_t /*its_end*/) {
        last.push_back(std::move(line));
        if (last.size() > kLastLines) {
            if (tells_of_error(last.front())) {
                errors.push_back(std::move(last.front()));
            }
            last.pop_front();
            is_cut = true;
        }
        if (errors.size() > kEarlierErrors) {
            errors.pop_front();
        }
    });
    Strings chosen(errors.begin(), errors.end());
    if (is_cut) {
        chosen.emplace_back("[…]");
    }
    chosen.insert(chosen.end(), last.begin(), last.end());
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
