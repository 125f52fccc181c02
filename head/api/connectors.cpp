#include "head/api/operation.hpp"
#include "head/jobs/forge_tokens.hpp"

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
    Tryout(const Places& places, const Connector& connector) : findings(places, connector) {}

    Json report() {
        Json items = Json::array();
        std::size_t count = 0;
        while (const auto finding = findings.next()) {
            if (const auto* item = std::get_if<Item>(&*finding);
                item != nullptr && ++count <= kMostTriedItems) {
                items.push_back(parse_json(item->fields));
            }
        }
        return {{"items", items},
                {"count", count},
                {"cursor", findings.cursor()},
                {"warning", step.value().complaint()},
                {"log", step.value().unwritten_log()}};
    }

    Findings findings;
    std::optional<StepRun> step;
    bool ended = false;
    std::optional<StepRun::Failure> failure;
};

Job job_to_try(Call& call, const Connector& connector) {
    if (const auto name = call.optional<std::string>("job")) {
        const JobBook::Page& page = call.jobs.book().page(*name);
        if (!page.job) {
            throw Error("config_error", "{}", to_string(*first_error(page.problems)));
        }
        if (page.job->connector != connector.id) {
            throw Error("usage_error", "job {} uses {}, not {}", *name, page.job->connector,
                        connector.id);
        }
        return *page.job;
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
    const JobBook& book = call.jobs.book();
    Json rows = Json::array();
    for (const auto& [id, connector] : book.connectors()) {
        rows.push_back(connector_view(connector));
    }
    for (const auto& [id, problems] : book.connector_problems()) {
        if (const Problem* error = first_error(problems)) {
            rows.push_back({{"id", id}, {"source", "invalid"}, {"error", to_string(*error)}});
        }
    }
    return rows;
}

Json connector_describe(Call& call) {
    call.config.require_usable(call.warnings);
    const Places& places = call.jobs.shop().places;
    const Connector& connector = call.jobs.book().connector(call.required<std::string>("name"));
    Json view = connector_view(connector);
    view.update({{"env_file", places.env_file(connector.id).string()},
                 {"secrets_set", keys_of(secrets_of(places, connector))}});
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
    const auto known = call.jobs.book().connectors().find(connector.id);
    if (known != call.jobs.book().connectors().end() && known->second.built_in()) {
        throw Error("config_error", "{} is built in, and needs no installing", connector.id);
    }
    return connector_view(connector);
}

Json connector_try(Call& call) {
    call.config.require_usable(call.warnings);
    JobServices& shop = call.jobs.shop();
    const Connector& connector = shop.book.connector(call.required<std::string>("name"));
    if (!connector.source) {
        throw Error("usage_error", "{} finds no items; it only hears of events", connector.id);
    }
    const Job job = job_to_try(call, connector);
    JobState fresh;
    fresh.since = call.ledger.now() - call.optional<Seconds>("since").value_or(job.backfill);

    const ForgeToken token =
        forge_token_for(shop, connector, {{"config", parse_json(job.connector_config)}});
    const auto trial = std::make_shared<Tryout>(shop.places, connector);
    const auto ended = [&jobs = call.jobs,
                        trial = trial.get()](std::optional<StepRun::Failure> failure) {
        trial->ended = true;
        trial->failure = std::move(failure);
        jobs.tell_clients();
    };
    trial->step.emplace(
        shop.loop, connector, *connector.source,
        StepRun::Setting{shop.places, job.name, "", true, connector.streams, token.variables()},
        question_for(shop, job, fresh, format_time(call.ledger.now())),
        StepRun::Handlers{
            [trial = trial.get()](Json line) { trial->findings.add(std::move(line)); }, ended});
    // A stream never ends, so it is listened to for a while.
    call.timeout = connector.streams ? std::optional(Seconds(5)) : std::nullopt;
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

Operations connector_operations() {
    return {
        {"connector.list", connector_list, Effect::reads},
        {"connector.describe", connector_describe, Effect::reads},
        {"connector.inspect", connector_inspect, Effect::rehearses},
        {"connector.try", connector_try, Effect::rehearses},
    };
}

}  // namespace pastor::api
