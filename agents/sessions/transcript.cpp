#include "agents/sessions/transcript.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxLineChars = 400;

/// The first `count` lines of `text`, with `lead` before the first and `indent` before the rest.
/// Controls are written out, or a command could hide its beginning behind a carriage return.
std::string excerpt(std::string_view text, std::size_t count, std::string_view lead,
                    std::string_view indent) {
    std::string out;
    text = trim(text);
    for (; !text.empty() && count > 0; --count, lead = indent) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const std::string_view shown =
            line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
        out += fmt::format("{}{}\n", lead, printable(clip(shown, kMaxLineChars)));
    }
    if (!text.empty()) {
        out += fmt::format("{}… {} more lines\n", indent,
                           std::count(text.begin(), text.end(), '\n') + 1);
    }
    return out;
}

}  // namespace

std::string subject_of(const Json& input) {
    for (const char* key : {"command", "file_path", "filePath", "notebook_path", "pattern", "url",
                            "query", "path", "dir_path", "agent_name", "subagent_type"}) {
        if (member(input, key).is_string()) {
            return text_at(input, key);
        }
    }
    return std::string(trim(json_line(input)));
}

CallDetail describe_call(const Json& input, const std::string& subject, std::size_t limit) {
    std::string lines;
    for (const auto& field : input.items()) {
        const Json& value = field.value();
        if (value != subject && field.key() != "description") {
            lines += fmt::format(
                "\n{}: {}", field.key(),
                value.is_string() ? value.get<std::string>() : std::string(trim(json_line(value))));
        }
    }
    const std::string_view shown = first_chars(lines, limit);
    if (shown == lines) {
        return {subject + lines};
    }
    return {fmt::format("{}{}\n[{} more bytes are not shown]", subject, shown,
                        lines.size() - shown.size()),
            true};
}

std::string render_prompt(std::string_view prompt) { return excerpt(prompt, 20, "> ", "> "); }

std::string render_prose(std::string_view text) { return printable(trim(text)) + "\n"; }

std::string render_call(std::string_view tool, std::string_view subject) {
    return excerpt(fmt::format("{}({})", tool, subject), 20, "● ", "  ");
}

std::string render_result(std::string_view text, bool failed) {
    return excerpt(text, 8, failed ? "  ✗ " : "    ", "    ");
}

}  // namespace pastor
