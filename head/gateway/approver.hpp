#pragma once

#include <list>

#include "head/gateway/upstream.hpp"

namespace pastor {

/// Puts the requests of tasks with `approvals = "auto"` to the model in `[approver]`. Whatever is
/// not a plain yes or no from it goes to a person.
class Approver {
public:
    explicit Approver(Upstream& upstream);
    ~Approver();

    /// Looks for requests soon.
    void wake();

private:
    struct Review;
    struct Verdict;

    void start_reviews();
    void open(Review& review, const Task& task, const event::Asked& asked);
    void ask_model(Review& review, const Key& key);
    void settle(Review& review, const Verdict& verdict);

    Upstream& upstream_;
    std::list<Review> reviews_;
    Timer soon_;
};

}  // namespace pastor
