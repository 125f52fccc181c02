#pragma once

#include <mutex>

#include "core/base/files.hpp"
#include "core/base/time.hpp"
#include "core/config/address.hpp"

namespace pastor {

/// What a wire's thread has to say besides its bytes. Any thread may use it.
class WireNotes {
public:
    /// What carries it, such as "libssh". Known by the time that the wire gives any byte.
    std::string carrier() const;
    void set_carrier(std::string name);

    /// The end of the shell's stderr, and the transport's own complaints. Whole once the wire ends.
    std::string errors() const;
    void add_errors(std::string_view text);
    void clear_errors();

private:
    mutable std::mutex mutex_;
    std::string carrier_;
    std::string errors_;
};

/// A POSIX shell on a machine, as a byte stream.
struct Wire {
    /// The shell's stdin and stdout. It ends when the connection does, and closing it hangs up.
    Fd socket;
    std::shared_ptr<WireNotes> notes;
};

/// Returns at once. Whatever may block (name lookups, the ssh agent, the handshake) happens on a
/// thread that lives as long as the wire, so a slow machine delays no other.
/// A program that carries it does not inherit the variables in `withheld`.
Wire dial(const Address& address, Seconds connect_timeout, const Strings& withheld);

/// One sentence, with the fix where one is known, from a wire's errors.
std::string explain_failure(const Address& address, std::string_view errors);

}  // namespace pastor
