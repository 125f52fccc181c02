#include "core/config/sandbox.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>

namespace pastor {
namespace {

constexpr std::string_view kUnits = "KMGT";

std::optional<std::int64_t> whole_number(std::string_view text, std::int64_t most) {
    std::int64_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool whole = failure == std::errc() && end == text.data() + text.size();
    return whole && number > 0 && number <= most ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_size(std::string_view text) {
    const auto unit = text.empty() ? std::string_view::npos : kUnits.find(text.back());
    const auto count = whole_number(text.substr(0, text.size() - 1), 1 << 22);
    return unit != std::string_view::npos && count ? std::optional(*count << (10 * (unit + 1)))
                                                   : std::nullopt;
}

std::string format_size(std::int64_t bytes) {
    std::size_t unit = 0;
    double count = static_cast<double>(bytes) / 1024;
    for (; count >= 1024 && unit + 1 < kUnits.size(); ++unit) {
        count /= 1024;
    }
    return replace_all(fmt::format("{:.{}f}", count, count < 10 ? 1 : 0), ".0", "") + kUnits[unit];
}

std::optional<HostPort> HostPort::parse(std::string_view text) {
    HostPort parsed;
    const auto colon = text.rfind(':');
    if (colon != std::string_view::npos && (text.find(':') == colon || text[colon - 1] == ']')) {
        const auto port = whole_number(text.substr(colon + 1), 65535);
        if (!port) {
            return std::nullopt;
        }
        parsed.port = static_cast<int>(*port);
        text = text.substr(0, colon);
    }
    if (text.starts_with('[') && text.ends_with(']')) {
        text = text.substr(1, text.size() - 2);
    }
    parsed.host = lower(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
    std::array<char, INET6_ADDRSTRLEN> usual{};
    if (in6_addr address{}; ::inet_pton(AF_INET6, parsed.host.c_str(), &address) == 1) {
        parsed.host = ::inet_ntop(AF_INET6, &address, usual.data(), usual.size());
        return parsed;
    }
    const std::string_view name =
        std::string_view(parsed.host).substr(parsed.host.starts_with("*.") ? 2 : 0);
    const bool is_name =
        !name.empty() && name.size() <= 253 && join(split(name, '.'), ".") == name &&
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string_view::npos;
    return is_name ? std::optional(parsed) : std::nullopt;
}

std::string HostPort::text() const {
    const std::string name = contains(host, ':') ? "[" + host + "]" : host;
    return port ? fmt::format("{}:{}", name, *port) : name;
}

bool HostPort::covers(const HostPort& target) const {
    return (!port || port == target.port) &&
           (host == target.host ||
            (host.starts_with("*.") && target.host.ends_with(host.substr(1))));
}

}  // namespace pastor
