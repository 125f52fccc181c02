#include <random>

#include "runner/checks/check_session.hpp"
#include "tests/fuzz/deaf_host.hpp"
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

TEST_CASE("a check's output is read in one pass, however many marks seem to begin in it") {
    const CheckRun run{CheckSubject::change, {"make"}, {}};
    const RoundContext context{};
    fuzz::DeafHost host;
    const auto session = open_check_session(run, context, host);
    CHECK(is_quick([&] { session->on_output(std::string(1 << 20, kCheckEnded[0])); }));
}

}  // namespace pastor::test
