#include "cmd/cli/output.hpp"

#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

/// All in ASCII, since JSON itself leaves the C1 controls as they are.
std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, printable(text)); }
void print_json(const Json& json) { write_all(STDOUT_FILENO, json_text(json, 2)); }
void print_json_line(const Json& json) { write_all(STDOUT_FILENO, json_text(json, -1)); }

std::string or_dash(std::string_view text) { return text.empty() ? "-" : printable_line(text); }

std::string painted(std::string_view text, Paint paint) {
    static const bool in_colour =
        ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    return in_colour ? fmt::format("\033[{}m{}\033[0m", static_cast<int>(paint), text)
                     : std::string(text);
}

std::string painted_state(std::string_view word) {
    for (const auto& [paint, words] :
         {std::pair{Paint::good, "done ok connected pass held sent"},
          {Paint::bad,
           "failed stale problem lost unsupported fail open machine pool job login config"},
          {Paint::wary,
           "blocked waiting warning review partial approval question input trust silent outbox "
           "follow"},
          {Paint::busy, "running starting"}}) {
        if (contains(split(words, ' '), word)) {
            return painted(word, paint);
        }
    }
    return printable_line(word);
}

void print_painted(std::string_view text) { write_all(STDOUT_FILENO, text); }

void notify(std::string_view text) {
    write_all(STDERR_FILENO, "pastor: " + printable(text) + "\n");
}

void report_failure(const std::exception& failure, bool as_json) {
    if (as_json || ::isatty(STDERR_FILENO) == 0) {
        write_all(STDERR_FILENO, json_text(error_message(failure)["error"], -1));
    } else {
        notify(failure.what());
    }
}

std::string text_of(const Json& value) {
    if (value.is_array()) {
        Strings parts;
        for (const Json& element : value) {
            parts.push_back(text_of(element));
        }
        return join(parts, ", ");
    }
    if (value.is_boolean()) {
        return value == true ? "yes" : "no";
    }
    if (value.is_string()) {
        return value.get<std::string>();
    }
    return value.is_null() ? "" : value.dump();
}

std::string counts_of(const Json& counts) {
    Strings parts;
    for (const auto& entry : counts.items()) {
        parts.push_back(fmt::format("{} {}", text_of(entry.value()), entry.key()));
    }
    return join(parts, ", ");
}

void Fields::add(std::string_view key, const Json& value) {
    lines_ += fmt::format("{}: {}\n", key, or_dash(text_of(value)));
}

void Fields::add_if_any(std::string_view key, const Json& value) {
    if (!text_of(value).empty()) {
        add(key, value);
    }
}

void Fields::add_text(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        lines_ +=
            fmt::format("  {}\n", line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    }
}

void Fields::add_rules(std::string_view key, const Rules& rules) {
    if (rules.empty()) {
        add(key, "");
    }
    for (auto rule = rules.begin(); rule != rules.end();) {
        const std::string from = rule->from;
        Strings patterns;
        for (; rule != rules.end() && rule->from == from; ++rule) {
            patterns.push_back(rule->pattern);
        }
        add(key, fmt::format("{} (from {})", join(patterns, ", "), from));
    }
}

}  // namespace pastor::cli
