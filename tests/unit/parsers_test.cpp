#include <random>

#include "tests/fuzz/targets.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("each parser takes its samples cut at any byte, and with seeded damage") {
    constexpr int kMutants = 200;
    std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
    for (const auto& [name, target] : fuzz::targets()) {
        for (const std::string& sample : target.samples) {
            Strings inputs;
            for (std::size_t size = 0; size <= sample.size(); ++size) {
                inputs.push_back(sample.substr(0, size));
            }
            for (int count = 0; count < kMutants; ++count) {
                inputs.push_back(sample);
                inputs.back().replace(random() % sample.size(), random() % 4,
                                      sample.substr(random() % sample.size(), random() % 8));
            }
            for (const std::string& input : inputs) {
                INFO(name << ": " << printable_line(input));
                REQUIRE_NOTHROW(target.run(input));
            }
        }
    }
}

}  // namespace pastor::test
