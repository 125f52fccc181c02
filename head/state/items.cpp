#include "head/state/items.hpp"

#include "agents/adapter.hpp"
#include "core/base/json.hpp"
#include "core/jobs/item_origin.hpp"
#include "core/jobs/prompts.hpp"
#include "core/tasks/input.hpp"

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
    const Json values{{"item", parse_json(item.fields)},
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
    submission.request.kind = setup->kind;
    submission.prompt = prompt_for(job, connector, *setup, values);
    submission.job = job.name;
    submission.title = without_controls(text_at(values["item"], "title"));
    if (submission.title.empty()) {
        submission.title = job.prompt.expand(values);
    }
    const ItemOrigin origin{job.connector, job.connector_config, job.comment,
                            item.facts.vouched ? std::nullopt : stranger};
    submission.source = {item.fields, json_line(origin)};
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
    for (const auto& source : {job.repo, job.branch, job.ref, std::optional(job.prompt)}) {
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
    for (const auto& [id, task] : ledger.board().live) {
        if (task.job == job && task.fan_out && task.awaits_machine() && !task.started_at) {
            expired.push_back(id);
        }
    }
    for (const TaskId id : expired) {
        ledger.apply(id, input::Finish{EndState::failed,
                                       "expired: it was still queued at the job's next run"});
    }
}

}  // namespace pastor
