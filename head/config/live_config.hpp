#pragma once

#include <set>

#include "core/api/config.hpp"
#include "core/base/places.hpp"
#include "core/store/store.hpp"
#include "head/config/saved_files.hpp"

namespace pastor {

/// The config files as they change. A broken edit leaves the last good config in force, even
/// across a restart, because falling back to none would drop every deny.
class LiveConfig {
public:
    LiveConfig(fs::path folder, Store& store, SavedFiles& files);

    /// Reads the files again. Returns a config if there is a new one to put in force.
    std::optional<Config> refresh();

    /// Whether any config is in force.
    bool usable() const { return usable_; }
    /// A file has been in mid-save ever since the head started.
    bool awaits_first_reading() const { return !has_been_read_; }
    const Problem* error() const { return first_error(problems_); }

    /// Throws if no config is in force; warns if it is not the one in the files.
    void require_usable(Strings& warnings) const;

    api::ConfigReport report() const;

private:
    ConfigSources read(Problems& problems);
    void store_as_good(const ConfigSources& sources);
    ConfigSources stored();
    std::optional<Config> last_good();

    fs::path folder_;
    Store& store_;
    SavedFiles& files_;
    std::optional<ConfigSources> seen_;
    ConfigSources in_force_;
    Problems problems_;
    /// The files that this head has seen.
    std::set<fs::path> present_;
    bool has_been_read_ = false;
    bool usable_ = false;
};

/// Every problem in the files, with no head and no database.
api::ConfigReport check_config(const Places& places);

}  // namespace pastor
