#include <fmt/core.h>

#include <iostream>
#include <random>

#include "core/base/random.hpp"
#include "tests/simulation/follow_history.hpp"
#include "tests/simulation/outbox_history.hpp"

namespace {

std::mt19937_64 digits;  // NOLINT(cert-msc51-cpp): each history seeds it.

}  // namespace

/// In place of the C library's, so that launch ids and machines' names follow from the seed too.
extern "C" int getentropy(void* buffer, std::size_t length) {
    std::generate_n(static_cast<unsigned char*>(buffer), length, std::ref(digits));
    return 0;
}

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: simulation FIRST_SEED COUNT\n";
        return 2;
    }
    const std::uint64_t first = std::stoull(argv[1]);
    const std::uint64_t count = std::stoull(argv[2]);

    pastor::simulation::Tally faults;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        try {
            digits.seed(seed);
            pastor::simulation::play(seed, pastor::simulation::Workload::commands, faults);
            pastor::simulation::play(seed, pastor::simulation::Workload::chains, faults);
            pastor::simulation::play_outbox(seed, faults);
            pastor::simulation::play_following(seed, faults);
        } catch (const std::exception& failure) {
            std::cout << fmt::format("seed {0}: {1}; repeat it with `simulation {0} 1`\n", seed,
                                     failure.what());
            return 1;
        }
    }
    std::cout << fmt::format("{} histories, four for each seed, kept every promise through:\n",
                             4 * count);
    for (const auto& [kind, struck] : faults) {
        std::cout << fmt::format("{:>9} {}\n", struck, kind);
    }
}
