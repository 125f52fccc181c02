#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "connectors/http.hpp"
#include "connectors/steps.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {
namespace {

/// Facility 13, "log audit", at the levels of information and warning.
constexpr int kInformation = 13 * 8 + 6;
constexpr int kWarning = 13 * 8 + 4;
/// What rsyslog takes unless it is told otherwise.
constexpr std::size_t kMaxMessageBytes = 8000;

Fd connect_locally(const std::string& path) {
    Fd socket(::socket(AF_UNIX, SOCK_DGRAM, 0));
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
        throw system_failure("reach " + path);
    }
    return socket;
}

Fd connect_remotely(const std::string& target) {
    const std::string place = target.substr(target.find("://") + 3);
    const auto colon = place.ends_with(']') ? std::string::npos : place.rfind(':');
    std::string host = place.substr(0, colon);
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    const std::string port = colon == std::string::npos ? "514" : place.substr(colon + 1);

    addrinfo wanted{};
    wanted.ai_socktype = target.starts_with("tcp:") ? SOCK_STREAM : SOCK_DGRAM;
    addrinfo* found = nullptr;
    if (const int failure = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found)) {
        throw Error("runtime_error", "cannot find {}: {}", target, ::gai_strerror(failure));
    }
    const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
    for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
        Fd socket(::socket(address->ai_family, address->ai_socktype, 0));
        if (::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) {
            return socket;
        }
    }
    throw system_failure("reach " + target);
}

/// Whole JSON even when it has to be short.
std::string fitted(Json record) {
    std::string line = json_line(record);
    for (std::size_t chars = kMaxMessageBytes / 2; line.size() > kMaxMessageBytes && chars > 0;
         chars /= 2) {
        for (Json& field : record) {
            field = field.is_string() ? Json(clip(field.get<std::string>(), chars)) : field;
        }
        line = json_line(record);
    }
    return line;
}

}  // namespace

void audit_to_syslog(const Json& input) {
    const std::string target = text_at(input, "target");
    const bool local = target.starts_with('/');
    const Fd socket = local ? connect_locally(target) : connect_remotely(target);
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    for (const Json& record : input.at("records")) {
        const int priority = record.at("kind") == "refused" ? kWarning : kInformation;
        // RFC 5424 over the network; journald reads only the older form.
        const std::string header =
            local ? "pastor:"
                  : fmt::format("1 {} {} pastor - - -", text_at(record, "at"), host.data());
        write_all(socket.get(), fmt::format("<{}>{} {}", priority, header, fitted(record)));
    }
}

void audit_to_url(const Json& input) {
    const std::string url = text_at(input, "target");
    const Response response =
        Api(url, variable("AUDIT_TOKEN"), {}).send("POST", url, input.at("records"));
    if (!response.ok()) {
        throw Error("runtime_error", "{}", response.complaint());
    }
}

}  // namespace pastor::connectors
