#include "core/config/values.hpp"
#include "core/jobs/connector.hpp"

namespace pastor {
namespace {

/// Nothing if a quote is left open, or more than a comment follows it.
std::optional<std::string> value_of(std::string_view text) {
    if (!text.starts_with('"') && !text.starts_with('\'')) {
        return std::string(trim(text.substr(0, std::min(text.find(" #"), text.find("\t#")))));
    }
    std::string value;
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == text[0]) {
            const std::string_view after = trim(text.substr(at + 1));
            return after.empty() || after.starts_with('#') ? std::optional(value) : std::nullopt;
        }
        const bool escape = text[0] == '"' && text[at] == '\\' && at + 1 < text.size() &&
                            contains(std::string_view("n\"\\"), text[at + 1]);
        at += escape ? 1 : 0;
        value += escape && text[at] == 'n' ? '\n' : text[at];
    }
    return std::nullopt;
}

}  // namespace

StringMap parse_env_file(const std::string& file, std::string_view text, Problems& problems) {
    StringMap variables;
    text = without_byte_order_mark(text);
    for (int number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line = trim(line);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        line.remove_prefix(line.starts_with("export ") ? 7 : 0);
        const auto equals = line.find('=');
        const std::string_view name = trim(line.substr(0, equals));
        const auto value = equals != std::string_view::npos
                               ? value_of(trim(line.substr(equals + 1)))
                               : std::nullopt;
        if (!value || !is_variable_name(name)) {
            problems.push_back(
                {Severity::error, file, number, "", "is not an assignment",
                 "write NAME=value, in UTF-8, with any quotes closed on the same line"});
            break;
        }
        variables[std::string(name)] = *value;
    }
    return variables;
}

}  // namespace pastor
