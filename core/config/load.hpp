#pragma once

#include "core/base/files.hpp"
#include "core/config/config.hpp"
#include "core/config/problem.hpp"

namespace pastor {

constexpr std::size_t kMaxConfigBytes = 1 << 20;

/// The text of both files. An absent file is an empty one.
struct ConfigSources {
    std::string pastor_toml;
    std::string flock_toml;

    bool operator==(const ConfigSources&) const = default;
};

/// What this build knows without being told.
struct BuiltIns {
    /// TOML with `[profiles]` and `[prices]`.
    std::string_view tables;
    Strings agent_kinds;
};

/// A file that exists but cannot be read adds to `problems`.
std::string read_config_file(const fs::path& file, Problems& problems);
ConfigSources read_config_files(const fs::path& folder, Problems& problems);

/// The result may be used only if `problems` gained no error. `folder` is where the files are:
/// it names them in problems and anchors relative paths.
Config load_config(const ConfigSources& sources, const fs::path& folder, const BuiltIns& built_ins,
                   Problems& problems);

}  // namespace pastor
