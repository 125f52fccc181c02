#include "profiles/claude/transcript.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor::claude {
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

std::string text_of(const Json& content) {
    if (content.is_string()) {
        return content.get<std::string>();
    }
    std::string text;
    for (const Json& block : content) {
        text += text_at(block, "text") + "\n";
    }
    return text;
}

std::string render_block(const Json& block, bool from_assistant) {
    const std::string type = text_at(block, "type");
    if (type == "text" && from_assistant) {
        return printable(trim(text_at(block, "text"))) + "\n";
    }
    if (type == "tool_use") {
        return excerpt(
            fmt::format("{}({})", text_at(block, "name"), subject_of(member(block, "input"))), 20,
            "● ", "  ");
    }
    if (type == "tool_result") {
        const bool failed = member(block, "is_error") == true;
        return excerpt(text_of(member(block, "content")), 8, failed ? "  ✗ " : "    ", "    ");
    }
    return "";
}

}  // namespace

std::string subject_of(const Json& input) {
    for (const char* key : {"command", "file_path", "notebook_path", "pattern", "url", "query"}) {
        if (member(input, key).is_string()) {
            return text_at(input, key);
        }
    }
    return std::string(trim(json_line(input)));
}

std::string particulars_of(const Json& input, std::size_t limit) {
    const std::string subject = subject_of(input);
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
    return shown == lines ? lines
                          : fmt::format("{}\n[{} more bytes are not shown]", shown,
                                        lines.size() - shown.size());
}

std::string render_prompt(std::string_view prompt) { return excerpt(prompt, 20, "> ", "> "); }

std::string render_event(const Json& event) {
    const std::string type = text_at(event, "type");
    if (type == "system" && text_at(event, "subtype") == "api_retry") {
        return fmt::format("[the model's API failed: {}; attempt {}]\n", text_at(event, "error"),
                           member(event, "attempt").dump());
    }
    std::string lines;
    if (type == "assistant" || type == "user") {
        for (const Json& block : member(member(event, "message"), "content")) {
            lines += render_block(block, type == "assistant");
        }
    }
    return lines;
}

}  // namespace pastor::claude
