#pragma once

#include <functional>

#include "core/routing/board.hpp"

namespace pastor {

/// In dollars. A provider may charge for what a request does not show, such as its own tools.
constexpr double kLeastForFirstReply = 0.6;

/// The most that a request is likely to use, given the outline of its body and its size.
/// `is_strict` says that a person has set a budget, so that the longest reply that it allows must
/// fit.
Usage worst_case_of(const Json& request, std::size_t bytes, const Price& price, const Usage& so_far,
                    bool is_strict);

/// Shares out what is left of each limit among the requests that want to be sent.
///
/// A request goes when it fits into every limit that it is under, beside those in flight. Under a
/// limit with none in flight it always goes, so a limit is passed by one reply at most. Those that
/// wait for a limit keep their order.
class Reservations {
public:
    using Id = std::int64_t;
    using Granted = std::function<void()>;

    /// It waits until `grant` finds room for it.
    Id ask(const Task& task, const Usage& most, Granted granted);
    /// It has been booked, or will not be sent.
    void release(Id id);

    /// Reserves for those that now fit, and returns their callbacks.
    std::vector<Granted> grant(const Board& board);

private:
    enum class Payer { task, flock, provider };
    using Account = std::pair<Payer, std::string>;

    struct Request {
        TaskId task = 0;
        std::array<Account, 3> accounts;
        Usage most;
        Granted granted;
    };

    bool fits(const Request& request, const Account& account, const Board& board) const;

    Id last_ = 0;
    std::map<Id, Request> waiting_;
    std::map<Id, Request> in_flight_;
    /// Its `turns` count the requests.
    std::map<Account, Usage> reserved_;
};

}  // namespace pastor
