#include "tests/simulation/recipients.hpp"

#include "core/base/json.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {

Recipients::Step::Step(Recipients& owner, Debt owed, std::string its_lane,
                       StepHandlers its_handlers)
    : recipients(owner),
      debt(std::move(owed)),
      lane(std::move(its_lane)),
      handlers(std::move(its_handlers)) {
    recipients.running.push_back(this);
}

void Recipients::owe(const Debt& debt, bool needs_review) {
    owed_.insert(debt);
    if (needs_review) {
        in_review_.insert(debt);
    }
    if (from_name<EventType>(debt.what)) {
        hooks_.push_back(debt);
    }
}

std::unique_ptr<RunningStep> Recipients::start(const StepRequest& request, StepHandlers handlers) {
    const Json input = parse_json(request.input);
    const std::string& step = request.step.command.back();
    const Debt debt{
        step == "hook" ? text_at(input, "type") : step,
        input.contains("task") ? count_at(input["task"], "id") : count_at(input["item"], "task")};
    require(owed_.contains(debt), "something was sent whose cause had not committed", debt.task);
    require(!in_review_.contains(debt), "a comment was sent before its review", debt.task);
    require(!dropped_.contains(debt), "something was sent after it was dropped", debt.task);
    for (const Step* other : running) {
        require(other->lane != request.lane, "two steps of one lane ran at once", debt.task);
    }
    if (const auto own = std::find(hooks_.begin(), hooks_.end(), debt); own != hooks_.end()) {
        const auto arrived = [&](const Debt& other) { return accepted_.contains(other); };
        require(std::all_of(hooks_.begin(), own, arrived) &&
                    std::none_of(std::next(own), hooks_.end(), arrived),
                "a hook was sent out of order", debt.task);
    }
    return std::make_unique<Step>(*this, debt, request.lane, std::move(handlers));
}

void Recipients::accept(const Debt& debt) { accepted_.insert(debt); }

void Recipients::check_end() const {
    for (const Debt& debt : owed_) {
        require(accepted_.contains(debt) || dropped_.contains(debt),
                debt.what + " was owed, and never arrived", debt.task);
    }
}

}  // namespace pastor::simulation
