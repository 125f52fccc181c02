#include "core/api/connector.hpp"
#include "head/api/operation.hpp"
#include "head/config/connector_env.hpp"
#include "head/connectors/forge_tokens.hpp"
#include "head/connectors/step_process.hpp"

namespace pastor::api {
namespace {

constexpr std::int64_t kMostTriedItems = 1000;

ConnectorRow connector_row(const Connector& connector) {
    ConnectorRow row;
    row.id = connector.id;
    row.version = connector.version;
    row.description = connector.description;
    row.secrets = connector.secrets;
    row.source = "built-in";
    if (!connector.built_in()) {
        row.source = fs::is_symlink(connector.folder) ? "linked" : "installed";
        row.folder = fs::weakly_canonical(connector.folder).string();
    }
    if (connector.source) {
        row.mode = connector.streams ? "stream" : "poll";
    }
    if (connector.source && !connector.built_in()) {
        row.commands["connector"].push_back(connector.source->command);
    }
    if (connector.finish) {
        row.commands["finish"].push_back(connector.finish->command);
    }
    for (const Hook& hook : connector.hooks) {
        row.commands["events"].push_back(hook.step.command);
        row.events.insert(row.events.end(), hook.on.begin(), hook.on.end());
    }
    for (const auto& [key, declared] : connector.config) {
        row.config[key] = {declared.required, declared.description};
    }
    return row;
}

/// One run of a connector that stores nothing. It lives as long as its caller waits.
struct TrialRun {
    TrialRun(const Places& places, const Connector& connector) : spool(places, connector) {}

    ConnectorTrial report() {
        const StepOutput& output = step.value().output();
        ConnectorTrial trial{
            .cursor = spool.cursor(), .warning = output.warning(), .log = output.log().unwritten()};
        while (const auto update = spool.next()) {
            if (const auto* item = std::get_if<Item>(&*update);
                item != nullptr && ++trial.count <= kMostTriedItems) {
                trial.items.push_back(parse_json(item->fields));
            }
        }
        return trial;
    }

    ItemSpool spool;
    std::optional<StepProcess> step;
    bool ended = false;
    std::optional<StepFailure> failure;
};

Job job_to_try(Call& call, const Connector& connector, const std::optional<std::string>& name) {
    if (name) {
        const JobCatalog::Entry& entry = call.jobs.catalog().entry(*name);
        if (!entry.job) {
            throw Error("config_error", "{}", to_string(*first_error(entry.problems)));
        }
        if (entry.job->connector != connector.id) {
            throw Error("usage_error", "job {} uses {}, not {}", *name, entry.job->connector,
                        connector.id);
        }
        return *entry.job;
    }
    for (const auto& [key, declared] : connector.config) {
        if (declared.required) {
            throw Error("usage_error", "{} needs `{}`; name a job that has it, with --job",
                        connector.id, key);
        }
    }
    Job job;
    job.name = "@" + connector.id;
    job.connector = connector.id;
    job.connector_config = "{}";
    return job;
}

std::vector<ConnectorRow> connector_list(Call& call, const ConnectorList& /*request*/) {
    call.config.require_usable(call.warnings);
    const JobCatalog& catalog = call.jobs.catalog();
    std::vector<ConnectorRow> rows;
    for (const auto& [id, connector] : catalog.connectors()) {
        rows.push_back(connector_row(connector));
    }
    for (const auto& [id, problems] : catalog.connector_problems()) {
        if (const Problem* error = first_error(problems)) {
            rows.push_back({{}, id, "invalid", to_string(*error)});
        }
    }
    return rows;
}

ConnectorDescription connector_describe(Call& call, const ConnectorDescribe& request) {
    call.config.require_usable(call.warnings);
    const Places& places = call.jobs.places();
    const Connector& connector = call.jobs.catalog().connector(request.name);
    return {connector_row(connector), places.env_file(connector.id),
            keys_of(secrets_of(
                connector, env_file_of(places, call.jobs.services().saved_files, connector.id)))};
}

ConnectorRow connector_inspect(Call& call, const ConnectorInspect& request) {
    const fs::path folder = request.folder;
    const auto text = read_file(folder / kManifestFile, kMaxConfigBytes);
    if (!text) {
        throw Error("connector_not_found", "there is no {} in that folder", kManifestFile);
    }
    Problems problems;
    const Connector connector = read_manifest(folder, *text, problems);
    throw_first_error(problems);
    for (const Problem& warning : problems) {
        call.warnings.push_back(to_string(warning));
    }
    const auto known = call.jobs.catalog().connectors().find(connector.id);
    if (known != call.jobs.catalog().connectors().end() && known->second.built_in()) {
        throw Error("config_error", "{} is built in, and needs no installing", connector.id);
    }
    return connector_row(connector);
}

LongAnswer<ConnectorTry> connector_try(Call& call, const ConnectorTry& request) {
    call.config.require_usable(call.warnings);
    JobServices& services = call.jobs.services();
    const Connector& connector = services.catalog.connector(request.name);
    if (!connector.source) {
        throw Error("usage_error", "{} finds no items; it only hears of events", connector.id);
    }
    const Job job = job_to_try(call, connector, request.job);
    JobState fresh;
    fresh.since = call.ledger.now() - request.since.value_or(job.backfill);

    const auto trial = std::make_shared<TrialRun>(services.places, connector);
    const auto on_line = [trial = trial.get()](Json line) { trial->spool.add(std::move(line)); };
    const auto on_end = [&jobs = call.jobs, trial = trial.get()](const StepResult& result) {
        trial->ended = true;
        trial->failure = result.failure;
        jobs.tell_clients();
    };
    const StepRequest step{
        .connector = connector,
        .step = *connector.source,
        .input = source_request(call.ledger, job, connector, fresh, format_time(call.ledger.now())),
        .job = job.name,
        .lane = "",
        .variables = forge_token_for(services, job).variables(),
        .dry_run = true,
        .endless = connector.streams};
    trial->step.emplace(call.jobs.loop(), services.places, services.saved_files, step,
                        StepHandlers{on_line, on_end});
    // A stream never ends, so it is listened to for a while.
    call.timeout = connector.streams ? std::optional(Seconds(5)) : std::nullopt;
    return [trial, id = connector.id](bool expired) -> Next<ConnectorTry> {
        if (trial->failure) {
            throw Error("connector_failed", "{}: {}", id, trial->failure->why);
        }
        if (!trial->ended && !expired) {
            return std::nullopt;
        }
        return trial->report();
    };
}

}  // namespace

Operations connector_operations() {
    return {
        operation(connector_list, Effect::reads),
        operation(connector_describe, Effect::reads),
        operation(connector_inspect, Effect::rehearses),
        operation(connector_try, Effect::rehearses),
    };
}

}  // namespace pastor::api
