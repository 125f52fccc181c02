#include <fmt/core.h>

#include <iostream>
#include <random>

#include "core/base/random.hpp"
#include "tests/simulation/follow_history.hpp"
#include "tests/simulation/outbox_history.hpp"

namespace {

std::mt19937_64 digits;  // NOLINT(cert-msc51-cpp): each history seeds it.

using pastor::simulation::Tally;
using pastor::simulation::Workload;

struct Kind {
    std::string_view name;
    void (*play)(std::uint64_t seed, Tally& faults);
};

constexpr std::array kKinds{
    Kind{"tasks",
         [](std::uint64_t seed, Tally& faults) { play(seed, Workload::commands, faults); }},
    Kind{"chains", [](std::uint64_t seed, Tally& faults) { play(seed, Workload::chains, faults); }},
    Kind{"outbox", pastor::simulation::play_outbox},
    Kind{"following", pastor::simulation::play_following}};

}  // namespace

/// In place of the C library's, so that launch ids and machines' names follow from the seed too.
extern "C" int getentropy(void* buffer, std::size_t length) {
    std::generate_n(static_cast<unsigned char*>(buffer), length, std::ref(digits));
    return 0;
}

int main(int argc, char** argv) {
    std::vector<Kind> kinds;
    std::ranges::copy_if(kKinds, std::back_inserter(kinds), [&](const Kind& kind) {
        return argc == 3 || (argc == 4 && kind.name == argv[3]);
    });
    if (kinds.empty()) {
        std::cerr << "usage: simulation FIRST_SEED COUNT [tasks|chains|outbox|following]\n";
        return 2;
    }
    const std::uint64_t first = std::stoull(argv[1]);
    const std::uint64_t count = std::stoull(argv[2]);

    Tally faults;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        for (const Kind& kind : kinds) {
            try {
                digits.seed(seed);
                kind.play(seed, faults);
            } catch (const std::exception& failure) {
                std::cout << fmt::format("seed {0}: {1}; repeat it with `simulation {0} 1 {2}`\n",
                                         seed, failure.what(), kind.name);
                return 1;
            }
        }
    }
    std::cout << fmt::format("{} histories kept every promise through:\n", kinds.size() * count);
    for (const auto& [kind, struck] : faults) {
        std::cout << fmt::format("{:>9} {}\n", struck, kind);
    }
}
