#include <fmt/core.h>

#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr const char* kSuffixList = "/usr/share/publicsuffix/public_suffix_list.dat";
constexpr std::int64_t kLeastSize = 16 << 20;

/// Why anyone at all could get a name under `domain`.
std::optional<std::string> wildcard_flaw(const std::string& domain) {
    const auto list = read_file(kSuffixList, 16 << 20);
    if (!list) {
        return fmt::format("cannot be checked without {}, of the package publicsuffix",
                           kSuffixList);
    }
    // The domain is a rule of the list, has one below it, or falls under a wildcard rule.
    const std::string parent = domain.substr(domain.find('.') + 1);
    for (const auto& rule : split(*list, '\n')) {
        if (!rule.starts_with("//") && (!contains(domain, '.') || rule == domain ||
                                        rule.ends_with("." + domain) || rule == "*." + parent)) {
            return fmt::format("covers {}, under which anyone can get a name",
                               contains(domain, '.') ? rule : domain);
        }
    }
    return std::nullopt;
}

void check_hosts(Table& table, const Strings& hosts) {
    for (const auto& entry : hosts) {
        const auto parsed = HostPort::parse(entry);
        if (!parsed) {
            table.error(
                "network", fmt::format("\"{}\" is not a host", clip(entry, 80)),
                R"(write a name or an address, such as "example.org", "*.example.com" or "10.0.0.5:8080")");
        } else if (const auto flaw = parsed->host.starts_with("*.")
                                         ? wildcard_flaw(parsed->host.substr(2))
                                         : std::nullopt) {
            table.error("network", fmt::format("\"{}\" {}", entry, *flaw),
                        "name each host in full");
        }
    }
}

std::optional<Strings> read_paths(Table& table, const char* key, bool may_be_relative) {
    auto paths = table.texts(key);
    for (const auto& path : paths.value_or(Strings{})) {
        const bool rooted = path.starts_with('/') || path.starts_with("~/") || path == "~";
        if (path.empty() || contains(path, '*') || contains(split(path, '/'), "..") ||
            printable_line(path) != path || (!rooted && !may_be_relative)) {
            table.error(key, fmt::format("\"{}\" is not a plain path", clip(path, 80)),
                        fmt::format("begin with / or ~/{}, and use no * or ..",
                                    may_be_relative ? " or at the repo" : ""));
        }
    }
    return paths;
}

std::optional<std::int64_t> read_size(Table& table, const char* key) {
    const auto text = table.text(key);
    const auto size = text ? parse_size(*text) : std::nullopt;
    if (text && size < kLeastSize) {
        table.error(key, "is not a size of at least 16M",
                    R"(write a whole number and M or G, such as "1536M" or "4G")");
    }
    return size;
}

SandboxLayer read_sandbox(Table& table) {
    SandboxLayer sandbox{table.texts("network"),
                         table.texts("env"),
                         read_paths(table, "read_only", false),
                         {},
                         table.number("cpus", 1),
                         table.number("pids", 8),
                         table.number("max_sandboxes", 1),
                         table.text("home"),
                         table.text("image"),
                         table.choice<Engine>("engine")};
    check_hosts(table, sandbox.network.value_or(Strings{}));
    check_variable_names(table, "env", sandbox.env.value_or(Strings{}));
    sandbox.memory = read_size(table, "memory");
    sandbox.disk = read_size(table, "disk");
    if (sandbox.home) {
        check_name(table, "home", *sandbox.home, false);
    }
    if (const auto& image = sandbox.image;
        image && (image->empty() || image->starts_with('-') || contains(*image, ' '))) {
        table.error("image", "is not an image's name", R"(write one such as "debian@sha256:…")");
    } else if (image && image->find("sha256:") == std::string::npos) {
        table.warning("image", "is not pinned, so whoever controls the tag chooses what runs",
                      "add its digest, as in NAME@sha256:…");
    }
    return sandbox;
}

}  // namespace

Strings read_writable(Table& table) {
    return read_paths(table, "writable", false).value_or(Strings{});
}

void read_containment(Table& table, Layer& layer) {
    layer.isolation = table.choice<Isolation>("isolation");
    layer.no_touch = read_paths(table, "no_touch", true).value_or(Strings{});
    if (auto sandbox = table.table("sandbox")) {
        layer.sandbox = read_sandbox(*sandbox);
        const Strings more = read_paths(*sandbox, "no_touch", true).value_or(Strings{});
        layer.no_touch.insert(layer.no_touch.end(), more.begin(), more.end());
        sandbox->finish();
    }
}

}  // namespace pastor
