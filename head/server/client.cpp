#include "head/server/client.hpp"

namespace pastor {

Client::Client(Loop& loop, Fd socket, Serve serve, Callback left)
    : serve_(std::move(serve)),
      left_(std::move(left)),
      timeout_(loop),
      next_pump_(loop),
      retry_(loop),
      stream_(loop, std::move(socket),
              {[this](std::string_view bytes) { on_data(bytes); }, left_, [this] { pump(); }}) {}

void Client::on_data(std::string_view bytes) {
    try {
        lines_.append(bytes);
        while (const auto line = lines_.next()) {
            if (on_message_) {
                on_message_(parse_json(*line));
                next_pump_.set({}, [this] { pump(); });
                continue;
            }
            if (feed_ || retry_.pending() || stream_.unwritten() > 0) {
                throw Error("usage_error", "a request came before the last one was answered");
            }
            answer(*line);
        }
    } catch (const std::exception& failure) {
        fail(failure);
        const Callback left = left_;
        left();
    }
}

void Client::answer(std::string_view line, std::chrono::milliseconds waited) {
    constexpr Seconds kLongestPutOff{3};
    try {
        Answer answer = serve_(parse_json(line), waited < kLongestPutOff);
        if (const auto delay = answer.retry_after) {
            return retry_.set(*delay, [this, request = std::string(line), total = waited + *delay] {
                this->answer(request, total);
            });
        }
        warnings_ = std::move(answer.warnings);
        if (!answer.feed) {
            return send({{"ok", std::move(answer.result)}});
        }
        feed_ = std::move(answer.feed);
        on_message_ = std::move(answer.on_message);
        expired_ = false;
        if (answer.timeout) {
            timeout_.set(*answer.timeout, [this] {
                expired_ = true;
                pump();
            });
        }
        pump();
    } catch (const Json::exception& failure) {
        fail(Error("usage_error", "the request is malformed: {}", failure.what()));
    } catch (const std::exception& failure) {
        fail(failure);
    }
}

void Client::pump() {
    try {
        if (auto message = feed_ && stream_.unwritten() == 0 ? feed_(expired_) : std::nullopt) {
            send(std::move(*message));
            // One message for each pass of the loop, so that a long answer delays no one.
            next_pump_.set({}, [this] { pump(); });
        }
    } catch (const std::exception& failure) {
        fail(failure);
    }
}

void Client::interrupt(const std::exception& why) {
    if (feed_ || retry_.pending()) {
        retry_.cancel();
        fail(why);
    }
}

void Client::fail(const std::exception& why) { send(error_message(why)); }

void Client::send(Json message) {
    if (!warnings_.empty()) {
        message["warnings"] = std::exchange(warnings_, {});
    }
    if (message.contains("ok") || message.contains("error")) {
        feed_ = nullptr;
        if (on_message_) {
            on_message_ = [](const Json&) {};  // More may be on their way.
        }
        timeout_.cancel();
    }
    stream_.write(json_line(message));
}

}  // namespace pastor
