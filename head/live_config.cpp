#include "head/live_config.hpp"

#include "core/base/json.hpp"
#include "head/jobs/book.hpp"
#include "head/planning.hpp"

namespace pastor {
namespace {

constexpr const char* kGoodSettings = "last_good_pastor_toml";
constexpr const char* kGoodFleet = "last_good_flock_toml";

Json report(const fs::path& folder, const Problems& problems) {
    return {{"folder", folder.string()},
            {"ok", first_error(problems) == nullptr},
            {"problems", problems}};
}

}  // namespace

std::optional<Config> LiveConfig::refresh() {
    Problems problems;
    const ConfigSources sources = read_config_files(folder_, problems);
    // A file that is being moved or linked anew is missing for a moment, and reading that as "no
    // config" would send queued tasks to this computer, without their denies.
    for (const auto& [name, text] : {std::pair{"pastor.toml", &in_force_.pastor_toml},
                                     {"flock.toml", &in_force_.flock_toml}}) {
        if (std::error_code ignored;
            !text->empty() && !fs::exists(fs::symlink_status(folder_ / name, ignored))) {
            problems.push_back(
                {Severity::error, folder_ / name, 1, "", "has gone",
                 "put it back; to do without it, leave an empty file or restart the head"});
        }
    }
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
    try {
        if (store_.meta(kGoodSettings) != sources.pastor_toml ||
            store_.meta(kGoodFleet) != sources.flock_toml) {
            store_.begin();
            store_.set_meta(kGoodSettings, sources.pastor_toml);
            store_.set_meta(kGoodFleet, sources.flock_toml);
            store_.commit();
        }
    } catch (const std::exception&) {
        // A full disk must not keep a new deny from applying; the copy is tried again next time.
        store_.roll_back();
        seen_.reset();
    }
    usable_ = true;
    in_force_ = sources;
    return config;
}

std::optional<Config> LiveConfig::last_good() {
    const ConfigSources sources{store_.meta(kGoodSettings).value_or(""),
                                store_.meta(kGoodFleet).value_or("")};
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

Json LiveConfig::view() const {
    Json view = report(folder_, problems_);
    view["in_force"] = error() == nullptr ? "current" : (usable_ ? "last good" : "none");
    return view;
}

Json check_config(const Places& places) {
    Problems problems;
    Board board;
    board.config = load_config(read_config_files(places.config, problems), places.config,
                               built_ins(), problems);
    board.agents = agent_rules();
    // Under a broken config, a job can still be wrong in itself.
    JobBook book(places);
    book.refresh(board, true, first_error(problems) == nullptr);
    const Problems of_jobs = book.problems();
    problems.insert(problems.end(), of_jobs.begin(), of_jobs.end());
    for (const auto& id : keys_of(book.connectors())) {
        const fs::path file = places.env_file(id);
        parse_env_file(file, read_config_file(file, problems), problems);
    }
    return report(places.config, problems);
}

}  // namespace pastor
