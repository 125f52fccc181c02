#pragma once

#include "core/config/sandbox.hpp"
#include "runner/sandbox/namespaces.hpp"

// A sandbox's own loopback, as its keeper uses it.
namespace pastor {

/// The machine's name, which is its sandboxes' too.
std::string host_name();

/// Whether it is one of the three hosts that programs reach without their proxy.
bool is_localhost(std::string_view host);

/// Whether the keeper can listen inside for this entry of `sandbox.network`.
bool can_be_forwarded(const HostPort& entry);

/// A listener for each address that the entry stands for; none unless it can be forwarded.
std::vector<Fd> listen_inside(const Namespaces& inside, const HostPort& entry);

/// Empty unless `target` means the sandbox itself, and something listens there.
Fd connect_inside(const Namespaces& inside, const HostPort& target);

}  // namespace pastor
