#include "head/api/call.hpp"
#include "head/config/connector_env.hpp"
#include "head/connectors/forge_tokens.hpp"
#include "head/connectors/step_process.hpp"

namespace pastor::api {
namespace {

constexpr std::size_t kMostTriedItems = 1000;

Json connector_view(const Connector& connector) {
    Json commands = Json::object();
    if (connector.source && !connector.built_in()) {
        commands["connector"].push_back(connector.source->command);
    }
    if (connector.finish) {
        commands["finish"].push_back(connector.finish->command);
    }
    Strings events;
    for (const Hook& hook : connector.hooks) {
        commands["events"].push_back(hook.step.command);
        events.insert(events.end(), hook.on.begin(), hook.on.end());
    }
    Json config = Json::object();
    for (const auto& [key, declared] : connector.config) {
        config[key] = {{"required", declared.required}, {"description", declared.description}};
    }
    const char* mode = connector.streams ? "stream" : "poll";
    return {{"id", connector.id},
            {"version", connector.version},
            {"description", connector.description},
            {"source", connector.built_in()
                           ? "built-in"
                           : (fs::is_symlink(connector.folder) ? "linked" : "installed")},
            {"folder",
             connector.built_in() ? Json() : Json(fs::weakly_canonical(connector.folder).string())},
            {"mode", connector.source ? Json(mode) : Json()},
            {"events", events},
            {"commands", commands},
            {"config", config},
            {"secrets", connector.secrets},
            {"error", nullptr}};
}

/// One run of a connector that stores nothing. It lives as long as its caller waits.
struct Tryout {
    Tryout(const Places& places, const Connector& connector) : spool(places, connector) {}

    Json report() {
        Json items = Json::array();
        std::size_t count = 0;
        while (const auto update = spool.next()) {
            if (const auto* item = std::get_if<Item>(&*update);
                item != nullptr && ++count <= kMostTriedItems) {
                items.push_back(parse_json(item->fields));
            }
        }
        return {{"items", items},
                {"count", count},
                {"cursor", spool.cursor()},
                {"warning", step.value().output().warning()},
                {"log", step.value().output().log().unwritten()}};
    }

    ItemSpool spool;
    std::optional<StepProcess> step;
    bool ended = false;
    std::optional<StepFailure> failure;
};

Job job_to_try(Call& call, const Connector& connector) {
    if (const auto name = call.optional<std::string>("job")) {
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

}  // namespace

Json connector_list(Call& call) {
    call.config.require_usable(call.warnings);
    const JobCatalog& catalog = call.jobs.catalog();
    Json rows = Json::array();
    for (const auto& [id, connector] : catalog.connectors()) {
        rows.push_back(connector_view(connector));
    }
    for (const auto& [id, problems] : catalog.connector_problems()) {
        if (const Problem* error = first_error(problems)) {
            rows.push_back({{"id", id}, {"source", "invalid"}, {"error", to_string(*error)}});
        }
    }
    return rows;
}

Json connector_describe(Call& call) {
    call.config.require_usable(call.warnings);
    const Places& places = call.jobs.places();
    const Connector& connector = call.jobs.catalog().connector(call.required<std::string>("name"));
    Json view = connector_view(connector);
    view.update({{"env_file", places.env_file(connector.id).string()},
                 {"secrets_set", keys_of(secrets_of(connector, env_file_of(places, connector.id)))}});
    return view;
}

Json connector_inspect(Call& call) {
    const fs::path folder = call.required<std::string>("folder");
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
    return connector_view(connector);
}

Json connector_try(Call& call) {
    call.config.require_usable(call.warnings);
    JobServices& services = call.jobs.services();
    const Connector& connector = services.catalog.connector(call.required<std::string>("name"));
    if (!connector.source) {
        throw Error("usage_error", "{} finds no items; it only hears of events", connector.id);
    }
    const Job job = job_to_try(call, connector);
    JobState fresh;
    fresh.since = call.ledger.now() - call.optional<Seconds>("since").value_or(job.backfill);

    const auto trial = std::make_shared<Tryout>(services.places, connector);
    const auto on_line = [trial = trial.get()](Json line) { trial->spool.add(std::move(line)); };
    const auto on_end = [&jobs = call.jobs, trial = trial.get()](const StepResult& result) {
        trial->ended = true;
        trial->failure = result.failure;
        jobs.tell_clients();
    };
    const StepRequest request{
        .connector = connector,
        .step = *connector.source,
        .input = source_request(call.ledger, job, connector, fresh, format_time(call.ledger.now())),
        .job = job.name,
        .lane = "",
        .variables = forge_token_for(services, job).variables(),
        .dry_run = true,
        .endless = connector.streams};
    trial->step.emplace(call.jobs.loop(), services.places, request, StepHandlers{on_line, on_end});
    // A stream never ends, so it is listened to for a while.
    call.patience = connector.streams ? std::optional(Seconds(5)) : std::nullopt;
    call.feed = [trial, id = connector.id](bool expired) -> std::optional<Json> {
        if (trial->failure) {
            throw Error("connector_failed", "{}: {}", id, trial->failure->why);
        }
        if (!trial->ended && !expired) {
            return std::nullopt;
        }
        return Json{{"ok", trial->report()}};
    };
    return {};
}

}  // namespace pastor::api
