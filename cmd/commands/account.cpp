#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/spending/usage.hpp"

namespace pastor::cli {
namespace {

std::string today_of(const Json& account) {
    const auto dollars = [&](const char* key) {
        return account[key].is_number() ? format_dollars(account[key].get<double>()) : "";
    };
    return dollars("today_usd") +
           (account["daily_budget"].is_null() ? "" : " of " + dollars("daily_budget"));
}

void list(const Invocation& call) {
    const Json accounts = call.head.call({{"op", "account.list"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(accounts);
    }
    print_table({{"NAME", "name"},
                 {"ADDRESS", "base_url"},
                 {"KEY", "key"},
                 {"TODAY", today_of},
                 {"HELD UNTIL", "until"},
                 {"WHY", "why"}},
                accounts);
}

void release(const Invocation& call) {
    const Json account = call.head.call({{"op", "account.release"}, {"name", call.value("NAME")}},
                                        IfDown::start_head);
    call.json() ? print_json(account)
                : print(fmt::format("{} {}\n", text_of(account, "name"),
                                    account["was_held"] == true ? "is released" : "was not held"));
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
              list},
             {"release",
              "Try a held account again now, as after logging in",
              "pastor account release claude@desk",
              {{"NAME", "The account, from `pastor account list`"}, kJson},
              release}}};
}

}  // namespace pastor::cli
