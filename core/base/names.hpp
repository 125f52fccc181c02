#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace pastor {

/// An enum that users spell out. Beside it stands `names(Enum)`, in the order of its values.
template <typename Enum>
concept NamedEnum = requires(Enum value) {
    names(value);
};

template <NamedEnum Enum>
std::string name_of(Enum value) {
    return names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
std::optional<Enum> from_name(std::string_view name) {
    const auto known = names(Enum{});
    for (std::size_t index = 0; index < known.size(); ++index) {
        if (name == known[index]) {
            return static_cast<Enum>(index);
        }
    }
    return std::nullopt;
}

template <NamedEnum Enum>
std::string all_names() {
    std::string list;
    for (const char* name : names(Enum{})) {
        list += (list.empty() ? "" : ", ") + std::string(name);
    }
    return list;
}

}  // namespace pastor
