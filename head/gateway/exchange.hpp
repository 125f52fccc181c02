#pragma once

#include "core/base/request_reader.hpp"
#include "head/gateway/dialect.hpp"
#include "head/gateway/meter.hpp"
#include "head/gateway/upstream.hpp"

namespace pastor {

/// One request of a task to its provider, from its first byte to the reply's last.
class Exchange {
public:
    struct Handlers {
        std::function<void(std::string bytes)> reply;
        /// It has done with its stream.
        Callback shut;
        /// The last call. It may not destroy the exchange at once.
        Callback over;
    };

    Exchange(Upstream& upstream, std::string machine, std::string launch, Handlers handlers);

    void on_data(std::string_view bytes);
    void credit(std::int64_t bytes);
    /// Its stream has ended. A reply that has been asked for is still read to its end and booked,
    /// or a task could spend unseen by hanging up.
    void abandon();
    void refuse(int status, const std::string& why);

    /// What it holds of the request.
    std::size_t size() const { return request_bytes_; }
    const std::string& launch() const { return launch_; }
    bool is_over() const { return is_over_; }

private:
    /// The task, if the request has its token and it is still running. Else refuses.
    const Task* admit();
    /// Checks the whole request, and has it wait until its cost is reserved.
    void prepare(const Key& key);
    void forward();
    void on_head(int status, const StringMap& headers);
    void on_body(std::string_view bytes);
    void on_end(const std::optional<std::string>& failure);
    /// A refusal by the provider may mean that the account is to be held.
    void on_error_reply();

    /// An agent tries again by itself, so only a lasting overload counts.
    bool has_overload_lasted();

    void refuse_and_audit(int status, const std::string& why);
    void stop_task(const event::Ended& why);
    void book();
    void send(std::string bytes);
    void shut();
    void finish();
    /// Whatever goes wrong ends this exchange, and nothing else.
    void or_refuse(const Callback& work);

    Upstream& upstream_;
    std::string machine_;
    std::string launch_;
    Handlers handlers_;

    /// For the head of its request, before which it has shown no token.
    Timer deadline_;
    RequestReader request_;
    std::size_t request_bytes_ = 0;
    Provider provider_;
    dialect::Route route_;
    std::string model_;
    std::shared_ptr<Keys::OnKey> on_key_;
    std::string key_;
    std::optional<Reservations::Id> reservation_;
    /// From when a metered request is sent until its reply is booked.
    std::optional<Bookings::Id> booking_;
    std::unique_ptr<Fetch> fetch_;

    int status_ = 0;
    StringMap reply_headers_;
    /// The head of the reply until there is a body to send with it; an error's body until its end.
    std::string unsent_;
    std::optional<Meter> meter_;
    std::int64_t window_ = kStreamWindow;
    bool has_replied_ = false;
    bool is_shut_ = false;
    bool is_over_ = false;
};

}  // namespace pastor
