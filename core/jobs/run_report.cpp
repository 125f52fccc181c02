#include "core/jobs/run_report.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(RunReport::Preview, key, title, prompt)
PASTOR_JSON_FIELDS(RunReport, job, outcome, items, created, skipped_seen, deferred, held, left,
                   error, warning, held_items, tasks, fan_outs, prompts, continued)

void RunReport::count(ItemState state) {
    ++items;
    skipped_seen += state == ItemState::taken ? 1 : 0;
    left += state == ItemState::left ? 1 : 0;
}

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
    for (const auto& [number, what] : {std::pair{deferred, "deferred"},
                                       {held, "held"},
                                       {left, "older left"},
                                       {std::ssize(continued), "continued"}}) {
        text += number > 0 ? fmt::format(", {} {}", number, what) : "";
    }
    return warning ? text + ", " + *warning : text;
}

}  // namespace pastor
