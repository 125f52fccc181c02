// Runs the target that FUZZ_TARGET names. Without that, it lists them. With FUZZ_SECONDS, it stops
// after so much CPU time.
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "core/base/process.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

/// Of the CPU. libFuzzer's own limits go by the clock, which says little on a busy machine.
constexpr std::clock_t kLongestRun = 5 * CLOCKS_PER_SEC;

const pastor::fuzz::Target& chosen_target() {
    static const auto& target = pastor::fuzz::targets().at(pastor::variable("FUZZ_TARGET"));
    return target;
}

}  // namespace

/// The first argument is the corpus, which gets the target's samples.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    if (pastor::variable("FUZZ_TARGET").empty()) {
        pastor::write_all(STDOUT_FILENO,
                          pastor::join(pastor::keys_of(pastor::fuzz::targets()), "\n") + "\n");
        std::exit(0);
    }
    const pastor::fs::path corpus = *argc > 1 ? (*argv)[1] : "";
    const pastor::Strings& samples = chosen_target().samples;
    for (std::size_t at = 0; at < samples.size() && pastor::fs::is_directory(corpus); ++at) {
        pastor::write_file(corpus / ("sample-" + std::to_string(at)), samples[at]);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    const std::clock_t began = std::clock();
    chosen_target().run({bytes, size});
    pastor::fuzz::require(std::clock() - began < kLongestRun, "no input takes long");
    static const long seconds = std::stol("0" + pastor::variable("FUZZ_SECONDS"));
    if (seconds > 0 && began >= seconds * CLOCKS_PER_SEC) {
        (void)std::raise(SIGUSR1);  // libFuzzer then ends as if it were done.
    }
    return 0;
}
