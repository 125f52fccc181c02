#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/config/sandbox.hpp"

// The proxy's blocking half, which runs on a thread for each connection.
namespace pastor {

/// Whether an address, as text, is one of the public internet: not loopback, private, link-local,
/// multicast or a wrapping of one.
bool is_public_address(const std::string& address);

/// Resolves the name once, and connects to an address that `permits` has passed. Throws an `Error`
/// with the code `refused` if it passes none.
Fd connect_checked(const HostPort& target, const std::function<bool(const std::string&)>& permits);

/// Carries bytes both ways until both sides have finished, or one has failed.
void relay(const Fd& a, const Fd& b);

}  // namespace pastor
