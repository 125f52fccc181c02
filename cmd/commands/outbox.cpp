#include "core/api/outbox.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/protocol/plan.hpp"

namespace pastor::cli {
namespace {

constexpr Option kEntry{"ID", "The entry's number"};

std::int64_t chosen_entry(const Invocation& call) {
    return static_cast<std::int64_t>(call.count("ID").value());
}

std::string task_of_entry(const api::OutboxRow& entry) {
    return entry.task ? task_name(*entry.task) : "";
}

std::string state_of_entry(const api::OutboxRow& entry) {
    return fmt::format("{}{}", entry.state.text, entry.called_off ? ", called off" : "");
}

void print_entries(const std::vector<api::OutboxRow>& entries) {
    Table table{"ID", "STATE", "KIND", "CONNECTOR", "TASK", "AGE", "TO", "ERROR"};
    for (const api::OutboxRow& entry : entries) {
        table.add({entry.id, state_of_entry(entry), entry.kind, entry.connector,
                   task_of_entry(entry), format_age(entry.age_secs), entry.to, entry.error});
    }
    table.print();
}

void list_outbox(const Invocation& call) {
    const auto entries = call.head.call(api::OutboxList{call.has("--all")}, IfDown::read_store);
    if (call.json()) {
        return print_json(entries);
    }
    print_entries(entries);
}

void show_entry(const Invocation& call) {
    const auto entry = call.head.call(api::OutboxShow{chosen_entry(call)}, IfDown::read_store);
    if (call.json()) {
        return print_json(entry);
    }
    Fields fields;
    fields.add("id", entry.id);
    fields.add("state", state_of_entry(entry));
    fields.add("kind", entry.kind);
    fields.add("connector", entry.connector);
    fields.add("job", entry.job);
    fields.add("to", entry.to);
    fields.add("attempts", entry.attempts);
    fields.add("task", task_of_entry(entry));
    fields.add_if_any("error", entry.error);
    fields.add_if_any("next attempt", entry.next_attempt_at);
    fields.add_if_any("text", entry.body ? "as it is posted" : "");
    fields.add_text(entry.body.value_or(""));
    fields.print();
}

template <typename Op>
void settle_entry(const Invocation& call) {
    const auto entry = call.head.call(Op{chosen_entry(call)});
    if (call.json()) {
        return print_json(entry);
    }
    print_entries({entry});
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
              list_outbox},
             {"show",
              "Show an entry, with the text that would be posted",
              "pastor outbox show 3",
              {kEntry, kJson},
              show_entry},
             {"send",
              "Send an entry now",
              "pastor outbox send 3",
              {kEntry, kJson},
              settle_entry<api::OutboxSend>},
             {"drop",
              "Never send an entry",
              "pastor outbox drop 3",
              {kEntry, kJson},
              settle_entry<api::OutboxDrop>}}};
}

}  // namespace pastor::cli
