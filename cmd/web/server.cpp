#include "cmd/web/server.hpp"

#include <csignal>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "core/protocol/frames.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kMaxConnections = 64;
constexpr std::size_t kMaxBodyBytes = 2 * kMaxPromptBytes;
constexpr Seconds kRequestTimeout{10};
constexpr std::string_view kText = "text/plain; charset=utf-8";

constexpr std::string_view kSafetyHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n";

}  // namespace

WebExchange::WebExchange(Loop& loop, Fd socket, std::function<void(WebExchange&)> serve,
                         Callback over)
    : loop_(loop),
      serve_(std::move(serve)),
      over_(std::move(over)),
      head_lines_(std::size_t{1} << 30U),
      deadline_(loop),
      browser_(loop, std::move(socket),
               {[this](std::string_view bytes) { on_data(bytes); }, over_,
                [this] {
                    if (from_head_) {
                        from_head_->pause(false);
                    } else if (is_finished_) {
                        finish();
                    }
                }}) {
    deadline_.set(kRequestTimeout, over_);
}

std::string WebExchange::header(const std::string& name) const {
    return variable(request_.headers, name);
}

void WebExchange::on_data(std::string_view bytes) {
    if (is_answered_) {
        return;
    }
    try {
        request_.feed(bytes);
        if (request_.body.size() > kMaxBodyBytes) {
            answer(413, kText, "a request may be at most 8 MiB\n");
        } else if (request_.is_whole) {
            serve_(*this);
        }
    } catch (const std::exception& failure) {
        answer(code_of(failure) == "no_remote_head" ? 502 : 400, "application/json",
               json_line(error_message(failure)));
    }
}

void WebExchange::begin_answer(int status, std::string_view type) {
    is_answered_ = true;
    deadline_.cancel();
    browser_.write(fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}\r\n", status,
                               status == 200 ? "OK" : "Refused", type, kSafetyHeaders));
}

void WebExchange::answer(int status, std::string_view type, std::string_view body) {
    begin_answer(status, type);
    browser_.write(body);
    finish();
}

void WebExchange::relay(Endpoint& head, const Json& request, Amend amend) {
    // The headers go first. By them the page tells a head that is silent from a lost connection.
    begin_answer(200, "application/x-ndjson");
    try {
        head_connection_ = head.open(IfDown::fail);
    } catch (const std::exception& failure) {
        browser_.write(json_line(error_message(failure)));
        return finish();
    }
    amend_ = std::move(amend);
    from_head_.emplace(
        loop_, duplicate(head_connection_.get()),
        Stream::Handlers{[this, &head](std::string_view bytes) { on_head_data(head, bytes); },
                         [this] { finish(); }});
    from_head_->write(json_line(request));
}

void WebExchange::on_head_data(Endpoint& head, std::string_view bytes) {
    head_lines_.append(bytes);
    while (const auto line = head_lines_.next()) {
        // An answer's keys are in order, and "warnings" comes after both of these.
        if (line->starts_with(R"({"ok":)") || line->starts_with(R"({"error":)")) {
            return end_relay(head, *line);
        }
        browser_.hand_over(std::string(*line) + "\n");
    }
    from_head_->pause(browser_.unwritten() > 0);
}

void WebExchange::end_relay(Endpoint& head, std::string_view line) {
    from_head_.reset();
    head.give_back(std::move(head_connection_), IfDown::fail);
    std::string last = std::string(line) + "\n";
    if (amend_ && line.starts_with(R"({"ok":)")) {
        try {
            Json message = parse_json(line);
            message["ok"] = amend_(message["ok"]);
            last = json_line(message);
        } catch (const std::exception& failure) {
            last = json_line(error_message(failure));
        }
    }
    browser_.hand_over(std::move(last));
    finish();
}

void WebExchange::finish() {
    is_finished_ = true;
    from_head_.reset();
    deadline_.set(browser_.unwritten() == 0 ? Seconds(0) : kRequestTimeout, over_);
}

WebServer::WebServer(int port, std::function<void(WebExchange&)> serve)
    : WebServer(listen_on_loopback(port), std::move(serve)) {}

WebServer::WebServer(Fd listener, std::function<void(WebExchange&)> serve)
    : port_(port_of(listener)),
      serve_(std::move(serve)),
      acceptor_(loop_, std::move(listener), [this](Fd socket) { admit(std::move(socket)); }) {
    (void)std::signal(SIGPIPE, SIG_IGN);
}

std::string WebServer::address() const { return fmt::format("http://127.0.0.1:{}", port_); }

void WebServer::admit(Fd socket) {
    if (connections_.size() < kMaxConnections) {
        const auto place = connections_.emplace(connections_.end());
        place->emplace(
            loop_, std::move(socket), [this](WebExchange& exchange) { check_and_serve(exchange); },
            [this, place] { connections_.erase(place); });
    }
}

void WebServer::check_and_serve(WebExchange& exchange) {
    const std::string host = exchange.header("host");
    const std::string origin = exchange.header("origin");
    if (host != fmt::format("127.0.0.1:{}", port_) && host != fmt::format("localhost:{}", port_)) {
        return exchange.answer(403, kText, "this server answers only as " + address() + "\n");
    }
    if (!origin.empty() && origin != "http://" + host) {
        return exchange.answer(403, kText, "this server answers only its own page\n");
    }
    serve_(exchange);
}

}  // namespace pastor::cli
