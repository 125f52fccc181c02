#include "head/state/items.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/config/values.hpp"
#include "core/forge/work.hpp"
#include "core/jobs/item_origin.hpp"
#include "core/jobs/prompts.hpp"
#include "core/tasks/input.hpp"
#include "core/tasks/untrusted.hpp"

namespace pastor {
namespace {

/// A template that comes out empty leaves the setting to the next layer.
std::optional<std::string> setting_from(const std::optional<Template>& source, const Json& values) {
    std::string text = source ? std::string(trim(source->expand(values))) : "";
    return text.empty() ? std::nullopt : std::optional(std::move(text));
}

Request request_for(const Job& job, const Json& values) {
    Request request = job.request;
    request.repo = job.repo ? std::optional(job.repo->expand_path(values)) : std::nullopt;
    request.branch = job.branch ? std::optional(job.branch->expand_path(values)) : std::nullopt;
    request.ref = job.ref ? std::optional(job.ref->expand_path(values)) : std::nullopt;
    request.layer.model = setting_from(job.model, values);
    if (const auto priority = setting_from(job.priority, values)) {
        request.layer.priority = Json(*priority).get<Priority>();
    }
    return request;
}

/// An item's values stay text in a pull request, as an agent's do.
void expand_pull(const PullTemplates& templates, const Json& values, PullOptions& pull) {
    const auto as_text = [](const std::string& variable, const std::string& value) {
        if (variable == "item.url" && is_web_address(value) &&
            value.find_first_of(" \n\t<>()") == std::string::npos) {
            return without_controls(value);
        }
        return replace_all(defused(without_controls(value)), "\n", "\n\u200b");
    };
    if (templates.title) {
        if (const std::string title = templates.title->expand(values, as_text);
            !trim(title).empty()) {
            pull.title = clip(first_line(title), 200);
        }
    }
    if (templates.body) {
        pull.body = clip(templates.body->expand(values, as_text), 50'000);
    }
    if (templates.base) {
        pull.base = templates.base->expand_path(values);
    }
    for (const auto& [sources, names] : {std::pair{&templates.labels, &pull.labels},
                                         std::pair{&templates.reviewers, &pull.reviewers}}) {
        for (const Template& source : *sources) {
            if (auto name = setting_from(source, values)) {
                names->push_back(std::move(*name));
            }
        }
    }
}

/// What a task gets of an issue's comments.
struct GivenComments {
    std::string text;
    bool has_strangers = false;
    /// The author of one that no writer has vouched for.
    std::optional<std::string> unvouched = {};
};

GivenComments give_comments(const std::vector<ItemComment>& comments, bool takes_strangers) {
    GivenComments given;
    int withheld = 0;
    for (const ItemComment& comment : comments) {
        if (comment.by_stranger && !takes_strangers) {
            ++withheld;
            continue;
        }
        given.text += fmt::format("{}{} wrote:\n{}\n\n", comment.author,
                                  comment.by_stranger ? ", a stranger," : "", trim(comment.text));
        given.has_strangers = given.has_strangers || comment.by_stranger;
        if (comment.by_stranger && !comment.vouched) {
            given.unvouched = comment.author;
        }
    }
    if (withheld > 0) {
        given.text += fmt::format("(Strangers' comments that are left out: {}.)", withheld);
    }
    given.text = trim(given.text);
    return given;
}

std::string prompt_for(const Job& job, const Connector& connector, const Setup& setup,
                       const Json& values) {
    if (adapter_for(setup.kind).converses()) {
        return connector.from_outside ? agent_prompt(job.prompt, values)
                                      : job.prompt.expand(values);
    }
    const std::string program =
        fs::path((setup.command.empty() ? "sh" : setup.command[0])).filename();
    if (!job.prompt.is_constant() &&
        !contains(std::array{"sh", "bash", "dash", "ksh", "zsh"}, program)) {
        throw Error(
            "config_error",
            "values can be kept as data only for a POSIX shell, not {}; use agent = \"shell\"",
            program);
    }
    return shell_script(job.prompt, values);
}

}  // namespace

actions::Submission submission_for(const Board& board, const Job& job, const Connector& connector,
                                   const Item& item, TaskId id) {
    const auto& stranger = item.facts.stranger;
    if (stranger && job.authors == Authors::writers) {
        throw Error("stranger", "{}; this job takes only writers' items", *stranger);
    }
    Json values{{"item", parse_json(item.fields)},
                {"job", {{"name", job.name}}},
                {"task", {{"id", task_name(id)}}}};
    actions::Submission submission{request_for(job, values), "(not yet known)",
                                   setting_from(job.task_description, values)};
    submission.request.needs_containment =
        stranger && !item.facts.vouched && job.authors != Authors::anyone;
    Shared<Setup> setup;
    try {
        setup = actions::draft(board, submission).setup;
    } catch (const Error& refusal) {
        if (refusal.code() != "not_contained") {
            throw;
        }
        throw Error("stranger",
                    "{}; it needs a read-only profile, a sandbox, a writer's label, or authors = "
                    "\"anyone\"",
                    *stranger);
    }
    ItemOrigin origin{job.connector, job.connector_config, job.comment,
                      item.facts.vouched ? std::nullopt : stranger};
    if (item.facts.comments) {
        const GivenComments given = give_comments(
            *item.facts.comments, setup->contained() && job.authors != Authors::writers);
        values["item"]["comments"] = given.text;
        submission.request.needs_containment |= given.has_strangers;
        if (given.unvouched && !origin.stranger) {
            origin.stranger =
                fmt::format("{}, who has commented, is not known to have write access",
                            clip(*given.unvouched, 60));
        }
    }
    if (auto& deliver = submission.request.deliver) {
        expand_pull(job.pull, values, deliver->pull);
    }
    submission.request.kind = setup->kind;
    submission.prompt = prompt_for(job, connector, *setup, values);
    submission.job = job.name;
    submission.title = without_controls(text_at(values["item"], "title"));
    if (submission.title.empty()) {
        submission.title = job.prompt.expand(values);
    }
    submission.source = {json_line(values["item"]), json_line(origin)};
    actions::draft(board, submission);  // The prompt has limits of its own.
    return submission;
}

actions::Submission sample_submission(const Board& board, const Job& job,
                                      const Connector& connector) {
    Job plain = job;
    for (auto* setting : {&plain.model, &plain.priority}) {
        if (*setting && !(*setting)->is_constant()) {
            setting->reset();
        }
    }
    Json fields = Json::object();
    for (const auto& source :
         {job.repo, job.branch, job.ref, job.pull.base, std::optional(job.prompt)}) {
        for (const auto& part : source ? source->parts() : std::vector<Template::Part>{}) {
            if (is_item_variable(part.variable)) {
                Json* field = &fields;
                for (const auto& key : split(part.variable.substr(part.variable.find('.')), '.')) {
                    field = &(field->is_object() ? * field : * field = Json::object())[key];
                }
                *field = field->is_null() ? Json("1") : *field;
            }
        }
    }
    return submission_for(board, plain, connector, {"1", json_line(fields), {}}, 1);
}

bool needs_vetting(const Board& board, const Job& job, const Connector& connector) {
    return job.authors == Authors::writers ||
           (job.request.deliver && !contains(job.deliver_unread, name_of(Unread::strangers))) ||
           (job.authors == Authors::vetted &&
            !actions::draft(board, sample_submission(board, job, connector)).setup->contained());
}

FanOut take_item(Ledger& ledger, const Job& job, const Connector& connector, const Item& item) {
    const auto for_task = [&](TaskId id) {
        return submission_for(ledger.board(), job, connector, item, id);
    };
    const TaskId next = ledger.store().last_task_id() + 1;
    const FanOut made = job.each_machine ? actions::submit_to_each(ledger, for_task)
                                         : FanOut{next, actions::submit(ledger, for_task(next))};
    ledger.job_store().set_item_state(job.name, item.key, ItemState::taken);
    return made;
}

bool hears_mentions(const Board& board, const Job& job, const Connector& connector) {
    return job.forge && !job.mention.empty() && !job.each_machine &&
           actions::draft(board, sample_submission(board, job, connector)).setup->takes_feedback;
}

bool is_for_job(const Job& job, bool is_pull) {
    if (job.connector == kPullsConnector || !is_pull) {
        return is_pull == (job.connector == kPullsConnector);
    }
    const auto& deliver = job.request.deliver;
    return deliver && deliver->as == Delivery::pr &&
           deliver->repo().key() == job.forge.value().key();
}

TaskId take_mentioned_item(Ledger& ledger, const Job& job, const Connector& connector,
                           const Item& item, const Mention& mention) {
    auto submission =
        submission_for(ledger.board(), job, connector, item, ledger.store().last_task_id() + 1);
    const bool is_an_item = mention.pull.has_value() == (job.connector == kPullsConnector);
    if (!is_an_item) {
        // The job's prompt is about an issue, and this is a pull request to work on.
        Request& request = submission.request;
        if (mention.pull.value().is_from_fork) {
            throw Error("stranger", "it is from a fork, where pastor does not push");
        }
        request.ref = mention.pull->ref;
        request.branch.reset();
        request.deliver.value().pull = {.follow = job.follow, .number = mention.number};
        const Json fields = parse_json(item.fields);
        submission.prompt =
            prompt_for_adoption(mention.number) +
            quote_untrusted("What it says of itself",
                            text_at(fields, "title") + "\n\n" + text_at(fields, "body"));
    }
    submission.prompt += "\n" + prompt_for_comments(mention.comments);
    const TaskId id = actions::submit(ledger, submission);
    if (is_an_item) {
        ledger.job_store().offer(job.name, item);
        ledger.job_store().set_item_state(job.name, item.key, ItemState::taken);
    }
    return id;
}

void rearm_item(JobStore& store, const std::string& job, const std::string& key) {
    if (!store.set_item_state(job, key, ItemState::waiting)) {
        throw Error(
            "item_not_found",
            "job {} has never met the key \"{}\"; a task's key is in `pastor task describe`", job,
            clip(key, 80));
    }
    // What is stored of it may be out of date, and its author may never have been checked.
    JobState state = store.state(job);
    state.relist = true;
    store.save(job, state);
}

void expire_copies(Ledger& ledger, const std::string& job) {
    std::vector<TaskId> expired;
    const Board& board = ledger.board();
    for (const auto& [key, lane] : board.index.lanes()) {
        if (lane.likeness.job != job || !lane.likeness.is_copy) {
            continue;
        }
        for (const TaskIndex::Waiter& waiter : lane.waiters) {
            if (!board.live.at(waiter.id).started_at) {
                expired.push_back(waiter.id);
            }
        }
    }
    std::sort(expired.begin(), expired.end());
    for (const TaskId id : expired) {
        ledger.apply(id, input::Finish{EndState::failed,
                                       "expired: it was still queued at the job's next run"});
    }
}

}  // namespace pastor
