#include "head/jobs/replies.hpp"

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/base/redact.hpp"
#include "core/config/values.hpp"
#include "head/jobs/step_run.hpp"
#include "head/state/stored_plan.hpp"
#include "head/views/tasks.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxCommentChars = 4000;
constexpr std::size_t kLastOutputLines = 40;
constexpr std::size_t kLastOutputChars = 64'000;

OutboxEntry parcel_for(const Ledger& ledger, OutboxKind kind, const std::string& connector,
                       const Json& input) {
    OutboxEntry parcel;
    parcel.kind = kind;
    parcel.connector = connector;
    parcel.input = json_line(input);
    parcel.created_at = parcel.due_at = ledger.now();
    return parcel;
}

/// What a connector may know of a task that is not its own.
Json without_text(Json record) {
    Json& task = record["task"];
    task.update({{"item", nullptr}, {"prompt", ""}, {"title", ""}});
    task.erase("approval");
    task.erase("workspace");
    if (task["description_from"] == "prompt" || task["description_from"] == "item") {
        task["description"] = "";
    }
    for (Json* holder : {&record, &task}) {
        if (holder->contains("summary")) {
            (*holder)["summary"]["text"] = "";
        }
    }
    return record;
}

/// Every secret that the head knows of and that the task could have come across.
StringMap known_secrets(const JobServices& shop, const Task& task) {
    StringMap secrets = configured_env(shop.ledger.config(), task);
    std::erase_if(secrets,
                  [](const auto& entry) { return !looks_secret(entry.first, entry.second); });
    for (const auto& [name, value] : task.setup->env) {
        if (looks_secret(name, value)) {
            secrets[name] += "\n" + value;
        }
    }
    for (const auto& [id, connector] : shop.book.connectors()) {
        try {
            for (const auto& [name, value] : secrets_of(shop.places, connector)) {
                secrets[name] += "\n" + value;
            }
        } catch (const Error&) {
            // A broken .env stops its own connector, which is where it is reported.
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

std::string comment_on(const Json& results) {
    std::string table = "pastor ran this on each machine:\n\n| Machine | Result |\n|---|---|\n";
    for (const Json& row : results) {
        table += fmt::format("| {} | {} |\n", text_at(row, "machine"), text_at(row, "result"));
    }
    return table;
}

class Replies {
public:
    Replies(JobServices& shop, const Task& task, const Source& source)
        : shop_(shop),
          task_(task),
          reply_to_(parse_json(source.reply_to)),
          item_(parse_json(source.item)) {}

    const Connector* connector() const {
        const auto found = shop_.book.connectors().find(text_at(reply_to_, "connector"));
        return found != shop_.book.connectors().end() ? &found->second : nullptr;
    }

    void finish() {
        Store& store = shop_.ledger.store();
        add(OutboxKind::finish,
            {{"task", task_view(shop_.ledger, task_, Prompt::whole)},
             {"state", task_.state()},
             {"job", task_.job},
             {"branch", task_.request.branch},
             {"last_output",
              last_chars(store.last_output(task_.id, kLastOutputLines).text, kLastOutputChars)},
             {"summary", task_.summary ? summary_view(*task_.summary) : Json()}});
    }

    void comment(const std::string& body) {
        // Today's setting if the job is still there, so that turning comments off works at once.
        const auto job = shop_.book.job(task_.job);
        const auto setting = job ? job->comment : reply_to_.at("comment").get<Commenting>();
        if (setting == Commenting::off) {
            return;
        }
        const OutboxEntry parcel =
            add(OutboxKind::comment,
                {{"config", reply_to_["config"]},
                 {"item", address()},
                 {"body", body},
                 {"marker", fmt::format("<!-- pastor {} -->", random_hex(24))}},
                setting == Commenting::review ? OutboxState::review : OutboxState::pending);
        if (setting == Commenting::review) {
            shop_.ledger.record(EventType::outbox_review, task_, {{"parcel", parcel.id}});
        }
    }

    void hand_back() {
        add(OutboxKind::hand_back,
            {{"config", reply_to_["config"]}, {"item", address()}, {"state", task_.state()}});
    }

private:
    Json address() const {
        Json item = item_;
        item.erase("body");
        return item;
    }

    OutboxEntry add(OutboxKind kind, const Json& input, OutboxState state = OutboxState::pending) {
        OutboxEntry parcel = parcel_for(shop_.ledger, kind, text_at(reply_to_, "connector"), input);
        parcel.state = state;
        parcel.job = task_.job;
        parcel.task = task_.id;
        shop_.ledger.job_store().add(parcel);
        return parcel;
    }

    JobServices& shop_;
    const Task& task_;
    Json reply_to_;
    Json item_;
};

bool copies_remain(const Ledger& ledger, const FanOut& fan_out) {
    const Tasks& live = ledger.board().live;
    return std::any_of(live.lower_bound(fan_out.first), live.upper_bound(fan_out.last),
                       [](const auto& entry) { return !entry.second.finished(); });
}

}  // namespace

std::string quoted_for_comment(std::string_view text, const StringMap& secrets) {
    std::string safe = clip(printable(Redactor(secrets)(without_controls(text))), kMaxCommentChars);
    // A code block is inert on GitHub; the zero-width space is for whatever else reads comments.
    safe = replace_all(replace_all(replace_all(safe, "@", "@\u200b"), "<!--", "<!\u200b--"), "``",
                       "`\u200b`\u200b");
    return "```text\n" + safe + "\n```\n";
}

bool queue_hooks(JobServices& shop, const Json& record) {
    bool queued = false;
    const Json& task = record["task"];
    for (const auto& [id, connector] : shop.book.connectors()) {
        for (const Hook& hook : connector.hooks) {
            const auto job = shop.book.job(text_at(record, "job"));
            const bool own = job && job->connector == id;
            if (!contains(hook.on, text_at(record, "type")) ||
                (hook.only_own && !own && !record["job"].is_null())) {
                continue;
            }
            OutboxEntry parcel = parcel_for(shop.ledger, OutboxKind::hook, id,
                                            own || task.is_null() ? record : without_text(record));
            parcel.hook = hook.step.command;
            parcel.job = own ? std::optional(job->name) : std::nullopt;
            parcel.task = member(task, "id").get<std::optional<TaskId>>();
            shop.ledger.job_store().add(parcel);
            queued = true;
        }
    }
    return queued;
}

void queue_replies(JobServices& shop, const Task& task) {
    Ledger& ledger = shop.ledger;
    if (task.state() == State::done && task.last_round > task.round.number) {
        return;  // A follow-up is about to start.
    }
    const bool is_last = !task.fan_out || !copies_remain(ledger, *task.fan_out);
    const Json results =
        task.fan_out && is_last ? Json(fan_out_view(ledger, *task.fan_out)) : Json();
    if (!results.is_null()) {
        Json verdicts = results;
        for (Json& row : verdicts) {
            row.erase("note");
        }
        ledger.record_job(EventType::each_finished, task.job, {{"results", verdicts}});
    }
    const auto source = ledger.store().source(task.id);
    if (!source) {
        return;
    }
    Replies replies(shop, task, *source);
    const Connector* connector = replies.connector();
    // One that does not load just now may have a finish step; the courier finds out.
    if ((connector == nullptr || connector->finish) && task.state() != State::closed) {
        replies.finish();
    }
    if (connector != nullptr && connector->comment && is_last && task.state() != State::closed) {
        replies.comment(task.fan_out ? comment_on(results)
                                     : comment_on(task, known_secrets(shop, task)));
    }
    if (connector != nullptr && connector->hand_back && is_last) {
        replies.hand_back();
    }
}

}  // namespace pastor
