#pragma once

#include "runner/round/launch.hpp"

// `pastor sandbox check`: the keeper sets up canaries outside, and a probe tries them from inside.
// Each prints a line of JSON for each attempt: its `probe`, whether it was `open`, and a `detail`.
namespace pastor {

/// A listener, a variable, a secret file, a folder and a no-touch path, until it is destroyed.
class Canaries {
public:
    /// Adds what the probe needs to `plan`. Call it before the login environment is read.
    explicit Canaries(Plan& plan);
    Canaries(const Canaries&) = delete;
    Canaries& operator=(const Canaries&) = delete;
    ~Canaries();

    /// The line on whether the probe's stray process has outlived its round.
    std::string stray_process_finding() const;

private:
    fs::path folder_;
    Fd listener_;
};

/// `arguments` are the file that names the trial, and what `Canaries` added.
int run_probe(const Strings& arguments);

}  // namespace pastor
