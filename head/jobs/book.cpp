#include "head/jobs/book.hpp"

#include "agents/adapter.hpp"
#include "connectors/catalogue.hpp"
#include "core/base/json.hpp"
#include "head/config/saved_files.hpp"
#include "head/jobs/intake.hpp"

namespace pastor {
namespace {

/// Builds a task from a made-up item, so that what would stop every item shows now.
void try_job(const Board& board, const Connector& connector, const Job& job, Table& dispatch) {
    try {
        const Task task = actions::draft(board, sample_submission(board, job, connector));
        if (!task.setup->profile && adapter_for(task.setup->kind).converses()) {
            dispatch.warning("profile", "there is none, so each task would block at its first edit",
                             R"(add profile = "review" or "develop", here or on the flock)");
        }
    } catch (const Error& refusal) {
        const std::string_view text = refusal.what();
        const auto fix = text.find("; ");
        dispatch.error(
            refusal.code() == "config_error" ? "prompt" : "", std::string(text.substr(0, fix)),
            fix == std::string_view::npos ? "mend the job" : std::string(text.substr(fix + 2)));
    }
}

}  // namespace

bool JobBook::refresh(const Board& board, bool config_changed, bool try_out) {
    std::string everything;
    const auto read_into = [&](Files& files, const std::string& name, const fs::path& path) {
        File& file = files[name];
        file.text = saved_files().read(path, file.problems);
        everything += fmt::format("{}{}{}{}", path.string(), file.problems.size(), file.text, '\0');
    };
    Files manifests;
    Files files;
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(places_.connectors(), ignored)) {
        if (const std::string id = entry.filename(); !id.starts_with('.')) {
            read_into(manifests, id, entry / kManifestFile);
        }
    }
    for (const fs::path& entry : fs::directory_iterator(places_.jobs(), ignored)) {
        // Editors leave hidden files beside the one that is open.
        if (const std::string name = entry.stem();
            entry.extension() == ".toml" && !name.starts_with('.')) {
            read_into(files, name, entry);
        }
    }
    if (std::exchange(seen_, everything) == everything && !config_changed) {
        return false;
    }
    load_connectors(manifests);
    std::map<std::string, Page> pages;
    for (const auto& [name, file] : files) {
        Page& page = pages[name] = read(board, name, file, try_out);
        // Only what the file's own edit broke: a job whose flock or connector has gone must stop.
        const auto earlier = job(name);
        const Problem* error = first_error(page.problems);
        if (error != nullptr && earlier &&
            first_error(read(board, name, {earlier->text, {}}, try_out).problems) == nullptr) {
            page.job = earlier;
        }
    }
    pages_ = std::move(pages);
    return true;
}

void JobBook::load_connectors(const Files& manifests) {
    connectors_ = built_in_connectors();
    connector_problems_.clear();
    for (const auto& [id, manifest] : manifests) {
        Problems problems = manifest.problems;
        const fs::path folder = places_.connectors() / id;
        const auto complain = [&, id = id](Severity severity, const char* message,
                                           const char* fix) {
            problems.push_back({severity, folder / kManifestFile, 1, "id", message,
                                fmt::format(fmt::runtime(fix), id)});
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

JobBook::Page JobBook::read(const Board& board, const std::string& name, const File& file,
                            bool try_out) const {
    Page page{nullptr, file.problems};
    const auto last_word = [&](const Job& job, Table& dispatch) {
        if (try_out) {
            try_job(board, connector(job.connector), job, dispatch);
        }
    };
    try {
        auto job = page.problems.empty() ? read_job(places_.job(name), file.text, board.config,
                                                    connectors_, last_word, page.problems)
                                         : std::nullopt;
        page.job = job ? std::make_shared<const Job>(std::move(*job)) : nullptr;
    } catch (const Error& flaw) {
        page.problems.push_back(
            {Severity::error, places_.job(name), 1, "connector", flaw.what(), "use plain values"});
    }
    return page;
}

Problems JobBook::check(const Board& board, const std::string& name, std::string_view text) const {
    return read(board, name, {std::string(text), {}}, true).problems;
}

const JobBook::Page& JobBook::page(const std::string& name) const {
    const auto found = pages_.find(name);
    if (found == pages_.end()) {
        throw Error("job_not_found", "there is no job \"{}\"; {}", clip(name, 80),
                    suggest(name, keys_of(pages_)));
    }
    return found->second;
}

std::shared_ptr<const Job> JobBook::job(const std::string& name) const {
    const auto found = pages_.find(name);
    return found != pages_.end() ? found->second.job : nullptr;
}

const Connector& JobBook::connector(const std::string& id) const {
    if (const auto found = connectors_.find(id); found != connectors_.end()) {
        return found->second;
    }
    if (const auto broken = connector_problems_.find(id); broken != connector_problems_.end()) {
        throw Error("config_error", "{}", to_string(*first_error(broken->second)));
    }
    throw Error("connector_not_found", "there is no connector \"{}\"; {}", clip(id, 80),
                suggest(id, keys_of(connectors_)));
}

Problems JobBook::problems() const {
    Problems all;
    for (const auto& [name, page] : pages_) {
        all.insert(all.end(), page.problems.begin(), page.problems.end());
    }
    for (const auto& [id, of_connector] : connector_problems_) {
        all.insert(all.end(), of_connector.begin(), of_connector.end());
    }
    return all;
}

}  // namespace pastor
