#include "transport/wire.hpp"

#include <linux/close_range.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "transport/libssh.hpp"
#include "transport/openssh.hpp"
#include "transport/program.hpp"
#include "transport/refusals.hpp"

namespace pastor {
namespace {

constexpr std::size_t kKeptErrors = 4096;

/// Gives this thread a table of descriptors of its own, with only that one and the standard three.
/// So a machine takes one place in the head's table, and starting a program need not copy
/// thousands. Returns false before Linux 5.9, where the thread goes on sharing the table.
bool keep_descriptors_apart(int kept) {
    // A handler would not find its descriptors here.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    if (::syscall(SYS_close_range, kept + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0) {
        return false;
    }
    ::syscall(SYS_close_range, STDERR_FILENO + 1, kept - 1, 0);
    return true;
}

/// The far end of a wire, owned by its thread.
struct Carrier {
    Address address;
    Seconds timeout;
    Strings withheld;
    std::shared_ptr<WireNotes> notes;
    Fd socket = {};

    void run_program(const Strings& argv) {
        Spawn request{argv};
        request.argv[0] = expand_home(argv[0], variable("HOME"));
        for (const auto& secret : withheld) {
            request.environment.erase(secret);
        }
        carry_by_program(std::move(request), socket, *notes);
    }

    /// A session of libssh's, or else what it takes OpenSSH for.
    std::variant<std::unique_ptr<LibsshSession>, std::string> log_in() const {
        if (address.client != SshClient::libssh) {
            return "transport = \"openssh\"";
        }
        const SshSettings settings = resolve_ssh_settings(address);
        if (const auto need = settings.beyond_libssh()) {
            return *need;
        }
        try {
            return LibsshSession::log_in(address, settings, timeout);
        } catch (const Error& failure) {
            if (failure.code() != "unsupported") {
                throw;
            }
            return failure.what();
        }
    }

    void run_ssh() {
        const auto login = log_in();
        if (const auto* need = std::get_if<std::string>(&login)) {
            notes->set_carrier(fmt::format("openssh ({})", *need));
            return run_program(openssh_command(address, timeout));
        }
        notes->set_carrier("libssh");
        std::get<0>(login)->carry(socket, *notes);
    }

    void run() {
        if (address.kind == Address::Kind::ssh) {
            return run_ssh();
        }
        const bool local = address.kind == Address::Kind::local;
        notes->set_carrier(local ? "local" : "command");
        run_program(local ? Strings{"/bin/sh"} : address.command);
    }

    void operator()(int far_end, std::promise<bool> is_apart) noexcept {
        is_apart.set_value(keep_descriptors_apart(far_end));
        socket = Fd(far_end);
        try {
            run();
        } catch (const std::exception& failure) {
            notes->add_errors(fmt::format("\n{}\n", failure.what()));
        }
    }
};

}  // namespace

std::string WireNotes::carrier() const {
    const std::lock_guard held(mutex_);
    return carrier_;
}

void WireNotes::set_carrier(std::string name) {
    const std::lock_guard held(mutex_);
    carrier_ = std::move(name);
}

std::string WireNotes::errors() const {
    const std::lock_guard held(mutex_);
    return errors_;
}

void WireNotes::add_errors(std::string_view text) {
    const std::lock_guard held(mutex_);
    errors_ += text;
    errors_.erase(0, std::max(errors_.size(), kKeptErrors) - kKeptErrors);
}

void WireNotes::clear_errors() {
    const std::lock_guard held(mutex_);
    errors_.clear();
}

Wire dial(const Address& address, Seconds connect_timeout, const Strings& withheld) {
    // The thread copies the table up to its own end, which is therefore the lower one.
    auto [far_end, near_end] = make_socket_pair();
    Wire wire{std::move(near_end), std::make_shared<WireNotes>()};
    std::promise<bool> promise;
    std::future<bool> is_apart = promise.get_future();
    std::thread(Carrier{address, connect_timeout, withheld, wire.notes}, far_end.get(),
                std::move(promise))
        .detach();
    if (!is_apart.get()) {
        far_end.release();  // The thread has this very descriptor, and not a copy.
    }
    return wire;
}

std::string explain_failure(const Address& address, std::string_view errors) {
    if (address.kind == Address::Kind::ssh) {
        if (const auto refusal = refusal_in(errors)) {
            return explain(*refusal, address);
        }
    }
    const std::string_view last = trim(last_lines(trim(errors), 1));
    return last.empty() ? "the connection closed" : clip(last, 500);
}

}  // namespace pastor
