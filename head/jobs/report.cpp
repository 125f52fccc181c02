#include "head/jobs/report.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(HeldItem, key, title, reason)
PASTOR_JSON_FIELDS(RunReport::Preview, key, title, prompt)
PASTOR_JSON_FIELDS(RunReport, job, outcome, items, created, skipped_seen, deferred, held, left,
                   error, held_items, tasks, fan_outs, prompts)

void RunReport::hold(const Item& item, const std::string& reason) {
    constexpr std::int64_t kMostShown = 50;
    if (++held <= kMostShown) {
        held_items.push_back(
            {item.key, clip(text_at(parse_json(item.fields), "title"), 200), reason});
    }
}

std::string RunReport::result() const {
    if (error) {
        return "failed: " + *error;
    }
    std::string text = fmt::format("ok: {} items, {} tasks", items, created);
    for (const auto& [count, what] :
         {std::pair{deferred, "deferred"}, {held, "held"}, {left, "older left"}}) {
        text += count > 0 ? fmt::format(", {} {}", count, what) : "";
    }
    return text;
}

}  // namespace pastor
