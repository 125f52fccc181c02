#include "transport/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "core/base/error.hpp"

namespace pastor {
namespace {

/// The head reads whenever it can, so only writing to the program must not block.
void copy_both_ways(const Fd& socket, const Fd& input, const Fd& output, const Fd& errors,
                    WireNotes& notes) {
    std::string unwritten;
    std::array<pollfd, 4> ready{{{socket.get(), POLLIN, 0},
                                 {-1, POLLOUT, 0},
                                 {output.get(), POLLIN, 0},
                                 {errors.get(), POLLIN, 0}}};
    auto& [from_head, to_program, from_program, complaints] = ready;
    while (::poll(ready.data(), ready.size(), -1) >= 0 && (from_head.revents & POLLHUP) == 0) {
        if (complaints.revents != 0) {
            const std::string text = read_some(errors.get());
            notes.add_errors(text);
            complaints.fd = text.empty() ? -1 : errors.get();
        }
        if (from_program.revents != 0) {
            const std::string bytes = read_some(output.get());
            if (bytes.empty()) {
                return notes.add_errors(read_some(errors.get(), 64 << 10));
            }
            write_all(socket.get(), bytes);
        }
        if (from_head.revents != 0) {
            unwritten += read_some(socket.get());
        }
        if (!unwritten.empty()) {
            const ssize_t count = ::write(input.get(), unwritten.data(), unwritten.size());
            // Bytes for a program that has gone are dropped.
            unwritten.erase(0, count >= 0 ? count : errno == EAGAIN ? 0 : std::string::npos);
        }
        from_head.events = unwritten.empty() ? POLLIN : 0;
        to_program.fd = unwritten.empty() ? -1 : input.get();
    }
}

}  // namespace

void carry_by_program(Spawn request, const Fd& socket, WireNotes& notes) {
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    request.descriptors = {input.read.get(), output.write.get(), errors.write.get()};
    const pid_t child = spawn(request);
    for (Fd* its_end : {&input.read, &output.write, &errors.write}) {
        *its_end = Fd();
    }
    ::fcntl(input.write.get(), F_SETFL, O_NONBLOCK);
    ::fcntl(errors.read.get(), F_SETFL, O_NONBLOCK);
    try {
        copy_both_ways(socket, input.write, output.read, errors.read, notes);
    } catch (const Error&) {
        // The head has hung up.
    }
    ::shutdown(socket.get(), SHUT_RDWR);
    for (Fd* our_end : {&input.write, &output.read, &errors.read}) {
        *our_end = Fd();
    }
    ::kill(-child, SIGTERM);
    ::kill(-child, SIGCONT);
    wait_for(child);
}

}  // namespace pastor
