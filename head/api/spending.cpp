#include "core/api/spending.hpp"

#include "head/api/operation.hpp"
#include "head/views/fleet.hpp"

namespace pastor::api {
namespace {

std::string first_day_of(const UsageReport& request) {
    return request.since ? local_date(*request.since) : request.since_day.value_or("");
}

UsageRow row_of(const std::vector<SpendingKey>& by, const Strings& keys, const Usage& usage) {
    UsageRow row{usage};
    for (std::size_t at = 0; at < by.size(); ++at) {
        Json& key = row.keys[name_of(by[at])];
        if (!keys[at].empty()) {
            key = by[at] == SpendingKey::task ? Json(std::stoll(keys[at])) : Json(keys[at]);
        }
    }
    return row;
}

UsageReport::Reply usage_report(Call& call, const UsageReport& request) {
    auto by = Json(request.by).get<std::vector<SpendingKey>>();
    if (by.empty()) {
        by = {SpendingKey::day, SpendingKey::flock, SpendingKey::job, SpendingKey::agent,
              SpendingKey::model};
    }
    std::vector<UsageRow> rows;
    for (const SpendingRow& sum :
         call.ledger.store().spending(by, first_day_of(request), request.costliest)) {
        rows.push_back(row_of(by, sum.keys, sum.usage));
    }
    return rows;
}

PullUsageReport::Reply pull_usage_report(Call& call, const PullUsageReport& request) {
    auto by = Json(request.by).get<std::vector<SpendingKey>>();
    if (by.empty()) {
        by = {SpendingKey::job, SpendingKey::agent, SpendingKey::model};
    }
    std::map<Strings, PullUsageRow> groups;
    for (const SpendingRow& sum : call.ledger.store().spending(by, first_day_of(request))) {
        groups[sum.keys].spent.usage = sum.usage;
    }
    for (const PullCounts& counts : call.ledger.threads().pull_counts(by, first_day_of(request))) {
        PullUsageRow& row = groups[counts.keys];
        row = {row.spent, counts.opened, counts.merged, counts.closed};
    }
    std::vector<PullUsageRow> rows;
    for (auto& [keys, row] : groups) {
        row.spent = row_of(by, keys, row.spent.usage);
        rows.push_back(std::move(row));
    }
    return rows;
}

AccountList::Reply account_list(Call& call, const AccountList& /*request*/) {
    return accounts_view(call.ledger.board());
}

ReleasedAccount account_release(Call& call, const AccountRelease& request) {
    const std::string& name = request.name;
    const auto& holds = call.ledger.board().accounts.holds;
    const bool was_held = holds.contains(name);
    if (!was_held && !call.ledger.config().providers.contains(name)) {
        throw Error("unknown_account", "no account \"{}\" is held; {}", clip(name, 80),
                    holds.empty() ? "none is" : suggest(name, keys_of(holds)));
    }
    call.ledger.set_hold(name, std::nullopt);
    return {name, was_held};
}

ProviderRow provider_describe(Call& call, const ProviderDescribe& request) {
    call.config.require_usable(call.warnings);
    const Provider& provider = call.ledger.config().provider(request.name);
    return {provider.name, !provider.key_env && provider.key_command.empty()};
}

Nothing keys_forget(Call& call, const KeysForget& /*request*/) {
    call.ledger.note_key_change();
    return {};
}

}  // namespace

Operations spending_operations() {
    return {
        operation(usage_report, Effect::reads),
        operation(pull_usage_report, Effect::reads),
        operation(account_list, Effect::reads),
        operation(account_release, Effect::changes),
        operation(provider_describe, Effect::rehearses),
        operation(keys_forget, Effect::changes),
    };
}

}  // namespace pastor::api
