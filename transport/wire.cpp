#include "transport/wire.hpp"

#include <poll.h>

#include <csignal>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "transport/libssh.hpp"
#include "transport/openssh.hpp"
#include "transport/refusals.hpp"

namespace pastor {
namespace {

/// The far ends of a wire's descriptors, owned by its thread.
struct Carrier {
    Address address;
    Seconds timeout;
    Strings withheld;
    Fd input;
    Fd output;
    Fd errors;
    std::promise<std::string> name;

    void run_program(const Strings& argv) {
        Spawn request{argv};
        request.argv[0] = expand_home(argv[0], variable("HOME"));
        for (const auto& secret : withheld) {
            request.environment.erase(secret);
        }
        request.descriptors = {input.get(), output.get(), errors.get()};
        const pid_t child = spawn(request);
        input = Fd();
        output = Fd();

        pollfd hung_up{errors.get(), 0, 0};
        while (::poll(&hung_up, 1, -1) < 0 && errno == EINTR) {
        }
        ::kill(-child, SIGTERM);
        ::kill(-child, SIGCONT);
        wait_for(child);
    }

    void run_ssh() {
        std::optional<std::string> need = "transport = \"openssh\"";
        if (address.client == SshClient::libssh) {
            const SshSettings settings = resolve_ssh_settings(address);
            need = settings.beyond_libssh();
            std::unique_ptr<LibsshSession> session;
            try {
                session = need ? nullptr : LibsshSession::log_in(address, settings, timeout);
            } catch (const Error& failure) {
                need = failure.code() == "unsupported" ? failure.what() : throw;
            }
            if (session) {
                name.set_value("libssh");
                return session->carry(input, output, errors);
            }
        }
        name.set_value(fmt::format("openssh ({})", need.value()));
        run_program(openssh_command(address, timeout));
    }

    void run() {
        if (address.kind == Address::Kind::ssh) {
            return run_ssh();
        }
        const bool local = address.kind == Address::Kind::local;
        name.set_value(local ? "local" : "command");
        run_program(local ? Strings{"/bin/sh"} : address.command);
    }

    void operator()() noexcept {
        try {
            run();
        } catch (const std::exception& failure) {
            const std::string line = fmt::format("\n{}\n", failure.what());
            [[maybe_unused]] const auto written = ::write(errors.get(), line.data(), line.size());
        }
    }
};

}  // namespace

Wire dial(const Address& address, Seconds connect_timeout, const Strings& withheld) {
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    Carrier carrier{address,
                    connect_timeout,
                    withheld,
                    std::move(input.read),
                    std::move(output.write),
                    std::move(errors.write),
                    {}};
    Wire wire{std::move(input.write), std::move(output.read), std::move(errors.read),
              carrier.name.get_future()};
    std::thread(std::move(carrier)).detach();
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
