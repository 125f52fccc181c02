#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/dashboard.hpp"
#include "core/api/outbox.hpp"

namespace pastor::cli {
namespace {

void test_notifiers(const Invocation& call) {
    const Strings names = call.has("NAME")
                              ? call.values("NAME")
                              : call.head.call(api::KnownNames{}).json.value("notify", Strings{});
    if (names.empty()) {
        throw Error(
            "unknown_notifier",
            "pastor.toml has no [notify.NAME]; add one with `ntfy`, `webhook` or `command`");
    }
    // One that fails does not keep the others from their turn.
    Strings failures;
    Json sent = Json::array();
    for (const std::string& name : names) {
        try {
            sent.push_back(call.head.call(api::NotifyTest{name}).json);
            print(call.json() ? "" : fmt::format("sent a test to notify.{}\n", name));
        } catch (const Error& failure) {
            if (failure.code() != "connector_failed") {
                throw;
            }
            failures.emplace_back(failure.what());
        }
    }
    if (call.json()) {
        print_json(sent);
    }
    if (!failures.empty()) {
        throw Error("connector_failed", "{}", join(failures, ". "));
    }
}

}  // namespace

Command notify_command() {
    return {"notify",
            "Messages to your phone, a chat or a program when something needs you",
            "pastor notify test phone",
            {},
            {},
            {{"test",
              "Send a test message now, and try the buttons of ntfy",
              "pastor notify test phone",
              {{"[NAME]", "The [notify.NAME]; else each one"}, kJson},
              test_notifiers}}};
}

}  // namespace pastor::cli
