#include "runner/round/system_fixes.hpp"

#include "runner/sandbox/outer_proxy.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("each system that refuses a namespace or a listener is told its own fix") {
    using Catch::Contains;
    const auto fix = [](const SystemFacts& facts) {
        return fix_for_namespaces(facts, NamespaceUser::bubblewrap);
    };
    const SystemFacts ubuntu{"1", "1", "63000"};
    CHECK_THAT(fix(ubuntu), Contains("AppArmor") && Contains("bwrap-userns-restrict"));
    CHECK_THAT(fix_for_namespaces(ubuntu, NamespaceUser::runner),
               Contains("apparmor_restrict_unprivileged_userns=0"));
    CHECK_THAT(fix({"1", "1", "0"}), Contains("user.max_user_namespaces="));
    CHECK_THAT(fix({"", "0", "63000"}), Contains("unprivileged_userns_clone=1"));
    CHECK_THAT(fix({"1", "1", "63000", "6.8.0", true}), Contains("seccomp=unconfined"));
    CHECK_THAT(fix_for_listener({.kernel_release = "6.6.87.2-microsoft-standard-WSL2"}),
               Contains("networkingMode=NAT"));
    CHECK_THAT(fix_for_listener(ubuntu), !Contains("WSL"));
    CHECK(SystemFacts{.kernel_release = "5.4.0-200-generic"}.is_older_than("5.14"));
    CHECK_FALSE(SystemFacts{.kernel_release = "5.14.0-427.el9"}.is_older_than("5.14"));
}

TEST_CASE("no_proxy is read as curl reads it") {
    const auto is_direct = [](const std::string& host, const std::string& no_proxy) {
        return !OuterProxy::for_request({{host, 443}, true, ""},
                                        {{"https_proxy", "proxy:3128"}, {"NO_PROXY", no_proxy}});
    };
    for (const char* list : {"*", "a.corp", ".corp", "*.corp", "x, CORP", "a.corp:443"}) {
        CHECK(is_direct("a.corp", list));
    }
    for (const char* list : {"", "orp", "b.a.corp", "a.corp:80", "10.0.0.0/8", "."}) {
        CHECK_FALSE(is_direct("a.corp", list));
    }
    CHECK(is_direct("10.1.2.3", "10.0.0.0/8"));
    CHECK_FALSE(is_direct("11.1.2.3", "10.0.0.0/8"));
    CHECK(is_direct("localhost", ""));
}

}  // namespace pastor::test
