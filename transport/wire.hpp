#pragma once

#include <future>

#include "core/base/files.hpp"
#include "core/base/time.hpp"
#include "core/config/address.hpp"

namespace pastor {

/// A POSIX shell on a machine, as a byte stream. Closing its descriptors hangs up.
struct Wire {
    /// The shell's stdin and stdout. They are apart, or making one non-blocking would change the
    /// other under whatever program sits between. `output` ends when the connection does.
    Fd input;
    Fd output;
    /// The shell's stderr, and the transport's own complaints.
    Fd errors;
    /// What carries it, such as "libssh". Ready by the time that `output` gives any byte.
    std::shared_future<std::string> carrier;
};

/// Returns at once. Whatever may block (name lookups, the ssh agent, the handshake) happens on a
/// thread that lives as long as the wire, so a slow machine delays no other.
/// A program that carries it does not inherit the variables in `withheld`.
Wire dial(const Address& address, Seconds connect_timeout, const Strings& withheld);

/// One sentence, with the fix where one is known, from what a wire said on `errors`.
std::string explain_failure(const Address& address, std::string_view errors);

}  // namespace pastor
