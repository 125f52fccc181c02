#include "core/protocol/picture.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(ScreenSize, columns, rows)
PASTOR_JSON_FIELDS(ScreenRow, y, spans)
PASTOR_JSON_FIELDS(Picture, size, cursor_x, cursor_y, modes, rows)

void to_json(Json& json, const Span& value) {
    json = Json::array(
        {value.text, value.style.foreground, value.style.background, value.style.marks});
}

void from_json(const Json& json, Span& value) {
    value = {json.at(0).get<std::string>(),
             {json.at(1).get<int>(), json.at(2).get<int>(), json.at(3).get<int>()}};
}

ScreenSize ScreenSize::within_limits() const {
    return {std::clamp(columns, 2, kMostColumns), std::clamp(rows, 2, kMostRows)};
}

const std::set<int>& shared_modes() {
    static const std::set<int> modes{1, kCursorShown, 1000, 1002, 1003, 1006, kBracketedPaste};
    return modes;
}

std::string bytes_of_key(const std::string& name) {
    static const StringMap named{
        {"enter", "\r"},    {"tab", "\t"},      {"s-tab", "\033[Z"},   {"escape", "\033"},
        {"esc", "\033"},    {"space", " "},     {"backspace", "\177"}, {"delete", "\033[3~"},
        {"up", "\033[A"},   {"down", "\033[B"}, {"right", "\033[C"},   {"left", "\033[D"},
        {"home", "\033[H"}, {"end", "\033[F"},  {"pageup", "\033[5~"}, {"pagedown", "\033[6~"}};
    const std::string small = lower(name);
    if (const auto found = named.find(small); found != named.end()) {
        return found->second;
    }
    for (const std::string control : {"c-", "ctrl-", "ctrl+"}) {
        if (small.size() == control.size() + 1 && small.starts_with(control) &&
            small.back() >= '@') {
            return {static_cast<char>(small.back() & 0x1f)};
        }
    }
    if (!name.empty() && first_chars(name, 1) == name) {
        return name;
    }
    throw Error("usage_error",
                "there is no key \"{}\"; give one character, C- and a letter, or a name: {}",
                clip(name, 40), suggest(small, keys_of(named)));
}

}  // namespace pastor
