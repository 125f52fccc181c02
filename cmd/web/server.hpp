#pragma once

#include <list>

#include "cmd/cli/endpoint.hpp"
#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/base/request_reader.hpp"

namespace pastor::cli {

/// One HTTP request and its answer, after which the connection closes.
class WebExchange {
public:
    WebExchange(Loop& loop, Fd socket, std::function<void(WebExchange&)> serve, Callback over);

    const RequestReader& request() const { return request_; }
    std::string header(const std::string& name) const;

    void answer(int status, std::string_view type, std::string_view body);
    /// Gives the reply that takes the place of the head's. It may throw.
    using Amend = std::function<Json(const Json& reply)>;
    /// Answers with each line that the head has to `request`, as they come. It starts no head.
    void relay(Endpoint& head, const Json& request, Amend amend = {});

private:
    void on_data(std::string_view bytes);
    void on_head_data(Endpoint& head, std::string_view bytes);
    void end_relay(Endpoint& head, std::string_view line);
    void begin_answer(int status, std::string_view type);
    void finish();

    Loop& loop_;
    std::function<void(WebExchange&)> serve_;
    Callback over_;
    RequestReader request_;
    LineBuffer head_lines_;
    Amend amend_;
    Fd head_connection_;
    std::optional<Stream> from_head_;
    Timer deadline_;
    bool is_answered_ = false;
    bool is_finished_ = false;
    Stream browser_;
};

/// A small HTTP server on 127.0.0.1. It refuses any `Host` but its own, so that no web page can
/// reach it under another name, and any `Origin` but its own.
class WebServer {
public:
    /// Any free port for 0.
    WebServer(int port, std::function<void(WebExchange&)> serve);

    std::string address() const;
    /// Until the process is ended.
    void run() { loop_.run(); }

private:
    WebServer(Fd listener, std::function<void(WebExchange&)> serve);
    void admit(Fd socket);
    void check_and_serve(WebExchange& exchange);

    Loop loop_;
    int port_;
    std::function<void(WebExchange&)> serve_;
    std::list<std::optional<WebExchange>> connections_;
    Acceptor acceptor_;
};

}  // namespace pastor::cli
