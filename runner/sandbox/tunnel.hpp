#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "runner/sandbox/proxy_request.hpp"

// The proxy's blocking half, which runs on a thread for each connection.
namespace pastor {

/// Whether an address, as text, is one of the public internet: not loopback, private, link-local,
/// multicast or a wrapping of one.
bool is_public_address(const std::string& address);

bool opens(const std::vector<HostPort>& entries, const HostPort& target);

/// Resolves the name once, and connects to an address that is public or itself `listed`; to any, if

/// the host is `trusted`. Throws an `Error` with the code `refused` if it has none. It goes through
/// the proxy that `environment` names, which may change the request, and resolves the name anew.
Fd connect_checked(ProxyRequest& request, const std::vector<HostPort>& listed, bool trusted,
                   const StringMap& environment);

/// On the head, for a VM: connects the standard streams to `target`, if one of `entries` opens it.
void reach_for_vm(const std::string& target, const Strings& entries);

/// Carries bytes both ways until both sides have finished, or one has failed.
void relay(const Fd& a, const Fd& b);
/// The same, but what the client sends is dropped.
void relay_answer(const Fd& client, const Fd& server);

}  // namespace pastor
