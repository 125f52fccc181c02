#include <csignal>
#include <deque>
#include <list>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/task_queries.hpp"
#include "core/api/terminal.hpp"
#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/base/sockets.hpp"

namespace pastor::cli {
namespace {

/// Any more wait their turn.
constexpr std::size_t kMostForwarded = 64;

/// One of the user's connections, with a line to the head of its own.
class ForwardedConnection {
public:
    /// `ended` gets the head's refusal, if there was one. It may destroy this.
    using Ended = std::function<void(const std::optional<Error>&)>;

    ForwardedConnection(Loop& loop, Fd client, Fd head, const api::TaskForward& request,
                        Ended ended)
        : ended_(std::move(ended)),
          client_(loop, std::move(client),
                  {[this](std::string_view bytes) { on_client(bytes); },
                   [this] { on_client_gone(); }, [this] { pace(); }}),
          head_(loop, std::move(head),
                {[this](std::string_view bytes) { on_head(bytes); },
                 [this] { end(Error("head_unreachable", "the head went away")); }}) {
        head_.write(json_line(message_of(request)));
    }

private:
    void on_client(std::string_view bytes) {
        untaken_ += std::ssize(bytes);
        head_.write(json_line(api::ForwardedBytes{to_hex(bytes)}));
        pace();
    }

    void on_client_gone() {
        is_client_gone_ = true;
        head_.write(json_line(api::ForwardedBytes{.is_last = true}));
        pace();
    }

    void on_head(std::string_view bytes) {
        try {
            lines_.append(bytes);
            while (const auto line = lines_.next()) {
                const Json message = parse_json(*line);
                throw_if_error(message);
                is_task_gone_ = is_task_gone_ || message.contains("ok");
                const auto news = message.get<api::ForwardedBytes>();
                untaken_ -= news.taken;
                client_.write(from_hex(news.bytes));
            }
        } catch (const Error& refusal) {
            return end(refusal);
        }
        pace();
    }

    /// Whatever one side has sent reaches the other before this ends.
    void pace() {
        if ((is_client_gone_ && untaken_ == 0 && client_.has_hung_up()) ||
            (is_task_gone_ && client_.unwritten() == 0)) {
            return end(std::nullopt);
        }
        client_.pause(untaken_ >= api::kForwardWindow);
        head_.pause(is_task_gone_ || client_.unwritten() >= api::kForwardWindow);
    }

    void end(const std::optional<Error>& refusal) { Ended{ended_}(refusal); }

    Ended ended_;
    LineBuffer lines_{kMaxRequestBytes};
    std::int64_t untaken_ = 0;
    bool is_client_gone_ = false;
    bool is_task_gone_ = false;
    Stream client_;
    Stream head_;
};

void forward_port(const Invocation& call) {
    require_person("forwards no port");
    const api::TaskForward request{chosen_task(call), call.port("PORT").value()};
    const std::string name = task_name(request.id);
    if (request.port == 0) {
        throw UsageError("PORT is a number from 1 to 65535");
    }
    if (const auto task = call.head.call(api::TaskDescribe{request.id, true, true});
        task.finished_at) {
        throw Error("task_not_live",
                    "{} is {}; `pastor task shell {}` starts its services again, as a task that "
                    "you can forward to",
                    name, task.state.text, name);
    }
    Fd listener;
    try {
        listener = listen_on_loopback(call.port("--local-port").value_or(request.port));
    } catch (const Error& failure) {
        throw Error("port_in_use", "{}; choose another with --local-port, or 0 for any",
                    failure.what());
    }
    print(fmt::format("127.0.0.1:{} leads to port {} of {}\n", port_of(listener), request.port,
                      name));

    (void)std::signal(SIGPIPE, SIG_IGN);
    Loop loop;
    std::list<std::optional<ForwardedConnection>> connections;
    std::optional<Error> end;
    std::deque<Fd> waiting;
    const std::function<void()> carry_next = [&] {
        if (waiting.empty() || connections.size() >= kMostForwarded) {
            return;
        }
        Fd client = std::move(waiting.front());
        waiting.pop_front();
        const auto place = connections.emplace(connections.end());
        place->emplace(loop, std::move(client), call.head.open(IfDown::start_head), request,
                       [&, place](const std::optional<Error>& refusal) {
                           if (refusal && refusal->code() == "task_not_live") {
                               end = refusal;
                               loop.stop();
                           } else if (refusal) {
                               notify(refusal->what());
                           }
                           loop.post(carry_next);
                           connections.erase(place);
                       });
    };
    const Acceptor acceptor(loop, std::move(listener), [&](Fd client) {
        if (connections.size() >= kMostForwarded && waiting.empty()) {
            notify(
                fmt::format("{} connections are open; more wait until one closes", kMostForwarded));
        }
        waiting.push_back(std::move(client));
        carry_next();
    });
    loop.run();
    throw Error(end.value());
}

}  // namespace

Command task_forward_command() {
    return {"forward",
            "Open a port of a running task on this computer's loopback, until you interrupt it",
            "pastor task forward t-31 3000",
            {{"ID", "The task, such as t-7"},
             {"PORT", "The port that it listens on"},
             {"--local-port PORT", "Listen here on another, or with 0 on any that is free"}},
            forward_port};
}

}  // namespace pastor::cli
