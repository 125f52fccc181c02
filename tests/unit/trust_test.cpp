#include "core/routing/trust.hpp"

#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("a trusted pattern covers what a shell would expand it to, and nothing beside") {
    const auto covers = [](const char* pattern, const char* repo) {
        return trust_entry_for({{"box", pattern}}, "box", repo).has_value();
    };
    CHECK(covers("~/src/*", "~/src/app"));
    CHECK(covers("~/src/app-?", "~/src/app-2"));
    CHECK(covers("/srv/*/repo", "/srv/a/repo"));
    CHECK(covers("~/src/**", "~/src/team/app"));
    CHECK(covers("~/**/app", "~/app"));
    CHECK(covers("~/src/[x]", "~/src/[x]"));
    CHECK(covers("https://host/team/*", "https://host/team/app"));
    for (const char* repo : {"~/src", "~/src/a/b", "~/src/..", "~/src/.hidden", "~/src2/app"}) {
        INFO(repo);
        CHECK_FALSE(covers("~/src/*", repo));
    }
    CHECK_FALSE(covers("~/src/**", "~/src/a/../../b"));
    CHECK_FALSE(covers("/**", "https://host/team/app"));
    CHECK_FALSE(covers("https://host/team/*", "https://host/team/%2e%2e%2fother"));
    CHECK_FALSE(trust_entry_for({{"box", "~/src/*"}}, "box2", "~/src/app"));
}

}  // namespace pastor::test
