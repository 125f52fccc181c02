#include "core/jobs/template.hpp"

#include <cctype>

#include "core/base/json.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {
namespace {

bool is_known(std::string_view variable, bool has_task) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    const bool well_formed = std::all_of(variable.begin(), variable.end(), plain) &&
                             join(split(variable, '.'), ".") == variable;
    return well_formed && (is_item_variable(variable) || variable == "job.name" ||
                           (has_task && variable == "task.id"));
}

std::string value_at(const Json& values, const std::string& variable) {
    const Json* value = &values;
    for (const auto& key : split(variable, '.')) {
        value = &member(*value, key.c_str());
    }
    if (value->is_string()) {
        return value->get<std::string>();
    }
    return value->is_null() ? "" : std::string(trim(json_line(*value)));
}

}  // namespace

bool is_item_variable(std::string_view variable) { return variable.starts_with("item."); }

std::string without_controls(std::string_view text) {
    std::string kept;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (byte == 0xc2 && at + 1 < text.size() &&
            static_cast<unsigned char>(text[at + 1]) < 0xa0) {
            ++at;  // U+0080 to U+009F
        } else if (std::iscntrl(byte) == 0 || byte == '\n' || byte == '\t') {
            kept += text[at];
        }
    }
    return kept;
}

Template::Template(std::string_view text, bool has_task) : source_(text) {
    for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
        const auto close = text.find("}}", open);
        if (close == std::string_view::npos) {
            throw Error("config_error", "a {{{{ is never closed");
        }
        const std::string_view variable = trim(text.substr(open + 2, close - open - 2));
        if (!is_known(variable, has_task)) {
            throw Error("config_error", "{{{{ {} }}}} is not a variable here", clip(variable, 60));
        }
        parts_.push_back({std::string(text.substr(0, open)), std::string(variable)});
        text.remove_prefix(close + 2);
    }
    parts_.push_back({std::string(text), ""});
}

std::string Template::expand(const Json& values, const Insert& insert) const {
    std::string out;
    for (const auto& [text, variable] : parts_) {
        out += text;
        if (!variable.empty()) {
            std::string value = value_at(values, variable);
            out += insert ? insert(variable, std::move(value)) : without_controls(value);
        }
        if (out.size() > kMaxPromptBytes) {
            throw Error("too_large", "with this item the text passes the limit of 4 MiB");
        }
    }
    return out;
}

std::string Template::expand_path(const Json& values) const {
    return expand(values, [](const std::string& variable, std::string value) {
        const bool steers = value.empty() || value == "." || value.starts_with('-') ||
                            value.find_first_of("/\\") != std::string::npos ||
                            value.find("..") != std::string::npos || printable_line(value) != value;
        if (is_item_variable(variable) && steers) {
            throw Error("unsafe_item", "{} is \"{}\", which cannot be part of a path or a branch",
                        variable, clip(value, 60));
        }
        return value;
    });
}

}  // namespace pastor
