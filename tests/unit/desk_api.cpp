#include "tests/unit/desk_api.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cmd/commands/commands.hpp"

namespace pastor::test {
namespace {

/// Puts a file in the place of a standard stream, for as long as it lives.
class Redirection {
public:
    Redirection(int stream, const fs::path& file, int flags)
        : stream_(stream), saved_(duplicate(stream)) {
        ::dup2(open_file(file, flags).get(), stream);
    }
    Redirection(const Redirection&) = delete;
    Redirection& operator=(const Redirection&) = delete;
    ~Redirection() { ::dup2(saved_.get(), stream_); }

private:
    int stream_;
    Fd saved_;
};

}  // namespace

DeskApi::DeskApi(const Config& config) : DeskHead(config) {
    // These tests may themselves run in a task.
    ::unsetenv("PASTOR_TASK");
    config_.refresh();
}

Call DeskApi::call_for(const Json& request) {
    return {.request = request,
            .ledger = ledger,
            .config = config_,
            .jobs = jobs_,
            .online = true,
            .client = {"ada", {}}};
}

void DeskApi::relay(const Json& request, cli::IfDown /*if_down*/, const OnMessage& on_line) {
    Call asked = call_for(request);
    Json last;
    try {
        transaction([&] { last["ok"] = handle(asked); });
        while (asked.feed) {
            last = asked.feed(false).value();
            if (last.contains("ok")) {
                break;
            }
            on_line(last);
        }
        if (edit_reply) {
            edit_reply(last["ok"]);
        }
    } catch (const Error& refusal) {
        last = error_message(refusal);
    }
    last["warnings"] = asked.warnings;
    on_line(last);
}

Json DeskApi::ask(const Json& request) {
    Json last;
    relay(request, cli::IfDown::fail, [&](const Json& line) { last = line; });
    return last;
}

DeskApi::Run DeskApi::task(const Strings& arguments, std::string_view input) {
    const fs::path in = folder_.path / "stdin";
    const fs::path out = folder_.path / "stdout";
    const fs::path err = folder_.path / "stderr";
    write_all(open_file(in, O_WRONLY | O_CREAT | O_TRUNC).get(), input);
    int exit_code = 0;
    {
        const Redirection from(STDIN_FILENO, in, O_RDONLY);
        const Redirection to(STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC);
        const Redirection errors(STDERR_FILENO, err, O_WRONLY | O_CREAT | O_TRUNC);
        exit_code = cli::run_command(cli::task_command(), arguments, *this);
    }
    const auto text_in = [](const fs::path& file) {
        return read_all(open_file(file, O_RDONLY).get(), 1 << 26, "the output");
    };
    return {exit_code, text_in(out), text_in(err)};
}

Json DeskApi::task_json(Strings arguments, std::string_view input) {
    arguments.insert(arguments.begin() + 1, "--json");
    const Run run = task(arguments, input);
    INFO(run.err);
    REQUIRE(run.exit_code == 0);
    return parse_json(run.out);
}

std::string DeskApi::task_error(const Strings& arguments, std::string_view input) {
    const Run run = task(arguments, input);
    REQUIRE(run.exit_code == 1);
    return text_at(parse_json(run.err), "message");
}

TaskId DeskApi::shell(const std::string& script, Strings flags) {
    flags.insert(flags.begin(), {"run", script, "--agent", "shell"});
    return count_at(task_json(flags), "id");
}

void DeskApi::cordon(const std::string& machine) {
    transaction([&] { ledger.machine(machine).cordon = ""; });
}

}  // namespace pastor::test
