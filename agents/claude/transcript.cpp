#include "agents/claude/transcript.hpp"

#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor::claude {
namespace {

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
        return render_prose(text_at(block, "text"));
    }
    if (type == "tool_use") {
        return render_call(text_at(block, "name"), subject_of(member(block, "input")));
    }
    if (type == "tool_result") {
        return render_result(text_of(member(block, "content")), member(block, "is_error") == true);
    }
    return "";
}

}  // namespace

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
