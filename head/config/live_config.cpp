#include "head/config/live_config.hpp"

#include "core/base/json.hpp"
#include "core/config/load_copy.hpp"
#include "head/config/job_files.hpp"
#include "head/state/planning.hpp"

namespace pastor {
namespace {

constexpr const char* kGoodSettings = "last_good_pastor_toml";
constexpr const char* kGoodFleet = "last_good_flock_toml";

api::ConfigReport report_on(const fs::path& folder, const Problems& problems) {
    return {folder.string(), first_error(problems) == nullptr, problems};
}

}  // namespace

LiveConfig::LiveConfig(fs::path folder, Store& store, SavedFiles& files)
    : folder_(std::move(folder)), store_(store), files_(files) {
    // A head that starts in the middle of a save has these to hold the files against.
    if (const ConfigSources good = stored(); good != ConfigSources{}) {
        files_.remember(folder_ / "pastor.toml", good.pastor_toml);
        files_.remember(folder_ / "flock.toml", good.flock_toml);
    }
}

ConfigSources LiveConfig::read(Problems& problems) {
    bool any_open = false;
    const auto read_one = [&](const char* name, const std::string& in_force) {
        const fs::path file = folder_ / name;
        const std::size_t known_problems = problems.size();
        std::string text = files_.read(file, problems);
        if (files_.is_open(file)) {
            any_open = true;
            if (problems.size() == known_problems) {
                problems.push_back(being_saved(file));
            }
        }
        // Reading a file that has been moved away as "no config" would drop its denies.
        if (std::error_code ignored; fs::exists(fs::symlink_status(file, ignored))) {
            present_.insert(file);
        } else if (present_.contains(file) && text.empty() && !in_force.empty()) {
            problems.push_back(
                {Severity::error, file, 1, "", "has gone",
                 "put it back; to do without it, leave an empty file or restart the head"});
        }
        return text;
    };
    ConfigSources sources{read_one("pastor.toml", in_force_.pastor_toml),
                          read_one("flock.toml", in_force_.flock_toml)};
    has_been_read_ = has_been_read_ || !any_open;
    return sources;
}

std::optional<Config> LiveConfig::refresh() {
    Problems problems;
    const ConfigSources sources = read(problems);
    const bool all_read = problems.empty();
    if (all_read && sources == seen_) {
        return std::nullopt;
    }
    Config config = load_config(sources, folder_, built_ins(), problems);
    seen_ = all_read ? std::optional(sources) : std::nullopt;
    problems_ = std::move(problems);
    if (error() != nullptr) {
        return usable_ ? std::nullopt : last_good();
    }
    store_as_good(sources);
    usable_ = true;
    in_force_ = sources;
    return config;
}

void LiveConfig::store_as_good(const ConfigSources& sources) {
    try {
        const ConfigSources copy{with_keys_left_out(sources.pastor_toml),
                                 with_keys_left_out(sources.flock_toml)};
        if (store_.meta(kGoodSettings) != copy.pastor_toml ||
            store_.meta(kGoodFleet) != copy.flock_toml) {
            store_.begin();
            store_.set_meta(kGoodSettings, copy.pastor_toml);
            store_.set_meta(kGoodFleet, copy.flock_toml);
            store_.commit();
        }
    } catch (const std::exception&) {
        // A full disk must not keep a new deny from applying; the copy is tried again next time.
        store_.roll_back();
        seen_.reset();
    }
}

ConfigSources LiveConfig::stored() {
    const auto with_keys = [&](const char* copy, const char* name) {
        Problems reported_elsewhere;
        return with_keys_from(store_.meta(copy).value_or(""),
                              look_at_config_file(folder_ / name, reported_elsewhere).text);
    };
    return {with_keys(kGoodSettings, "pastor.toml"), with_keys(kGoodFleet, "flock.toml")};
}

std::optional<Config> LiveConfig::last_good() {
    const ConfigSources sources = stored();
    Problems problems;
    Config config = load_config(sources, folder_, built_ins(), problems);
    // Having had no config before is no reason to run without the denies of a broken first one.
    usable_ = sources != ConfigSources{} && first_error(problems) == nullptr;
    in_force_ = sources;
    return usable_ ? std::optional(std::move(config)) : std::nullopt;
}

void LiveConfig::require_usable(Strings& warnings) const {
    if (!usable_) {
        throw Error("config_error", "{}", to_string(*error()));
    }
    if (error() != nullptr) {
        warnings.push_back("the last good config is in force, because of " + to_string(*error()));
    }
}

api::ConfigReport LiveConfig::report() const {
    api::ConfigReport report = report_on(folder_, problems_);
    const api::InForce otherwise = usable_ ? api::InForce::last_good : api::InForce::none;
    report.in_force = error() == nullptr ? api::InForce::current : otherwise;
    return report;
}

api::ConfigReport check_config(const Places& places) {
    Problems problems;
    Board board;
    board.config = load_config(read_config_files(places.config, problems), places.config,
                               built_ins(), problems);
    board.agents = agent_rules();
    // Under a broken config, a job can still be wrong in itself.
    SavedFiles saved_files;
    JobFiles files(places, saved_files);
    files.refresh();
    JobCatalog catalog(places);
    catalog.load(files.sources(), board, first_error(problems) == nullptr);
    const Problems of_jobs = catalog.problems();
    problems.insert(problems.end(), of_jobs.begin(), of_jobs.end());
    for (const auto& id : keys_of(catalog.connectors())) {
        const fs::path file = places.env_file(id);
        parse_env_file(file, read_config_file(file, problems), problems);
    }
    return report_on(places.config, problems);
}

}  // namespace pastor
