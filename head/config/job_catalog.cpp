#include "head/config/job_catalog.hpp"

#include "agents/adapter.hpp"
#include "connectors/catalogue.hpp"
#include "head/config/connector_env.hpp"
#include "head/state/items.hpp"

namespace pastor {
namespace {

/// Builds a task from a made-up item, so that what would stop every item shows now.
void try_job(const Board& board, const Connector& connector, const Job& job, Table& dispatch) {
    try {
        const Task task = actions::draft(board, sample_submission(board, job, connector));
        if (!job.follow.on.empty() && (!task.setup->takes_feedback || job.each_machine)) {
            dispatch.error("follow",
                           job.each_machine
                               ? "cannot go with `each_machine`"
                               : fmt::format("agent {} cannot take up its conversation again",
                                             task.setup->agent),
                           "remove it, or use an agent such as claude");
        }
        if (!task.setup->profile && adapter_for(task.setup->kind).converses()) {
            dispatch.warning("profile", "there is none, so each task would block at its first edit",
                             R"(add profile = "review" or "develop", here or on the flock)");
        }
    } catch (const Error& refusal) {
        const std::string_view text = refusal.what();
        const auto fix = text.find("; ");
        dispatch.error(
            refusal.code() == "config_error" ? "prompt" : "", std::string(text.substr(0, fix)),
            fix == std::string_view::npos ? "fix the job" : std::string(text.substr(fix + 2)));
    }
}

}  // namespace

void JobCatalog::load(const JobSources& sources, const Board& board, bool try_out) {
    load_connectors(sources.manifests);
    load_secrets(sources.env_files);
    std::map<std::string, Entry> entries;
    for (const auto& [name, file] : sources.jobs) {
        Entry& entry = entries[name] = read(board, name, file, try_out);
        // Only what the file's own edit broke: a job whose flock or connector has gone must stop.
        const auto earlier = job(name);
        const Problem* error = first_error(entry.problems);
        if (error != nullptr && earlier &&
            first_error(read(board, name, {earlier->text, {}}, try_out).problems) == nullptr) {
            entry.job = earlier;
        }
    }
    entries_ = std::move(entries);
}

void JobCatalog::load_secrets(const FileTexts& env_files) {
    secrets_.clear();
    for (const auto& [id, connector] : connectors_) {
        const auto file = env_files.find(id);
        Problems left_to_its_steps;
        const StringMap variables =
            parse_env_file(id, file != env_files.end() ? file->second.text : "", left_to_its_steps);
        for (const auto& [name, value] : secrets_of(connector, variables)) {
            secrets_[name] += "\n" + value;
        }
    }
}

void JobCatalog::load_connectors(const FileTexts& manifests) {
    connectors_ = built_in_connectors();
    connector_problems_.clear();
    for (const auto& [id, manifest] : manifests) {
        Problems problems = manifest.problems;
        const fs::path folder = places_.connectors() / id;
        const auto complain = [&, name = id](Severity severity, const char* message,
                                             const char* fix) {
            problems.push_back({severity, folder / kManifestFile, 1, "id", message,
                                fmt::format(fmt::runtime(fix), name)});
        };
        if (connectors_.contains(id)) {
            complain(Severity::warning, "the built-in connector is used in its place",
                     "run `pastor connector uninstall {}`");
        } else if (Connector connector = read_manifest(folder, manifest.text, problems);
                   first_error(problems) == nullptr) {
            if (connector.id == id) {
                connectors_[id] = std::move(connector);
            } else {
                complain(Severity::error, "differs from the folder's name", "write id = \"{}\"");
            }
        }
        if (!problems.empty()) {
            connector_problems_[id] = std::move(problems);
        }
    }
}

JobCatalog::Entry JobCatalog::read(const Board& board, const std::string& name,
                                   const FileText& file, bool try_out) const {
    Entry entry{nullptr, file.problems};
    const auto final_check = [&](const Job& job, Table& dispatch) {
        if (try_out) {
            try_job(board, connector(job.connector), job, dispatch);
        }
    };
    try {
        auto job = entry.problems.empty() ? read_job(places_.job(name), file.text, board.config,
                                                     connectors_, final_check, entry.problems)
                                          : std::nullopt;
        entry.job = job ? std::make_shared<const Job>(std::move(*job)) : nullptr;
    } catch (const Error& flaw) {
        entry.problems.push_back(
            {Severity::error, places_.job(name), 1, "connector", flaw.what(), "use plain values"});
    }
    return entry;
}

Problems JobCatalog::check(const Board& board, const std::string& name,
                           std::string_view text) const {
    return read(board, name, {std::string(text), {}}, true).problems;
}

const JobCatalog::Entry& JobCatalog::entry(const std::string& name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
        throw Error("job_not_found", "there is no job \"{}\"; {}", clip(name, 80),
                    suggest(name, keys_of(entries_)));
    }
    return found->second;
}

std::shared_ptr<const Job> JobCatalog::job(const std::string& name) const {
    const auto found = entries_.find(name);
    return found != entries_.end() ? found->second.job : nullptr;
}

const Connector& JobCatalog::connector(const std::string& id) const {
    if (const auto found = connectors_.find(id); found != connectors_.end()) {
        return found->second;
    }
    if (const auto broken = connector_problems_.find(id); broken != connector_problems_.end()) {
        throw Error("config_error", "{}", to_string(*first_error(broken->second)));
    }
    throw Error("connector_not_found", "there is no connector \"{}\"; {}", clip(id, 80),
                suggest(id, keys_of(connectors_)));
}

Problems JobCatalog::problems() const {
    Problems all;
    for (const auto& [name, entry] : entries_) {
        all.insert(all.end(), entry.problems.begin(), entry.problems.end());
    }
    for (const auto& [id, of_connector] : connector_problems_) {
        all.insert(all.end(), of_connector.begin(), of_connector.end());
    }
    return all;
}

}  // namespace pastor
