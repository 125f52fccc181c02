#pragma once

#include "core/api/wire.hpp"

namespace pastor::api {

struct ConnectorKey {
    bool required = false;
    std::string description = {};
};
PASTOR_JSON(ConnectorKey);

struct ConnectorManifest {
    std::string version = {};
    std::optional<std::string> description = {};
    std::optional<std::string> folder = {};
    /// "poll" or "stream"; nothing if it finds no items.
    std::optional<std::string> mode = {};
    Strings events = {};
    /// By what they are for: "connector", "events" or "finish".
    std::map<std::string, std::vector<Strings>> commands = {};
    std::map<std::string, ConnectorKey> config = {};
    /// The description of each, by its name.
    StringMap secrets = {};
};
PASTOR_JSON(ConnectorManifest);

/// One with an `error` has none of the manifest's keys.
struct ConnectorRow : ConnectorManifest {
    std::string id = {};
    /// "built-in", "linked", "installed" or "invalid".
    std::string source = {};
    std::optional<std::string> error = {};
};
PASTOR_JSON(ConnectorRow);

struct ConnectorDescription : ConnectorRow {
    std::string env_file = {};
    Strings secrets_set = {};
};
PASTOR_JSON(ConnectorDescription);

struct ConnectorTrial {
    /// The first 1,000 of `count`.
    std::vector<Json> items = {};
    std::int64_t count = 0;
    std::optional<std::string> cursor = {};
    std::optional<std::string> warning = {};
    std::string log = {};
};
PASTOR_JSON(ConnectorTrial);

struct ConnectorList {
    static constexpr const char* kName = "connector.list";
    using Reply = std::vector<ConnectorRow>;
};

struct ConnectorDescribe {
    static constexpr const char* kName = "connector.describe";
    static constexpr std::array kRequired{"name"};
    using Reply = ConnectorDescription;
    std::string name = {};
};
PASTOR_JSON(ConnectorDescribe);

/// Reads the manifest of one that is about to be installed.
struct ConnectorInspect {
    static constexpr const char* kName = "connector.inspect";
    static constexpr std::array kRequired{"folder"};
    using Reply = ConnectorRow;
    std::string folder = {};
};
PASTOR_JSON(ConnectorInspect);

struct ConnectorTry {
    static constexpr const char* kName = "connector.try";
    static constexpr std::array kRequired{"name"};
    using Reply = ConnectorTrial;
    std::string name = {};
    std::optional<std::string> job = {};
    std::optional<Seconds> since = {};
};
PASTOR_JSON(ConnectorTry);

}  // namespace pastor::api
