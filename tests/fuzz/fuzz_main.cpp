#include "core/base/process.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const pastor::fuzz::Target& chosen_target() {
    static const auto& target = pastor::fuzz::targets().at(pastor::variable("FUZZ_TARGET"));
    return target;
}

}  // namespace

/// The first argument is the corpus, which gets the target's samples.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
    const pastor::fs::path corpus = (*argv)[1];
    const pastor::Strings& samples = chosen_target().samples;
    for (std::size_t at = 0; at < samples.size() && pastor::fs::is_directory(corpus); ++at) {
        pastor::write_file(corpus / ("sample-" + std::to_string(at)), samples[at]);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    chosen_target().run({bytes, size});
    return 0;
}
