#pragma once

#include <random>

#include "core/base/time.hpp"
#include "tests/simulation/history.hpp"

namespace pastor::simulation {

/// The chance and the clock that all the models of one history share.
struct Dice {
    std::size_t below(std::size_t bound) { return random() % bound; }
    bool one_in(std::size_t odds) { return below(odds) == 0; }
    bool strikes(const char* fault, std::size_t odds) {
        return is_stormy && one_in(odds) && ++faults[fault] > 0;
    }
    /// From now, and before `bound` has passed.
    Time within(Seconds bound) { return now + Seconds(below(bound.count())); }

    std::mt19937_64 random;
    Tally& faults;
    bool is_stormy = false;
    Time now{std::chrono::days(20'000)};
};

}  // namespace pastor::simulation
