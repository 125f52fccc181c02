#include "core/config/load_copy.hpp"

#include <fmt/core.h>

#include <sstream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/config/toml_library.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

/// Enough bits to tell a file's strings apart, and too few to recover a key from.
std::string mark_of(std::string_view value) {
    return fmt::format("{}{:08x}", kLeftOutMark,
                       static_cast<std::uint32_t>(std::hash<std::string_view>()(value)));
}

/// In every `env` table below `node`. Returns how many it changed.
int leave_out_keys(toml::node& node, bool is_env) {
    int count = 0;
    if (toml::array* list = node.as_array()) {
        for (toml::node& element : *list) {
            count += leave_out_keys(element, false);
        }
    } else if (toml::table* table = node.as_table()) {
        for (auto&& [key, child] : *table) {
            auto* text = child.as_string();
            if (text == nullptr) {
                count += leave_out_keys(child, key == "env");
            } else if (is_env && could_be_a_key(key.str(), text->get()) &&
                       !text->get().starts_with(kLeftOutMark) && !text->get().empty()) {
                text->get() = mark_of(text->get());
                ++count;
            }
        }
    }
    return count;
}

}  // namespace

std::string with_keys_left_out(const std::string& toml) {
    if (toml.find("env") == std::string::npos) {
        return toml;
    }
    toml::table root = toml::parse(toml);
    if (leave_out_keys(root, false) == 0) {
        return toml;
    }
    std::ostringstream copy;
    copy << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings);
    return std::move(copy).str();
}

std::string with_keys_from(std::string copy, std::string_view file) {
    if (copy.find(kLeftOutMark) == std::string::npos) {
        return copy;
    }
    for (const auto& line : split(file, '\n')) {
        for (const char quote : {'"', '\''}) {
            for (const auto& value : split(line, quote)) {
                if (const std::string mark = mark_of(value); copy.find(mark) != std::string::npos) {
                    copy = replace_all(copy, fmt::format("\"{}\"", mark), Json(value).dump());
                }
            }
        }
    }
    return copy;
}

}  // namespace pastor
