#include "head/jobs/step_run.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <csignal>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "head/config/saved_files.hpp"
#include "head/jobs/forge_tokens.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxLineBytes = 8 << 20;
constexpr std::size_t kMaxOutputBytes = 64 << 20;
constexpr std::size_t kLongestErrorLine = 64 << 10;
constexpr int kMostBadLines = 10'000;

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

StringMap own_variables(const Places& places, const Connector& connector) {
    StringMap variables = env_file_of(places, connector.id);
    const Strings secrets = keys_of(connector.secrets);
    const auto given = [&](const std::string& name) { return !variable(variables, name).empty(); };
    if (connector.built_in() && std::none_of(secrets.begin(), secrets.end(), given)) {
        for (const auto& name : secrets) {
            variables[name] = variable(name.c_str());
        }
    }
    return variables;
}

StringMap environment_for(const Connector& connector, const StepRun::Setting& setting,
                          const fs::path& state) {
    StringMap environment = own_variables(setting.places, connector);
    if (is_forge(connector.id)) {
        std::erase_if(environment,
                      [](const auto& entry) { return is_token_variable(entry.first); });
    }
    for (const auto& [name, value] : setting.variables) {
        environment[name] = value;
    }
    for (const char* name : kBaseVariables) {
        if (const std::string value = variable(name); !value.empty()) {
            environment.emplace(name, value);
        }
    }
    environment["PASTOR_CONNECTOR_ID"] = connector.id;
    environment["PASTOR_JOB"] = setting.job.value_or("");
    environment["PASTOR_CONFIG_DIR"] = setting.places.config;
    environment["PASTOR_STATE_DIR"] = setting.places.state;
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

std::string folder_name(const Connector& connector, const StepRun::Setting& setting) {
    return setting.job.value_or("@" + connector.id);
}

StringMap secrets_in_run(const Connector& connector, const StepRun::Setting& setting) {
    StringMap secrets = secrets_of(setting.places, connector);
    if (const auto chosen = setting.variables.find("GH_TOKEN"); chosen != setting.variables.end()) {
        secrets["GH_TOKEN"] += "\n" + chosen->second;  // It may be from another connector's file.
    }
    return secrets;
}

}  // namespace

StringMap env_file_of(const Places& places, const std::string& connector) {
    const fs::path file = places.env_file(connector);
    Problems problems;
    StringMap variables = parse_env_file(file, saved_files().read(file, problems), problems);
    throw_first_error(problems);
    return variables;
}

StringMap secrets_of(const Places& places, const Connector& connector) {
    StringMap secrets = own_variables(places, connector);
    std::erase_if(secrets, [&](const auto& entry) {
        return entry.second.empty() ||
               !(connector.secrets.contains(entry.first) ||
                 (is_forge(connector.id) && is_token_variable(entry.first)));
    });
    return secrets;
}

StepRun::StepRun(Loop& loop, const Connector& connector, const Step& step, const Setting& setting,
                 std::string_view input, Handlers handlers)
    : handlers_(std::move(handlers)),
      built_in_(connector.built_in()),
      bytes_left_(setting.endless || connector.built_in() ? SIZE_MAX : kMaxOutputBytes),
      log_(setting.rehearsal ? "" : setting.places.state / "runs" / folder_name(connector, setting),
           secrets_in_run(connector, setting)),
      lines_(kMaxLineBytes),
      timeout_(loop) {
    fs::path state = setting.places.state / "connectors" / folder_name(connector, setting);
    if (setting.rehearsal) {
        scratch_ = setting.places.state / ("rehearsal-" + random_hex(8));
        std::error_code absent;
        fs::copy(std::exchange(state, scratch_), scratch_,
                 fs::copy_options::recursive | fs::copy_options::copy_symlinks, absent);
    }
    make_private_folder(state);
    const Fd lock = take_lane(setting.rehearsal ? scratch_ / ".lock"
                                                : setting.places.state / "lanes" / setting.lane);

    Pipe in = make_pipe();
    Pipe out = make_pipe();
    Pipe errors = make_pipe();
    Pipe exit = make_pipe();
    Spawn program{step.command,
                  environment_for(connector, setting, state),
                  connector.built_in() ? "/" : connector.folder,
                  {in.read.get(), out.write.get(), errors.write.get(), lock.get()}};
    if (std::string& name = program.argv.at(0); contains(name, '/')) {
        name = program.folder / name;
    }
    input_.emplace(loop, std::move(in.write), Stream::Handlers{});
    output_.emplace(loop, std::move(out.read),
                    Stream::Handlers{[this](std::string_view bytes) { on_output(bytes); }});
    error_output_.emplace(loop, std::move(errors.read),
                          Stream::Handlers{[this](std::string_view bytes) { on_errors(bytes); }});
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
    input_->write(input);
    input_->finish();
    if (!setting.endless) {
        timeout_.set(step.timeout, [this, limit = step.timeout] {
            abort("it reached its timeout of " + format_duration(limit));
        });
    }
}

StepRun::~StepRun() {
    if (waiter_.joinable()) {
        ::kill(-child_, SIGKILL);
        waiter_.join();
        wait_for(child_);
    }
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
}

std::optional<std::string> StepRun::complaint() const {
    return bad_lines_ > 0
               ? std::optional(fmt::format("{} lines skipped ({})", bad_lines_, first_flaw_))
               : warning_;
}

void StepRun::abort(const std::string& why) {
    if (!std::exchange(aborted_, true)) {
        failure_ = {why};
        ::kill(-child_, SIGKILL);
    }
}

void StepRun::on_output(std::string_view bytes) {
    if (aborted_) {
        return;
    }
    if (bytes.size() > bytes_left_) {
        return abort("it printed more than the limit of 64 MiB");
    }
    bytes_left_ -= bytes.size();
    try {
        lines_.append(bytes);
        for (auto line = lines_.next(); line && !aborted_; line = lines_.next()) {
            on_line(trim(*line));
        }
        handlers_.paused();
    } catch (const std::exception& failure) {
        abort(failure.what());
    }
}

void StepRun::on_line(std::string_view line) {
    const auto skip = [&](std::string_view why) {
        log_.add(fmt::format("skipped a line ({}): {}", why, line));
        first_flaw_ = bad_lines_ == 0 ? why : first_flaw_;
        if (++bad_lines_ > kMostBadLines) {
            abort(fmt::format("it printed more than {} lines that are not in the protocol",
                              kMostBadLines));
        }
    };
    if (!line.starts_with('{')) {
        return line.empty() ? void() : skip("not a JSON object");
    }
    try {
        Json message =
            Json::accept(line) ? parse_json(line) : throw Error("protocol_error", "not valid JSON");
        const std::string type = text_at(message, "type");
        if (type == "log") {
            log_.add(fmt::format("{}: {}", text_at(message, "level"), text_at(message, "message")));
            if (built_in_ && text_at(message, "level") == "warn") {
                warning_ = log_.clean(text_at(message, "message"));
            }
        } else if (type == "error") {
            failure_ = {text_at(message, "message"), Seconds(message.value("retry_after", 0L)),
                        built_in_ ? text_at(message, "code") : ""};
        } else {
            handlers_.line(std::move(message));
        }
    } catch (const Json::exception&) {
        skip("a field has the wrong type");
    } catch (const Error& flaw) {
        flaw.code() == "protocol_error" ? skip(flaw.what()) : throw;
    }
}

void StepRun::on_errors(std::string_view bytes) {
    errors_ += bytes;
    // Whole lines, so that a secret is not split between two entries.
    const std::size_t whole =
        errors_.size() > kLongestErrorLine ? errors_.size() : errors_.rfind('\n') + 1;
    if (const std::string_view text = trim(std::string_view(errors_).substr(0, whole));
        !text.empty()) {
        log_.add(text);
        last_error_line_ = last_lines(text, 1);
    }
    errors_.erase(0, whole);
}

void StepRun::on_exit() {
    timeout_.cancel();
    output_->read_remainder();
    error_output_->read_remainder();
    on_output("\n");
    on_errors("\n");
    waiter_.join();
    if (const int status = wait_for(child_); status != 0 && !failure_) {
        failure_ = {fmt::format("it ended with {}{}{}", describe_exit(status),
                                last_error_line_.empty() ? "" : ": ", last_error_line_)};
    }
    if (failure_) {
        log_.add("failed: " + failure_->why);
        failure_->why = clip(log_.clean(failure_->why), 700);
    }
    const auto ended = handlers_.ended;
    ended(failure_);
}

}  // namespace pastor
