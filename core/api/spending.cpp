#include "core/api/spending.hpp"

#include "core/api/fields.hpp"

namespace pastor::api {

PASTOR_API(AccountRow, name, api, base_url, key, today_usd, daily_budget, held_for, until, why)
PASTOR_API(ReleasedAccount, name, was_held)
PASTOR_API(ProviderRow, name, uses_keyring)
PASTOR_API(UsageReport, by, since, since_day, costliest)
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

std::optional<double> PullUsageRow::cost_per_merged() const {
    return merged > 0 ? std::optional(spent.usage.cost_usd / static_cast<double>(merged))
                      : std::nullopt;
}

void to_json(Json& json, const PullUsageRow& value) {
    json = value.spent;
    json.update({{"opened", value.opened},
                 {"merged", value.merged},
                 {"closed", value.closed},
                 {"cost_per_merged_usd", value.cost_per_merged()}});
}

void from_json(const Json& json, PullUsageRow& value) {
    value = {json.get<UsageRow>(), count_at(json, "opened"), count_at(json, "merged"),
             count_at(json, "closed")};
}

}  // namespace pastor::api
