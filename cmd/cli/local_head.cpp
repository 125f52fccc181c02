#include "cmd/cli/local_head.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"

namespace pastor::cli {
namespace {

constexpr std::uintmax_t kRotateLogAt = 10 << 20;
constexpr int kMostStarts = 3;

Spawn head_program(const Places& places, const char* role) {
    Spawn head{{sibling_program("pastor-head"), role}};
    if (!fs::exists(head.argv[0])) {
        throw Error("runtime_error",
                    "there is no {}, so this pastor can only use a head elsewhere; name one with "
                    "`pastor head set user@host`",
                    head.argv[0]);
    }
    // They may be relative to this process's folder, which the head does not share.
    for (const auto& [name, path] :
         {std::pair{"PASTOR_CONFIG_DIR", places.config},
          std::pair{"PASTOR_STATE_DIR", places.state}, std::pair{"PASTOR_DATA_DIR", places.data}}) {
        if (head.environment.contains(name)) {
            head.environment[name] = path;
        }
    }
    return head;
}

/// For a head that ended without an answer, as when it lacks a library.
Error failure_to_start(pid_t head, std::string_view complaint) {
    const std::string ending = describe_exit(wait_for(head));
    return Error("runtime_error", "the head did not start: {}",
                 trim(complaint).empty() ? "it ended with " + ending
                                         : clip(last_lines(trim(complaint), 5), 1000));
}

Fd connect_offline(const Places& places) {
    auto [near, far] = make_socket_pair();
    Spawn head = head_program(places, "offline");
    head.descriptors = {far.get(), far.get(), STDERR_FILENO};
    spawn(head);
    return std::move(near);
}

}  // namespace

void start_head(const Places& places) {
    make_private_folder(places.state);
    if (fs::exists(places.log()) && fs::file_size(places.log()) > kRotateLogAt) {
        fs::rename(places.log(), places.log().string() + ".1");
    }
    const Fd log = open_file(places.log(), O_WRONLY | O_CREAT | O_APPEND);
    Pipe outcome = make_pipe();
    Spawn head = head_program(places, "background");
    head.descriptors = {-1, outcome.write.get(), log.get()};
    const std::uintmax_t logged = fs::file_size(places.log());
    const pid_t child = spawn(head);
    outcome.write = Fd();

    const std::string line = read_all(outcome.read.get(), 1 << 20, "the head's first word");
    if (line.empty()) {
        const Fd since = open_file(places.log(), O_RDONLY);
        ::lseek(since.get(), static_cast<off_t>(logged), SEEK_SET);
        throw failure_to_start(child, read_some(since.get()));
    }
    throw_if_error(parse_json(line));
}

Fd connect_locally(IfDown if_down) {
    const Places places = Places::from_environment();
    if (Fd socket = connect_to(places.socket())) {
        return socket;
    }
    if (if_down == IfDown::read_store) {
        return connect_offline(places);
    }
    // A head may end between its start and this connection.
    for (int starts = 0; if_down == IfDown::start_head && starts < kMostStarts; ++starts) {
        try {
            start_head(places);
        } catch (const Error& failure) {
            if (failure.code() != "head_running") {
                throw;
            }
        }
        if (Fd socket = connect_to(places.socket())) {
            return socket;
        }
    }
    throw Error("daemon_not_running", "the head is not running; start it with `pastor serve`");
}

Json ask_head_program(const char* role, const StringMap& variables) {
    Pipe answer = make_pipe();
    Spawn program = head_program(Places::from_environment(), role);
    for (const auto& [name, value] : variables) {
        program.environment[name] = value;
    }
    Pipe errors = make_pipe();
    ::fcntl(errors.write.get(), F_SETFL, O_NONBLOCK);  // What does not fit must not hold it.
    program.descriptors = {-1, answer.write.get(), errors.write.get()};
    const pid_t child = spawn(program);
    answer.write = Fd();
    errors.write = Fd();
    const std::string line = read_all(answer.read.get(), 256 << 20, "the report");
    if (line.empty()) {
        throw failure_to_start(child, read_some(errors.read.get()));
    }
    wait_for(child);
    return parse_json(line);
}

}  // namespace pastor::cli
