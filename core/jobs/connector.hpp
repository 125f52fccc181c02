#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/config/table.hpp"

namespace pastor {

constexpr const char* kManifestFile = "pastor-connector.toml";

/// A program that a connector has the head run.
struct Step {
    Strings command;
    Seconds timeout{60};
};

/// Why a step did not succeed.
struct StepFailure {
    /// Only a built-in connector can say that trying again is useless without a person.
    enum class Kind { transient, needs_review, needs_fix };

    std::string why;
    /// How long a server asked to be left alone.
    Seconds retry_after{0};
    Kind kind = Kind::transient;
};

struct Hook {
    Step step;
    /// Event types.
    Strings on;
    bool only_own = false;
};

/// Something that finds items for jobs, is told of events, or both.
struct Connector {
    struct Key {
        bool required = false;
        std::string description;
    };

    std::string id;
    std::string version;
    std::optional<std::string> description;
    /// Where its commands run. Empty for a built-in one.
    fs::path folder;
    std::optional<Step> source;
    bool streams = false;
    std::map<std::string, Key> config;
    /// The description of each secret, by its name.
    StringMap secrets;
    std::vector<Hook> hooks;
    std::optional<Step> finish;

    // Only built-in connectors have the rest.

    /// Reads a job's `[connector]` table, for its problems.
    std::function<void(Table&)> check;
    std::optional<Step> comment;
    std::optional<Step> push;
    std::optional<Step> claim;
    std::optional<Step> hand_back;
    std::optional<Step> notify;
    /// Whether its items hold text that someone else wrote.
    bool from_outside = true;

    bool built_in() const { return folder.empty(); }
};
using Connectors = std::map<std::string, Connector>;

/// Usable only if `problems` gained no error.
Connector read_manifest(const fs::path& folder, std::string_view text, Problems& problems);

/// A connector's `.env` file: `NAME=value` lines, with no expansion. A problem gives the line's
/// number and never its text.
StringMap parse_env_file(const std::string& file, std::string_view text, Problems& problems);

}  // namespace pastor
