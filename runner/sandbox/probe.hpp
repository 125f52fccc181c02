#pragma once

#include "runner/round/launch.hpp"

// `pastor sandbox check`: the keeper lays bait outside, and a probe goes for it from inside. Each
// prints a line of JSON for each attempt: its `probe`, whether it was `open`, and a `detail`.
namespace pastor {

/// A listener, a variable, a secret file, a folder and a no-touch path, until it is destroyed.
class Bait {
public:
    /// Adds what the probe needs to `plan`. Call it before the login environment is read.
    explicit Bait(Plan& plan);
    Bait(const Bait&) = delete;
    Bait& operator=(const Bait&) = delete;
    ~Bait();

    /// The line on whether the probe's stray process has outlived its round.
    std::string aftermath() const;

private:
    fs::path folder_;
    Fd listener_;
};

/// `arguments` are the file that names the trial, and what `Bait` added.
int run_probe(const Strings& arguments);

}  // namespace pastor
