#include "runner/guard/git_helpers.hpp"

#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("ssh is git's transport only with the words that git gives it for a remote") {
    const auto is_transport = [](const std::string& url, const Strings& arguments) {
        return GitHelpers("remote.origin.url\n" + url, {})
            .is_transport({"/usr/bin/ssh", {"ssh"}, {"ssh"}, arguments}, false);
    };
    CHECK(is_transport("forge:app", {"forge", "git-upload-pack 'app'"}));
    CHECK(is_transport("forge:app", {"-G", "forge"}));
    CHECK_FALSE(is_transport("forge:app", {"forge"}));
    CHECK_FALSE(is_transport(":app", {}));
}

}  // namespace pastor::test
