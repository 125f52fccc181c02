#include "core/events/change.hpp"
#include "head/api/needs.hpp"
#include "head/events/file.hpp"
#include "head/retention/batch.hpp"
#include "head/views/needs.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

std::vector<Json> stored_events(Store& store, std::int64_t after = 0) {
    return read_events(store, after, {}, 1000);
}

std::vector<Json> published_events(const DeskHead& head, std::size_t after = 0) {
    std::vector<Json> records;
    for (std::size_t at = after; at < head.events.size(); ++at) {
        records.push_back(parse_json(head.events[at]));
    }
    return records;
}

/// Two tasks whose events alternate, a second apart. All the text of the first has "walrus".
void play_two_tasks(DeskHead& head) {
    const Request own = head.in_worktree();
    head.transaction([&] {
        const Source source{R"({"title":"a walrus item","-":["id"]})", "{}"};
        actions::submit(head.ledger, {own, "a walrus prompt", {}, {}, "nightly", source, "walrus"});
    });
    head.submit();
    head.report(1, event::Started{.checkout = Checkout{"/work", "base", ""}});
    head.report(2, event::Started{});
    for (int count = 0; count < 12; ++count) {
        head.now += Seconds(1);
        for (const TaskId id : {1, 2}) {
            const std::string request = std::to_string(count);
            head.report(id, event::Asked{request, "Bash", id == 1 ? "feed walrus" : "ls"});
            head.transaction([&] { actions::answer(head.ledger, id, {}, "me"); });
            head.report(id, event::Resolved{request});
        }
    }
    head.report(1, event::Summarised{"partial: the walrus is fed", {}, "Feed the walrus"});
    head.report(1, event::Changed{false, "", " walrus.txt | 1\nwalrus remark"});
    head.report(1, event::Ended{Ending::finished});
    head.report(2, event::Ended{Ending::failed, "no luck"});
}

void prune_done_tasks(DeskHead& head) {
    std::vector<TaskId> pruned;
    head.transaction([&] { prune_batch(head.ledger, {{State::done}, head.now}, pruned); });
    CHECK(pruned == std::vector<TaskId>{1});
}

/// What is to be left of these once task 1 is pruned.
std::vector<Json> with_first_task_erased(std::vector<Json> records) {
    for (Json& record : records) {
        if (member(record["task"], "id") == 1) {
            erase_text(record);
        }
    }
    CHECK(json_line(records).find("walrus") == std::string::npos);
    return records;
}

}  // namespace

TEST_CASE("a change takes one object to another, and says nothing of what stayed") {
    const auto objects = parse_json(R"([{}, {"a":null}, {"a":{}}, {"a":{"b":null,"c":[1]}},
        {"a":{"c":[]},"d":1}, {"a":"text","d":1}])");
    for (const Json& before : objects) {
        CHECK(change_between(before, before).empty());
        for (const Json& after : objects) {
            Json object = before;
            apply_change(object, change_between(before, after));
            CHECK(object == after);
        }
    }
}

TEST_CASE("an event reads as it was published, wherever the reading begins") {
    DeskHead head(config_of(""));
    play_two_tasks(head);
    for (const int after : {0, 1, 2, 7, 40, 41}) {
        CHECK(stored_events(head.store, after) == published_events(head, after));
    }
    const auto first = read_events(head.store, 0, 1, 1000);
    CHECK(first.front()["task"]["state"] == "queued");
    CHECK(first.front()["task"]["item"]["title"] == "a walrus item");
    CHECK(first.back()["summary"]["outcome"] == "partial");
    for (const StoredEvent& event : head.store.events_after(0, 1, 1000)) {
        CHECK(event.change.size() < head.events.at(event.seq - 1).size() / 2);
        CHECK(event.text.find("walrus prompt") == std::string::npos);
    }
}

TEST_CASE("the events of similar tasks share templates, and read as they were published") {
    DeskHead head(config_of(""));
    for (int count = 0; count < 20; ++count) {
        head.now += Seconds(1);
        head.end(head.submit(), count % 7 == 0 ? Ending::failed : Ending::finished);
    }
    CHECK(stored_events(head.store) == published_events(head));
    std::set<std::string> templates;
    for (const StoredEvent& event : head.store.events_after(0, {}, 1000)) {
        templates.insert(event.base.value_or(""));
    }
    CHECK(templates.size() <= 5);
}

TEST_CASE("a pruned task's events lose their text and nothing else") {
    DeskHead head(config_of(""));
    play_two_tasks(head);
    if (GENERATE(false, true)) {
        // As release 1.0.0 stored them.
        for (const StoredEvent& event : head.store.events_after(0, {}, 1000)) {
            head.store.remove_event(event.seq);
        }
        for (const Json& record : published_events(head)) {
            head.store.add_event({count_at(record, "seq"),
                                  member(record["task"], "id").get<std::optional<TaskId>>(), "",
                                  json_line(record)});
        }
        CHECK(stored_events(head.store) == published_events(head));
    }
    prune_done_tasks(head);
    CHECK(stored_events(head.store) == with_first_task_erased(published_events(head)));
    for (const StoredEvent& event : head.store.events_after(0, {}, 1000)) {
        CHECK((event.base.value_or("") + event.change + event.text).find("walrus") ==
              std::string::npos);
    }
}

TEST_CASE("the events that outlast older ones read as they did") {
    DeskHead head(config_of(""));
    const Time began = head.now;
    play_two_tasks(head);
    CHECK(prune_events(head.store, began, 1000) == 0);
    std::size_t gone = 0;
    while (const int count = prune_events(head.store, began + Seconds(10), 7)) {
        gone += count;
        CHECK(stored_events(head.store) == published_events(head, gone));
    }
    CHECK(parse_json(head.events.at(gone - 1))["at"] == format_time(began + Seconds(9)));
    CHECK(parse_json(head.events.at(gone))["at"] == format_time(began + Seconds(10)));
}

TEST_CASE("events.jsonl loses a pruned task's text, though it grows and moves meanwhile") {
    const TemporaryFolder folder;
    const fs::path file = folder.path / "events.jsonl";
    DeskHead head(config_of(""));
    play_two_tasks(head);
    Strings lines;
    for (int copies = 0; copies < 4; ++copies) {
        lines.insert(lines.end(), head.events.begin(), head.events.end());
    }
    append_events(file, lines);
    prune_done_tasks(head);

    EventFileEraser eraser(file);
    CHECK(eraser.erase_some(head.store));
    append_events(file, {head.events.back(), "{\"cut short"});
    fs::rename(file, file.string() + ".1");
    while (eraser.erase_some(head.store)) {
    }
    lines.push_back(head.events.back());
    const auto parsed = [](const Strings& texts) {
        std::vector<Json> records;
        for (const std::string& text : texts) {
            records.push_back(parse_json(text));
        }
        return records;
    };
    const std::string erased = read_file(file.string() + ".1", 1 << 20).value();
    CHECK((parsed(split(trim(erased), '\n')) == with_first_task_erased(parsed(lines))));
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("an event is a need only if it waits for a person") {
    DeskHead head(config_of(""));
    const TaskId asking = head.submit();
    head.report(asking, event::Asked{"r", "Bash", "echo; answer with care"});
    head.report(asking, event::Ended{Ending::question, "Which?"});
    head.end(head.submit());
    const TaskId partial = head.submit();
    head.report(partial, event::Summarised{"partial: half\nand more"});
    head.end(partial);
    head.report(head.submit(), event::Ended{Ending::failed, "no luck"});
    head.transaction([&] {
        head.ledger.record_job(EventType::job_failed, "nightly", api::ErrorDetail{"exit 1"});
        Lease lease;
        lease.pool = "vms";
        head.ledger.record_lease(EventType::pool_failed, lease, "no image");
        on_link_down(head.ledger, "local", Channel::lost, "cut");
    });

    const auto needs = [&](bool all) {
        Strings lines;
        for (const Json& record : stored_events(head.store)) {
            if (const auto need = need_in(record.get<api::EventRow>(), all)) {
                lines.push_back(join({need->kind, need->subject, need->text, need->next}, " | "));
            }
        }
        return lines;
    };
    Strings expected{"approval | t-1 | asks to use Bash(echo; answer with care) | pastor approvals",
                     "question | t-1 | Which? | pastor task send t-1",
                     "partial | t-3 | partial: half | pastor task describe t-3",
                     "failed | t-4 | no luck | pastor task describe t-4",
                     "job | nightly | exit 1 | pastor job describe nightly",
                     "pool | vms | no image | pastor pool list",
                     "machine | local | cut | pastor doctor --machine local"};
    CHECK(needs(false) == expected);
    expected.insert(expected.begin() + 2, "done | t-2 |  | pastor task describe t-2");
    CHECK(needs(true) == expected);
}

}  // namespace pastor::test
