#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// Where one head keeps its files.
struct Places {
    fs::path config;
    fs::path state;
    fs::path data;

    /// From `PASTOR_CONFIG_DIR` and its like, else XDG, else the home folder.
    static Places from_environment();

    fs::path database() const { return state / "pastor.db"; }
    fs::path socket() const { return state / "pastor.sock"; }
    fs::path lock() const { return state / "pastor.lock"; }
    fs::path log() const { return state / "serve.log"; }
    fs::path events() const { return state / "events.jsonl"; }
    fs::path jobs() const { return config / "jobs"; }
    fs::path job(const std::string& name) const { return jobs() / (name + ".toml"); }
    fs::path connectors() const { return data / "connectors"; }
    fs::path env_file(const std::string& connector) const {
        return config / "connectors" / connector / ".env";
    }
    /// The runner's folder for machines with `local = true`.
    fs::path local_runner() const { return state / "local"; }
    /// A folder for each machine of a pool, and the repos that were cloned for them.
    fs::path pools() const { return state / "pools"; }
};

/// One of pastor's other programs, which are installed side by side.
fs::path sibling_program(const std::string& name);

}  // namespace pastor
