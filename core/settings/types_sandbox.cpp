#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/config/sections.hpp"
#include "core/settings/types.hpp"

namespace pastor::settings {
namespace {

constexpr const char* kSuffixList = "/usr/share/publicsuffix/public_suffix_list.dat";
constexpr std::int64_t kLeastSize = 16 << 20;

/// Why anyone at all could get a name under `domain`.
std::optional<std::string> wildcard_flaw(const std::string& domain) {
    // The system's is kept up to date. The tarball brings one for a system that has none.
    const auto list =
        read_file(fs::exists(kSuffixList) ? kSuffixList : sibling_program("public_suffix_list.dat"),
                  16 << 20);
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

Json read_plain_paths(const Reading& in, bool may_be_relative) {
    const auto paths = in.table.texts(in.key);
    for (const auto& path : paths.value_or(Strings{})) {
        const bool rooted = path.starts_with('/') || path.starts_with("~/") || path == "~";
        if (path.empty() || contains(path, '*') || contains(split(path, '/'), "..") ||
            printable_line(path) != path || (!rooted && !may_be_relative)) {
            in.table.error(in.key, fmt::format("\"{}\" is not a plain path", clip(path, 80)),
                           fmt::format("begin with / or ~/{}, and use no * or ..",
                                       may_be_relative ? " or at the repo" : ""));
        }
    }
    return paths;
}

}  // namespace

Json read_paths(const Reading& in) { return read_plain_paths(in, true); }

Json read_rooted_paths(const Reading& in) { return read_plain_paths(in, false); }

Json read_hosts(const Reading& in) {
    const auto hosts = in.table.texts(in.key);
    for (const auto& entry : hosts.value_or(Strings{})) {
        const auto parsed = HostPort::parse(entry);
        if (!parsed) {
            in.table.error(
                in.key, fmt::format("\"{}\" is not a host", clip(entry, 80)),
                R"(write a name or an address, such as "example.org", "*.example.com" or "10.0.0.5:8080")");
        } else if (const auto flaw = parsed->host.starts_with("*.")
                                         ? wildcard_flaw(parsed->host.substr(2))
                                         : std::nullopt) {
            in.table.error(in.key, fmt::format("\"{}\" {}", entry, *flaw),
                           "name each host in full");
        }
    }
    return hosts;
}

bool covers_host(const Json& granted, const Json& asked) {
    const auto entry = HostPort::parse(granted.get<std::string>());
    const auto host = HostPort::parse(asked.get<std::string>());
    return entry && host && entry->covers(*host);
}

Json read_size(const Reading& in) {
    const auto text = in.table.text(in.key);
    const auto size = text ? parse_size(*text) : std::nullopt;
    if (text && size < kLeastSize) {
        in.table.error(in.key, "is not a size of at least 16M",
                       R"(write a whole number and M or G, such as "1536M" or "4G")");
    }
    return size;
}

Json read_image(const Reading& in) {
    const auto image = in.table.text(in.key);
    if (image && (image->empty() || image->starts_with('-') || contains(*image, ' '))) {
        in.table.error(in.key, "is not an image's name", R"(write one such as "debian@sha256:…")");
    } else if (image && image->find("sha256:") == std::string::npos) {
        in.table.warning(in.key, "is not pinned, so whoever controls the tag chooses what runs",
                         "add its digest, as in NAME@sha256:…");
    }
    return image;
}

}  // namespace pastor::settings
