#include "tests/simulation/story.hpp"

#include "core/base/json.hpp"
#include "head/events/log.hpp"

namespace pastor::simulation {
namespace {

constexpr int kMostRecords = 1000;

using Timeline = std::multimap<std::string, std::string>;

void add_page(Timeline& timeline, const ModelRepo::Page& page) {
    const auto add = [&](Time at, const std::string& what) {
        timeline.emplace(format_time(at), fmt::format("#{} {}", page.number, what));
    };
    for (const ModelRepo::Said& said : page.posts) {
        add(said.post.at,
            fmt::format("{} by {}, shown at {}: {}", said.is_review() ? "review" : "comment",
                        said.post.author, format_time(said.shows_at), Json(said.post.text).dump()));
    }
    for (const ModelRepo::Push& push : page.pushes) {
        add(push.at,
            fmt::format("push of {:.6} by {}, shown at {}", push.commit,
                        push.is_by_person ? "a person" : "pastor", format_time(push.shows_at)));
    }
    if (page.labelled_at) {
        add(*page.labelled_at, "labelled");
    }
    if (page.closed_at) {
        add(*page.closed_at, page.is_merged ? "merged" : "closed");
    }
}

}  // namespace

std::string story_of(const ModelRepo& repo, Ledger& ledger) {
    Timeline timeline;
    for (const ModelRepo::Page& page : repo.pages) {
        add_page(timeline, page);
    }
    for (const Json& event : read_events(ledger.store(), 0, {}, kMostRecords)) {
        if (const Json& task = member(event, "task"); !task.is_null()) {
            timeline.emplace(text_at(event, "at"),
                             fmt::format("{} t-{} {} {}", text_at(event, "type"),
                                         count_at(task, "id"), member(event, "detail").dump(),
                                         member(member(task, "workspace"), "kept_as").dump()));
        }
    }
    for (const OutboxEntry& entry : ledger.job_store().entries(true, kMostRecords)) {
        timeline.emplace(format_time(entry.created_at),
                         fmt::format("outbox: {}, {} in the end {}", name_of(entry.kind),
                                     name_of(entry.state), entry.error.value_or("")));
    }
    std::string story;
    for (const auto& [at, what] : timeline) {
        story += fmt::format("{} {}\n", at, what);
    }
    for (TaskId task = 0; task <= ledger.store().last_task_id(); ++task) {
        if (const auto record = ledger.find_task(task)) {
            story += json_line(record->workspace);
        }
        for (const Thread& thread : ledger.threads().of_task(task)) {
            story += json_line(thread);
        }
    }
    return story;
}

}  // namespace pastor::simulation
