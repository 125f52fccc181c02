#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr Option kEntry{"ID", "The entry's number"};

std::string task_of(const Json& entry) {
    return entry["task"].is_null() ? "" : "t-" + text_of(entry, "task");
}

void print_entries(const Json& entries) {
    print_table({{"ID", "id"},
                 {"STATE", "state"},
                 {"KIND", "kind"},
                 {"CONNECTOR", "connector"},
                 {"TASK", task_of},
                 {"AGE", [](const Json& entry) { return age_of(entry, "age_secs"); }},
                 {"TO", "to"},
                 {"ERROR", "error"}},
                entries);
}

void list(const Invocation& call) {
    const Json entries =
        call.head.call({{"op", "outbox.list"}, {"all", call.has("--all")}}, IfDown::read_store);
    call.json() ? print_json(entries) : print_entries(entries);
}

void show(const Invocation& call) {
    const Json entry =
        call.head.call({{"op", "outbox.show"}, {"id", call.count("ID")}}, IfDown::read_store);
    if (call.json()) {
        return print_json(entry);
    }
    Fields fields;
    for (const char* key : {"id", "state", "kind", "connector", "job", "to", "attempts"}) {
        fields.add(key, text_of(entry, key));
    }
    fields.add("task", task_of(entry));
    fields.add_if_any("error", text_of(entry, "error"));
    fields.add_if_any("next attempt", text_of(entry, "next_attempt_at"));
    fields.add_if_any("text", entry["body"].is_null() ? "" : "as it is posted");
    fields.add_text(text_of(entry, "body"));
    fields.print();
}

void settle(const Invocation& call, const char* op) {
    const Json entry = call.head.call({{"op", op}, {"id", call.count("ID")}}, IfDown::start_head);
    call.json() ? print_json(entry) : print_entries(Json::array({entry}));
}

}  // namespace

Command outbox_command() {
    return {"outbox",
            "Comments that await your review, and whatever else the head has yet to deliver",
            "pastor outbox list",
            {},
            {},
            {{"list",
              "List what awaits review, is being tried, or has failed",
              "pastor outbox list",
              {{"--all", "Also what was sent or dropped"}, kJson},
              list},
             {"show",
              "Show an entry, with the text that would be posted",
              "pastor outbox show 3",
              {kEntry, kJson},
              show},
             {"send",
              "Send an entry now",
              "pastor outbox send 3",
              {kEntry, kJson},
              [](const Invocation& call) { settle(call, "outbox.send"); }},
             {"drop",
              "Never send an entry",
              "pastor outbox drop 3",
              {kEntry, kJson},
              [](const Invocation& call) { settle(call, "outbox.drop"); }}}};
}

}  // namespace pastor::cli
