#include "runner/sandbox/proxy_request.hpp"

#include "core/base/error.hpp"

namespace pastor {

std::optional<ProxyRequest> parse_proxy_request(std::string_view bytes) {
    constexpr std::string_view kScheme = "http://";
    const auto head_end = bytes.substr(0, kMaxProxyHeadBytes).find("\r\n\r\n");
    if (head_end == std::string_view::npos) {
        return bytes.size() < kMaxProxyHeadBytes
                   ? std::nullopt
                   : throw Error("too_large", "the request's head is longer than 32 KiB");
    }
    const Strings lines = split(replace_all(bytes.substr(0, head_end), "\r", "\n"), '\n');
    const Strings words = split(lines.empty() ? "" : lines[0], ' ');
    const bool is_tunnel = words.size() == 3 && words[0] == "CONNECT";
    if (!is_tunnel && (words.size() != 3 || !words[1].starts_with(kScheme))) {
        throw Error("usage_error", "this proxy takes CONNECT, or a request for an http:// address");
    }
    const std::string address = words[1].substr(is_tunnel ? 0 : kScheme.size());
    const std::string authority = address.substr(0, address.find_first_of("/?"));
    const auto target = HostPort::parse(authority);
    if (!target || target->host.starts_with('*')) {
        throw Error("usage_error", "\"{}\" is not a host", clip(authority, 80));
    }
    ProxyRequest request{
        {target->host, target->port.value_or(is_tunnel ? 443 : 80)}, is_tunnel, ""};
    if (!is_tunnel) {
        // The connection is to this host alone, so the next request must open its own.
        const std::string path = address.substr(authority.size());
        request.opening = fmt::format("{} {}{} {}\r\nHost: {}\r\nConnection: close\r\n", words[0],
                                      path.starts_with('/') ? "" : "/", path, words[2], authority);
        for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
            const std::string name = lower(trim(line->substr(0, line->find(':'))));
            if (name != "host" && name != "connection" && !name.starts_with("proxy-")) {
                request.opening.append(*line).append("\r\n");
            }
        }
        request.opening += "\r\n";
    }
    request.opening += bytes.substr(head_end + 4);
    return request;
}

}  // namespace pastor
