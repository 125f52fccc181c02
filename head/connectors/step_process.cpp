#include "head/connectors/step_process.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <csignal>

#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "head/config/connector_env.hpp"

namespace pastor {
namespace {

constexpr std::array kBaseVariables{"PATH",
                                    "HOME",
                                    "USER",
                                    "LOGNAME",
                                    "LANG",
                                    "LC_ALL",
                                    "TZ",
                                    "TMPDIR",
                                    "XDG_CONFIG_HOME",
                                    "XDG_RUNTIME_DIR",
                                    "DBUS_SESSION_BUS_ADDRESS",
                                    "DISPLAY",
                                    "GH_CONFIG_DIR",
                                    "SSL_CERT_FILE",
                                    "SSL_CERT_DIR",
                                    "http_proxy",
                                    "https_proxy",
                                    "no_proxy",
                                    "HTTPS_PROXY",
                                    "NO_PROXY"};

StringMap step_environment(const Places& places, SavedFiles& files, const StepRequest& request,
                           const fs::path& state) {
    const Connector& connector = request.connector;
    StringMap environment = variables_of(connector, env_file_of(places, files, connector.id));
    if (is_forge(connector)) {
        std::erase_if(environment,
                      [](const auto& entry) { return is_token_variable(entry.first); });
    }
    for (const auto& [name, value] : request.variables) {
        environment[name] = value;
    }
    for (const char* name : kBaseVariables) {
        if (const std::string value = variable(name); !value.empty()) {
            environment.emplace(name, value);
        }
    }
    environment["PASTOR_CONNECTOR_ID"] = connector.id;
    environment["PASTOR_JOB"] = request.job.value_or("");
    environment["PASTOR_CONFIG_DIR"] = places.config;
    environment["PASTOR_STATE_DIR"] = places.state;
    environment["PASTOR_CONNECTOR_STATE_DIR"] = state;
    return environment;
}

/// The program inherits the lock, and the file names its process group. So a lock that is held
/// shows that what an earlier head started is still alive, and whom to kill.
Fd take_lane(const fs::path& file) {
    make_private_folder(file.parent_path());
    if (const Fd earlier = open_file(file, O_RDONLY | O_CREAT);
        ::flock(earlier.get(), LOCK_EX | LOCK_NB) != 0) {
        if (const auto group = std::strtol(read_some(earlier.get(), 20).c_str(), nullptr, 10);
            group > 1) {
            ::kill(-static_cast<pid_t>(group), SIGKILL);
        }
    }
    fs::remove(file);
    Fd lock = open_file(file, O_WRONLY | O_CREAT);
    ::flock(lock.get(), LOCK_EX);
    return lock;
}

std::string folder_name(const StepRequest& request) {
    return request.job.value_or("@" + request.connector.id);
}

RunLog log_for(const Places& places, SavedFiles& files, const StepRequest& request) {
    StringMap secrets =
        secrets_of(request.connector, env_file_of(places, files, request.connector.id));
    if (const auto chosen = request.variables.find("GH_TOKEN"); chosen != request.variables.end()) {
        secrets["GH_TOKEN"] += "\n" + chosen->second;  // It may be from another connector's file.
    }
    return {request.dry_run ? "" : places.state / "runs" / folder_name(request), secrets};
}

}  // namespace

StepProcess::StepProcess(Loop& loop, const Places& places, SavedFiles& files,
                         const StepRequest& request, const StepHandlers& handlers)
    : on_end_(handlers.on_end),
      output_(request, log_for(places, files, request), handlers),
      timeout_(loop) {
    fs::path state = places.state / "connectors" / folder_name(request);
    if (request.dry_run) {
        scratch_ = places.state / ("dry-run-" + random_hex(8));
        std::error_code absent;
        fs::copy(std::exchange(state, scratch_), scratch_,
                 fs::copy_options::recursive | fs::copy_options::copy_symlinks, absent);
    }
    make_private_folder(state);
    const Fd lock =
        take_lane(request.dry_run ? scratch_ / ".lock" : places.state / "lanes" / request.lane);

    Pipe in = make_pipe();
    Pipe out = make_pipe();
    Pipe errors = make_pipe();
    Pipe exit = make_pipe();
    Spawn program{request.step.command,
                  step_environment(places, files, request, state),
                  request.connector.built_in() ? "/" : request.connector.folder,
                  {in.read.get(), out.write.get(), errors.write.get(), lock.get()}};
    if (std::string& name = program.argv.at(0); contains(name, '/')) {
        name = program.folder / name;
    }
    stdin_.emplace(loop, std::move(in.write), Stream::Handlers{});
    stdout_.emplace(loop, std::move(out.read), Stream::Handlers{[this](std::string_view bytes) {
                        output_.on_stdout(bytes);
                        kill_if_aborted();
                    }});
    stderr_.emplace(loop, std::move(errors.read),
                    Stream::Handlers{[this](std::string_view bytes) { output_.on_stderr(bytes); }});
    exit_.emplace(loop, std::move(exit.read),
                  Stream::Handlers{[](std::string_view) {}, [this] { on_exit(); }});
    try {
        child_ = spawn(program);
    } catch (const Error&) {
        fs::remove_all(scratch_);
        throw;
    }
    // It does not reap, so that the id stays this child's for as long as it may be signalled.
    waiter_ = std::thread([child = child_, closed_at_exit = std::move(exit.write)] {
        siginfo_t ignored{};
        while (::waitid(P_PID, child, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
        }
    });
    const std::string group = std::to_string(child_);
    [[maybe_unused]] const auto written = ::write(lock.get(), group.data(), group.size());
    stdin_->write(request.input);
    stdin_->finish();
    if (!request.endless) {
        timeout_.set(request.step.timeout, [this, limit = request.step.timeout] {
            output_.abort("it reached its timeout of " + format_duration(limit));
            kill_if_aborted();
        });
    }
}

StepProcess::~StepProcess() {
    if (waiter_.joinable()) {
        ::kill(-child_, SIGKILL);
        waiter_.join();
        wait_for(child_);
    }
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
}

void StepProcess::kill_if_aborted() const {
    // Once the child is reaped, its id may be another's.
    if (output_.aborted() && waiter_.joinable()) {
        ::kill(-child_, SIGKILL);
    }
}

void StepProcess::on_exit() {
    timeout_.cancel();
    stdout_->read_remainder();
    stderr_->read_remainder();
    output_.flush();
    kill_if_aborted();
    waiter_.join();
    const StepResult result = output_.finish(wait_for(child_));
    const auto on_end = on_end_;
    on_end(result);
}

}  // namespace pastor
