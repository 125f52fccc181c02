#define CATCH_CONFIG_RUNNER

#include "tests/unit/catch.hpp"

int main(int argc, char** argv) {
    // Property tests are seeded; set RC_PARAMS to try other seeds or more cases.
    setenv("RC_PARAMS", "seed=1 max_success=500", 0);
    return Catch::Session().run(argc, argv);
}
