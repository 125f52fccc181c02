#include "core/jobs/job.hpp"

namespace pastor {

std::string with_enabled(std::string_view text, bool enabled) {
    const std::string value = enabled ? "true" : "false";
    Problems problems;
    auto table = Table::parse("the job's file", text, problems);
    const auto current = table ? table->flag("enabled") : std::nullopt;
    throw_first_error(problems);
    std::size_t at = text.size() - without_byte_order_mark(text).size();
    const auto next_line = [&] { at = std::min(text.find('\n', at), text.size() - 1) + 1; };
    std::string edited(text);
    if (!current) {
        // Below the comments that head the file.
        while (text.substr(at).starts_with('#') && contains(text.substr(at), '\n')) {
            next_line();
        }
        return edited.insert(at, "enabled = " + value + (contains(text, '\r') ? "\r\n" : "\n"));
    }
    for (int line = table->line_of("enabled"); line > 1; --line) {
        next_line();
    }
    const std::string_view old = *current ? "true" : "false";
    return edited.replace(text.find(old, at), old.size(), value);
}

}  // namespace pastor
