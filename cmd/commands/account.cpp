#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/spending.hpp"
#include "core/spending/usage.hpp"

namespace pastor::cli {
namespace {

std::string spent_today(const api::AccountRow& account) {
    return (account.today_usd ? format_dollars(*account.today_usd) : "") +
           (account.daily_budget ? " of " + format_dollars(*account.daily_budget) : "");
}

void list_accounts(const Invocation& call) {
    const auto accounts = call.head.call(api::AccountList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(accounts);
    }
    Table table{"NAME", "ADDRESS", "KEY", "TODAY", "HELD UNTIL", "WHY"};
    for (const api::AccountRow& row : accounts) {
        table.add({row.name, row.base_url, row.key, spent_today(row), row.until, row.why});
    }
    table.print();
}

void release_account(const Invocation& call) {
    const auto account = call.head.call(api::AccountRelease{call.value("NAME").value()});
    if (call.json()) {
        return print_json(account);
    }
    print(fmt::format("{} {}\n", account.name, account.was_held ? "is released" : "was not held"));
}

}  // namespace

Command account_command() {
    return {"account",
            "Show the providers, and the logins that are held",
            "pastor account list",
            {},
            {},
            {{"list",
              "List each provider with today's spending, and each held account with the reason",
              "pastor account list",
              {kJson},
              list_accounts},
             {"release",
              "Try a held account again now, as after logging in",
              "pastor account release claude@desk",
              {{"NAME", "The account, from `pastor account list`"}, kJson},
              release_account}}};
}

}  // namespace pastor::cli
