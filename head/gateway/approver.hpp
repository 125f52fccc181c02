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
    struct Hearing;
    struct Verdict;

    void open_hearings();
    void open(Hearing& hearing, const Task& task, const event::Asked& asked);
    void put(Hearing& hearing, const Key& key);
    void settle(Hearing& hearing, const Verdict& verdict);

    Upstream& upstream_;
    std::list<Hearing> hearings_;
    Timer soon_;
};

}  // namespace pastor
