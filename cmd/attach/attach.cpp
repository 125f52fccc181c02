#include "cmd/attach/attach.hpp"

#include <unistd.h>

#include <csignal>

#include "cmd/attach/display.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/cli/waiting.hpp"
#include "core/api/task_changes.hpp"
#include "core/api/terminal.hpp"
#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"

namespace pastor::cli {
namespace {

constexpr char kDetach = '\035';
constexpr std::string_view kApprove = "\031";
constexpr std::string_view kRefuse = "\016";
constexpr int kMostRedials = 30;
/// A key that was on its way when a request appeared must not approve it.
constexpr std::chrono::milliseconds kTimeToRead{600};

class Attached {
public:
    Attached(Endpoint& head, TaskId task) : head_(head), task_(task) { dial(); }

    /// The task if it has ended; nothing if the person has left.
    std::optional<api::TaskRow> run() {
        loop_.run();
        return result_;
    }

private:
    void dial() {
        lines_ = LineBuffer(kMaxRequestBytes);
        head_line_.emplace(loop_, head_.open(IfDown::start_head),
                           Stream::Handlers{[this](std::string_view bytes) { on_data(bytes); },
                                            [this] { redial(); }});
        head_line_->write(json_line(message_of(api::TaskAttach{task_})));
        is_answered_ = false;
    }

    void redial() {
        if (++redials_ > kMostRedials) {
            throw Error("head_unreachable", "the head went away; {} runs on", task_name(task_));
        }
        is_answered_ = false;
        display_.set_status(
            fmt::format(" {} | Ctrl-] detaches | the head is away", task_name(task_)));
        redial_.set(Seconds(redials_ > 1 ? 1 : 0), [this] {
            try {
                dial();
            } catch (const Error&) {
                redial();
            }
        });
    }

    void on_data(std::string_view bytes) {
        lines_.append(bytes);
        while (const auto line = lines_.next()) {
            const Json message = parse_json(*line);
            throw_if_error(message);
            if (message.contains("ok")) {
                result_ = message["ok"].get<api::TaskRow>();
                return loop_.stop();
            }
            redials_ = 0;
            if (!std::exchange(is_answered_, true)) {
                send({.size = display_.size()});
            }
            const auto update = message.get<api::ScreenUpdate>();
            if (update.picture) {
                display_.paint(*update.picture);
            } else if (update.task) {
                if (std::exchange(state_, *update.task).approval != update.task->approval) {
                    unread_.set(kTimeToRead, [this] { show_state(); });
                }
                show_state();
            }
        }
    }

    void send(const api::TerminalInput& input) {
        if (is_answered_) {
            head_line_->write(json_line(input));
        }
    }

    void resize() {
        display_.measure();
        send({.size = display_.size()});
        show_state();
    }

    /// A request covers the screen, so that the task cannot draw something else in its place.
    void show_state() {
        Strings lines;
        if (state_.approval) {
            Fields fields;
            add_request(fields, *state_.approval);
            for (const auto& line : split(fields.text(), '\n')) {
                const Strings parts = wrap(printable_line(line), display_.size().columns);
                lines.insert(lines.end(), parts.begin(), parts.end());
            }
        }
        shows_whole_request_ = std::ssize(lines) <= display_.size().rows;
        std::string note = state_.caveat.value_or("");
        if (note.empty() && !lines.empty()) {
            note = !shows_whole_request_ ? "too long to show: use `pastor approvals`"
                   : unread_.pending()   ? "it asks"
                                         : "Ctrl-Y approves, Ctrl-N refuses";
        } else if (note.empty()) {
            note = state_.blocked_on == Block::input ? "waits for you"
                                                     : state_.error.value_or(state_.state.text);
        }
        display_.cover(std::move(lines));
        const std::string machine = state_.machine.value_or("");
        display_.set_status(fmt::format(" {}{} | Ctrl-] detaches | {}", task_name(task_),
                                        machine.empty() ? "" : " on " + machine, note));
    }

    void read_keys() {
        const std::string bytes = read_some(STDIN_FILENO, 4096);
        const std::string keys = bytes.substr(0, bytes.find(kDetach));
        if (!state_.approval && !keys.empty()) {
            send({.keys = to_hex(keys)});
        } else if (state_.approval &&
                   (keys == kRefuse ||
                    (keys == kApprove && shows_whole_request_ && !unread_.pending()))) {
            answer(state_.approval->request, keys == kApprove);
        }
        if (bytes.empty() || keys != bytes) {
            loop_.stop();
        }
    }

    void answer(const std::string& request, bool allow) {
        try {
            head_.call(
                api::TaskAnswer{.id = task_, .allow = allow, .request = request, .brief = true});
        } catch (const Error& failure) {
            display_.set_status(failure.what());
        }
    }

    Endpoint& head_;
    TaskId task_;
    Loop loop_;
    /// Before the display measures the terminal, so that no resize falls between the two.
    Signals resizes_{loop_, {SIGWINCH}, [this] { resize(); }};
    Display display_;
    LineBuffer lines_{kMaxRequestBytes};
    std::optional<Stream> head_line_;
    /// A watch, since a stream would leave the shell's terminal non-blocking.
    Watch keys_{loop_, duplicate(STDIN_FILENO), [this] { read_keys(); }};
    Signals endings_{loop_, {SIGTERM, SIGHUP, SIGINT}, [this] { loop_.stop(); }};
    Timer redial_{loop_};
    Timer unread_{loop_};
    api::AttachedTask state_;
    std::optional<api::TaskRow> result_;
    bool is_answered_ = false;
    bool shows_whole_request_ = false;
    int redials_ = 0;
};

}  // namespace

bool is_on_terminal() { return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0; }

void attach(const Invocation& call, TaskId task) {
    const std::string name = task_name(task);
    const auto before = call.head.call(api::TaskDescribe{.id = task, .peek = true, .brief = true});
    if (before.finished_at) {
        throw Error("task_not_live", "{0} is {1}; see `pastor task read {0}`", name,
                    before.state.text);
    }
    if (!before.has_terminal) {
        notify(fmt::format(
            "{0} runs headless, so this only follows it; talk to it with `pastor task send {0}`",
            name));
        await_task(call, {.id = task, .output = true, .lines = api::kDefaultLines, .brief = true});
        return;
    }
    if (!is_on_terminal()) {
        throw Error("no_terminal",
                    "attaching needs a terminal; use `pastor task read {0}` and `task send {0}`",
                    name);
    }
    (void)std::signal(SIGPIPE, SIG_IGN);
    const auto ended = Attached(call.head, task).run();
    if (!ended) {
        return notify(fmt::format("{0} runs on; come back with `pastor task attach {0}`", name));
    }
    if (ended->state != State::done && ended->state != State::closed) {
        require_done(*ended);
    }
    notify(name + " has ended");
}

}  // namespace pastor::cli
