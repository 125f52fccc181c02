#pragma once

#include "core/base/places.hpp"
#include "core/config/load.hpp"
#include "core/store/store.hpp"

namespace pastor {

/// The config files as they change. A broken edit leaves the last good config in force, even
/// across a restart, because falling back to none would drop every deny.
class LiveConfig {
public:
    LiveConfig(fs::path folder, Store& store) : folder_(std::move(folder)), store_(store) {}

    /// Reads the files again. Returns a config if there is a new one to put in force.
    std::optional<Config> refresh();

    /// Whether any config is in force.
    bool usable() const { return usable_; }
    const Problem* error() const { return first_error(problems_); }

    /// Throws if no config is in force; warns if it is not the one in the files.
    void require_usable(Strings& warnings) const;

    Json view() const;

private:
    std::optional<Config> last_good();

    fs::path folder_;
    Store& store_;
    std::optional<ConfigSources> seen_;
    ConfigSources in_force_;
    Problems problems_;
    bool usable_ = false;
};

/// Every problem in the files, with no head and no database.
Json check_config(const Places& places);

}  // namespace pastor
