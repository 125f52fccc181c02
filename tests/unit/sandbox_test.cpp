#include "core/config/values.hpp"
#include "runner/sandbox/cgroup.hpp"
#include "runner/sandbox/proxy_request.hpp"
#include "runner/sandbox/tunnel.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {

TEST_CASE("only an address of the public internet is public") {
    for (const char* address : {"1.1.1.1", "172.32.0.1", "100.128.0.1", "2a00:1450::1"}) {
        INFO(address);
        CHECK(is_public_address(address));
    }
    for (const char* address :
         {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.31.255.255",
          "192.168.0.1", "224.0.0.1", "::", "::1", "::ffff:7f00:1", "fe80::1", "fd00::1",
          "64:ff9b::a00:1", "2002:7f00:1::", "x"}) {
        INFO(address);
        CHECK_FALSE(is_public_address(address));
    }
}

TEST_CASE("an entry opens its own host, and none that only ends like it") {
    const auto opens = [](const char* entry, const char* target) {
        return HostPort::parse(entry).value().covers(HostPort::parse(target).value());
    };
    CHECK(opens("Example.org", "example.org.:8"));
    CHECK(opens("[0::1]:80", "[::1]:80"));
    CHECK_FALSE(opens("example.org", "a.example.org:80"));
    CHECK_FALSE(opens("*.example.org", "badexample.org:80"));
    CHECK_FALSE(opens("example.org:443", "example.org:80"));
    for (const char* text :
         {"", ":", "a:0", "a:65536", "a b", "a@b", "a..b", "a.*.b", "https://a"}) {
        INFO(text);
        CHECK_FALSE(HostPort::parse(text));
    }
}

TEST_CASE("the proxy sends a request on to the host that it checked, under that host's name") {
    const std::string bytes =
        "POST http://a.org?q HTTP/1.1\r\nhOst: b.org\r\nProxy-Connection: x\r\nX: y\r\n\r\nbody";
    for (std::size_t size = 0; size < bytes.size() - 4; ++size) {
        CHECK_FALSE(parse_proxy_request(bytes.substr(0, size)));
    }
    const ProxyRequest request = parse_proxy_request(bytes).value();
    CHECK((request.target.host == "a.org" && request.target.port == 80));
    CHECK(request.opening ==
          "POST /?q HTTP/1.1\r\nHost: a.org\r\nConnection: close\r\nX: y\r\n\r\nbody");
    for (const std::string line : {"", "GET / HTTP/1.1", "GET http://a.org@b.org/ HTTP/1.1",
                                   "CONNECT *.a.org:443 HTTP/1.1"}) {
        CHECK(code_thrown_by([&] { parse_proxy_request(line + "\r\n\r\n"); }) == "usage_error");
    }
    CHECK(code_thrown_by([] { parse_proxy_request(std::string(kMaxProxyHeadBytes, 'x')); }) ==
          "too_large");
}

TEST_CASE("a cgroup is made only below a parent that hands down both controllers") {
    const TemporaryFolder parent;
    write_file(parent.path / "cgroup.subtree_control", "cpu pids\n");
    CHECK_FALSE(Cgroup::make(parent.path, "task", 1000, 9));
    write_file(parent.path / "cgroup.subtree_control", "memory pids\n");
    CHECK(Cgroup::make(parent.path, "task", 1000, 9));
    CHECK(read_file(parent.path / "task/memory.max", 100) == "1000");
}

TEST_CASE("a later round takes today's limits, and gains no host or folder") {
    const auto config = [](const std::string& keys) {
        return config_of("[defaults]\nisolation = 'sandbox'\n" + keys);
    };
    DeskHead head(config("no_touch = ['a']\nsandbox = { network = ['a.org', 'b.org'] }"));
    head.end(head.submit(), Ending::failed);
    head.ledger.set_config(
        config("sandbox = { network = ['b.org', 'c.org'], read_only = ['/srv'], memory = '2G' }"));
    head.transaction([&] { actions::resume(head.ledger, 1, {}); });

    const Containment& containment = head.starts.at(1).plan.containment;
    CHECK(containment.sandbox.network == Strings{"b.org"});
    CHECK(containment.sandbox.read_only.empty());
    CHECK(format_size(containment.sandbox.memory) == "2G");
    CHECK(containment.no_touch == Strings{"a"});
}

TEST_CASE("a task that began in place is not resumed there once its flock asks for more") {
    DeskHead head(config_of(""));
    head.end(head.submit(), Ending::failed);
    head.ledger.set_config(config_of("defaults.isolation = 'sandbox'"));
    CHECK(code_thrown_by([&] { head.transaction([&] { actions::resume(head.ledger, 1, {}); }); }) ==
          "isolation_changed");
}

TEST_CASE("a server's web address follows from its API's") {
    CHECK(web_root_of("https://api.github.com/") == "https://github.com");
    CHECK(web_root_of("https://api.example.org/git/api/v1") == "https://api.example.org/git");
}

}  // namespace pastor::test
