#include "core/settings/origin.hpp"

#include "core/base/json.hpp"

namespace pastor {

SettingOrigin SettingOrigin::and_also(const SettingOrigin& later) const {
    return source == Source::built_in ? later : SettingOrigin{source, text + " and " + later.text};
}

void to_json(Json& json, const SettingOrigin& value) { json = value.text; }

void from_json(const Json& json, SettingOrigin& value) {
    using Source = SettingOrigin::Source;
    value = {Source::config, json.get<std::string>()};
    if (value.text == SettingOrigin{}.text) {
        value.source = Source::built_in;
    } else if (value.text == SettingOrigin::fallback().text) {
        value.source = Source::fallback;
    } else if (value.text == "task" || value.text.starts_with("job ")) {
        value.source = Source::task;
    }
}

}  // namespace pastor
