#include "core/api/spending.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(AccountRow, name, api, base_url, key, today_usd, daily_budget, held_for, until, why)
PASTOR_API(ReleasedAccount, name, was_held)
PASTOR_API(ProviderRow, name, uses_keyring)
PASTOR_API(UsageReport, by, since, since_day)
PASTOR_API(AccountRelease, name)
PASTOR_API(ProviderDescribe, name)

void to_json(Json& json, const UsageRow& value) {
    json = value.usage;
    for (const auto& [key, text] : value.keys) {
        json[key] = text;
    }
}

void from_json(const Json& json, UsageRow& value) {
    value.usage = json.get<Usage>();
    for (const char* key : kUsageKeys) {
        if (json.contains(key)) {
            value.keys[key] = json[key];
        }
    }
}

}  // namespace pastor::api
