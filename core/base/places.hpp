#pragma once

#include "core/base/files.hpp"

namespace pastor {

/// Where one head keeps its files.
struct Places {
    fs::path config;
    fs::path state;

    /// From `PASTOR_CONFIG_DIR` and `PASTOR_STATE_DIR`, else XDG, else the home folder.
    static Places from_environment();

    fs::path database() const { return state / "pastor.db"; }
    fs::path socket() const { return state / "pastor.sock"; }
    fs::path lock() const { return state / "pastor.lock"; }
    fs::path log() const { return state / "serve.log"; }
    fs::path events() const { return state / "events.jsonl"; }
    /// The runner's folder for machines with `local = true`.
    fs::path local_runner() const { return state / "local"; }
};

/// One of pastor's other programs, which are installed side by side.
fs::path sibling_program(const std::string& name);

}  // namespace pastor
