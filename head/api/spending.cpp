#include "head/api/operation.hpp"

namespace pastor::api {

Json usage(Call& call) {
    auto by = call.required<std::vector<SpendingKey>>("by");
    if (by.empty()) {
        by = {SpendingKey::day, SpendingKey::flock, SpendingKey::job, SpendingKey::agent,
              SpendingKey::model};
    }
    const auto since = call.optional<Time>("since");
    const std::string first_day =
        since ? local_date(*since) : call.optional<std::string>("since_day").value_or("");
    Json rows = Json::array();
    for (const SpendingRow& sum : call.ledger.store().spending(by, first_day)) {
        Json& row = rows.emplace_back(sum.usage);
        for (std::size_t at = 0; at < by.size(); ++at) {
            row[name_of(by[at])] = sum.keys[at].empty()          ? Json()
                                   : by[at] == SpendingKey::task ? Json(std::stoll(sum.keys[at]))
                                                                 : Json(sum.keys[at]);
        }
    }
    return rows;
}

Json account_list(Call& call) {
    const Accounts& accounts = call.ledger.board().accounts;
    const auto& providers = call.ledger.config().providers;
    std::map<std::string, Json> rows;
    const auto row_of = [&](const std::string& name) -> Json& {
        return rows
            .try_emplace(name, Json{{"name", name},
                                    {"api", nullptr},
                                    {"base_url", nullptr},
                                    {"key", nullptr},
                                    {"today_usd", nullptr},
                                    {"daily_budget", nullptr},
                                    {"held_for", nullptr},
                                    {"until", nullptr},
                                    {"why", nullptr}})
            .first->second;
    };
    for (const auto& [name, provider] : providers) {
        row_of(name).update(
            {{"api", provider.api},
             {"base_url", provider.base_url},
             {"key", provider.key_env               ? "key_env"
                     : provider.key_command.empty() ? "keyring"
                                                    : "key_command"},
             {"today_usd",
              accounts.of_provider.contains(name) ? accounts.of_provider.at(name) : 0.0},
             {"daily_budget", provider.daily_budget}});
    }
    for (const auto& [name, hold] : accounts.holds) {
        row_of(name).update(
            {{"held_for", hold.cause}, {"until", format_time(hold.until)}, {"why", hold.why}});
    }
    Json list = Json::array();
    for (auto& [name, row] : rows) {
        list.push_back(std::move(row));
    }
    return list;
}

Json account_release(Call& call) {
    const auto name = call.required<std::string>("name");
    const auto& holds = call.ledger.board().accounts.holds;
    const bool was_held = holds.contains(name);
    if (!was_held && !call.ledger.config().providers.contains(name)) {
        throw Error("unknown_account", "no account \"{}\" is held; {}", clip(name, 80),
                    holds.empty() ? "none is" : suggest(name, keys_of(holds)));
    }
    call.ledger.set_hold(name, std::nullopt);
    return {{"name", name}, {"was_held", was_held}};
}

Json provider_describe(Call& call) {
    call.config.require_usable(call.warnings);
    const Provider& provider = call.ledger.config().provider(call.required<std::string>("name"));
    return {{"name", provider.name},
            {"uses_keyring", !provider.key_env && provider.key_command.empty()}};
}

Json forget_keys(Call& call) {
    call.ledger.note_key_change();
    return {};
}

Operations spending_operations() {
    return {
        {"usage", usage, Effect::reads},
        {"account.list", account_list, Effect::reads},
        {"account.release", account_release, Effect::changes},
        {"provider.describe", provider_describe, Effect::rehearses},
        {"keys.forget", forget_keys, Effect::changes},
    };
}

}  // namespace pastor::api
