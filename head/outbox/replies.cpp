#include "head/outbox/replies.hpp"

#include "core/api/events.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "core/jobs/comment_text.hpp"
#include "core/jobs/item_origin.hpp"
#include "head/outbox/hooks.hpp"
#include "head/outbox/notices.hpp"
#include "head/state/outbox.hpp"
#include "head/state/stored_plan.hpp"
#include "head/state/threads.hpp"
#include "head/views/tasks.hpp"

namespace pastor {
namespace {

constexpr std::size_t kLastOutputLines = 40;
constexpr std::size_t kLastOutputChars = 64'000;

StringMap known_secrets(const Config& config, const JobCatalog& catalog, const Task& task) {
    StringMap secrets = catalog.secrets();
    for (const StringMap& env : {configured_env(config, task), task.setup->env}) {
        for (const auto& [name, value] : env) {
            if (looks_secret(name, value)) {
                secrets[name] += "\n" + value;
            }
        }
    }
    return secrets;
}

/// Never the pane: only what was handed in as a summary is meant for others.
std::string comment_on(const Task& task, const StringMap& secrets) {
    const bool fell_short = task.state() == State::done && !task.has_passed();
    const std::string lead =
        fmt::format("pastor task {} (isolation: {}) ended as **{}**", task_name(task.id),
                    name_of(task.setup->containment.level),
                    fell_short ? name_of(task.summary.value().outcome) : name_of(task.state()));
    if (!task.has_summary_for_round() || !task.summary->is_handed_in()) {
        return lead + ", with no summary.\n";
    }
    return lead + ", with this summary:\n\n" + quoted_for_comment(task.summary->text, secrets);
}

std::string comment_on(const std::vector<api::ResultRow>& results) {
    std::string table = "pastor ran this on each machine:\n\n| Machine | Result |\n|---|---|\n";
    for (const api::ResultRow& row : results) {
        table += fmt::format("| {} | {} |\n", row.machine.value_or(""), row.result.text);
    }
    return table;
}

/// Queues what goes back to where a task's item came from.
class Replies {
public:
    Replies(Ledger& ledger, const Task& task, const ItemOrigin& origin, const std::string& item)
        : ledger_(ledger), task_(task), origin_(origin), item_(parse_json(item)) {
        item_.erase("body");
    }

    void finish() {
        const std::string output = ledger_.store().last_output(task_.id, kLastOutputLines).text;
        add(OutboxKind::finish,
            {{"task", task_view(ledger_, task_, Prompt::whole)},
             {"state", task_.state()},
             {"job", task_.job},
             {"branch", task_.request->branch},
             {"last_output", last_chars(output, kLastOutputChars)},
             {"summary", task_.summary ? Json(summary_view(*task_.summary)) : Json()}});
    }

    void comment(const std::string& body, bool needs_review) {
        const std::int64_t id = add(OutboxKind::comment,
                                    {{"config", parse_json(origin_.config)},
                                     {"item", item_},
                                     {"body", body},
                                     {"marker", new_comment_marker()}},
                                    needs_review ? OutboxState::review : OutboxState::pending);
        if (needs_review) {
            ledger_.record(EventType::outbox_review, task_, api::ReviewDetail{id});
        }
    }

    void hand_back() {
        add(OutboxKind::hand_back,
            {{"config", parse_json(origin_.config)}, {"item", item_}, {"state", task_.state()}});
    }

private:
    std::int64_t add(OutboxKind kind, const Json& input, OutboxState state = OutboxState::pending) {
        OutboxEntry entry;
        entry.kind = kind;
        entry.state = state;
        entry.connector = origin_.connector;
        entry.job = task_.job;
        entry.task = task_.id;
        entry.input = json_line(input);
        entry.url = api_url_in(origin_.config);
        return outbox::add(ledger_, std::move(entry));
    }

    Ledger& ledger_;
    const Task& task_;
    const ItemOrigin& origin_;
    /// Without its body.
    Json item_;
};

bool copies_remain(const Ledger& ledger, const FanOut& fan_out) {
    const LiveTasks& live = ledger.board().live;
    const auto ids = live.ids_between(fan_out.first, fan_out.last);
    return std::any_of(ids.begin(), ids.end(), [&](TaskId id) { return !live.at(id).finished(); });
}

/// Any hook may read this event, so it has no text that an agent wrote.
void record_each_finished(Ledger& ledger, const std::string& job,
                          const std::vector<api::ResultRow>& results) {
    Json rows = Json::array();
    for (const api::ResultRow& row : results) {
        rows.push_back({{"id", row.id},
                        {"machine", row.machine},
                        {"state", row.state},
                        {"result", row.result}});
    }
    ledger.record_job(EventType::each_finished, job, {{"results", rows}});
}

void queue_replies(Ledger& ledger, const JobCatalog& catalog, const Task& task) {
    if (task.state() == State::done && task.has_follow_up()) {
        return;  // A follow-up is about to start.
    }
    const bool is_last = !task.fan_out || !copies_remain(ledger, *task.fan_out);
    std::vector<api::ResultRow> results;
    if (task.fan_out && is_last) {
        results = fan_out_view(ledger, *task.fan_out);
        record_each_finished(ledger, task.job, results);
    }
    const auto source = ledger.store().source(task.id);
    if (!source) {
        return;
    }
    const auto origin = parse_json(source->reply_to).get<ItemOrigin>();
    Replies replies(ledger, task, origin, source->item);
    const auto found = catalog.connectors().find(origin.connector);
    const Connector* connector = found != catalog.connectors().end() ? &found->second : nullptr;
    const bool closed = task.state() == State::closed;
    // One that does not load just now may have a finish step; the sender finds out.
    if ((connector == nullptr || connector->finish) && !closed) {
        replies.finish();
    }
    if (connector == nullptr || !is_last) {
        return;
    }
    // Today's setting if the job is still there, so that turning comments off works at once.
    const auto job = catalog.job(task.job);
    if (const Commenting setting = job ? job->comment : origin.comment;
        connector->comment && setting != Commenting::off && !closed &&
        !threads::replies_on_pull(ledger, task.id)) {
        replies.comment(
            task.fan_out ? comment_on(results) : comment_on(task, ledger.secrets_of(task)),
            setting == Commenting::review);
    }
    if (connector->hand_back) {
        replies.hand_back();
    }
}

}  // namespace

void fill_outbox_from(Ledger& ledger, const JobCatalog& catalog) {
    ledger.on_event = [&](const Json& record) {
        queue_hooks(ledger, catalog, record);
        queue_notices(ledger, record);
    };
    ledger.on_finished = [&](const Task& task) { queue_replies(ledger, catalog, task); };
    ledger.find_job = [&](const std::string& name) { return catalog.job(name); };
    ledger.secrets_of = [&](const Task& task) {
        return known_secrets(ledger.config(), catalog, task);
    };
}

}  // namespace pastor
