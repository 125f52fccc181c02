#pragma once

#include <ctime>

#include "core/base/random.hpp"
#include "head/state/planning.hpp"
#include "tests/unit/catch.hpp"

namespace pastor::test {

inline Problems problems_in(const std::string& pastor_toml, const std::string& flock_toml = "") {
    Problems problems;
    load_config({pastor_toml, flock_toml}, "", built_ins(), problems);
    return problems;
}

inline Config config_of(const std::string& pastor_toml, const std::string& flock_toml = "") {
    Problems problems;
    Config config = load_config({pastor_toml, flock_toml}, "", built_ins(), problems);
    if (const Problem* error = first_error(problems)) {
        FAIL(to_string(*error));
    }
    return config;
}

/// The code of the `Error` that `work` throws; empty if it throws none.
template <typename Work>
std::string code_thrown_by(Work work) {
    try {
        work();
    } catch (const Error& error) {
        return error.code();
    }
    return "";
}

/// For work on so large an input that a pass for each of its parts would take far longer. It goes
/// by the CPU's time, so a busy machine does not matter.
template <typename Work>
bool is_quick(Work work) {
    const std::clock_t began = std::clock();
    work();
    return std::clock() - began < 5 * CLOCKS_PER_SEC;
}

inline std::string repeated(std::string_view text, std::size_t count) {
    return replace_all(std::string(count, 'x'), "x", text);
}

class TemporaryFolder {
public:
    TemporaryFolder() { make_private_folder(path); }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() { fs::remove_all(path); }

    const fs::path path = fs::temp_directory_path() / ("pastor-unit-" + random_hex(12));
};

}  // namespace pastor::test
