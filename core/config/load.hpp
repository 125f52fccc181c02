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

struct ConfigFile {
    std::string text;
    /// Whether a program has it open for writing. Only its owner can ask, on a local disk.
    enum class Writers { none, some, unknown };
    Writers writers = Writers::none;
};
/// A file that exists but cannot be read adds to `problems`. If its text is still `known`, its
/// writers are not asked about.
ConfigFile look_at_config_file(const fs::path& file, Problems& problems,
                               const std::string* known = nullptr);
Problem being_saved(const fs::path& file);

/// For a single reading, to which a file that is being saved is a problem too.
std::string read_config_file(const fs::path& file, Problems& problems);
ConfigSources read_config_files(const fs::path& folder, Problems& problems);

/// The result may be used only if `problems` gained no error. `folder` is where the files are:
/// it names them in problems and anchors relative paths.
Config load_config(const ConfigSources& sources, const fs::path& folder, const BuiltIns& built_ins,
                   Problems& problems);

}  // namespace pastor
