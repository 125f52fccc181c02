#include "core/tasks/status.hpp"

#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"

namespace pastor {

// These names are the stored format: add to them, but never rename one.
PASTOR_JSON_FIELDS(Approval, asked, answer, with_model)
PASTOR_JSON_SET_FIELDS(Placement, instance, endpoint, approvals, opened, silent_since, halt,
                       cut_off, stranded, interrupted_for)
PASTOR_JSON_FIELDS(TaskEnd, state, error, at, had_passed)

namespace status {
PASTOR_JSON_SET_FIELDS(Queued, obstacle)
PASTOR_JSON_FIELDS(Waiting, why)
PASTOR_JSON_SET_FIELDS(AwaitingTasks, parents, obstacle)
PASTOR_JSON_FIELDS(AwaitingReview, reviewer)
PASTOR_JSON_FIELDS(AwaitingTrust, machines)
PASTOR_JSON_FIELDS(Starting, placement)
PASTOR_JSON_FIELDS(Running, placement, idle)
PASTOR_JSON_FIELDS(AwaitingAnswer, question, last_words)
PASTOR_JSON_FIELDS(Stopping, placement, end)
PASTOR_JSON_FIELDS(Finished, end)
}  // namespace status

namespace {

State state_at(const TaskEnd& end) {
    switch (end.state) {
        case EndState::done:
            return State::done;
        case EndState::failed:
            return State::failed;
        case EndState::stale:
            return State::stale;
        case EndState::closed:
            break;
    }
    return State::closed;
}

}  // namespace

State state_of(const Status& status) {
    return std::visit(Overloaded{
                          [](const status::Queued&) { return State::queued; },
                          [](const status::Waiting&) { return State::waiting; },
                          [](const status::AwaitingTrust&) { return State::blocked; },
                          [](const status::Starting&) { return State::starting; },
                          [&](const status::Running&) {
                              return block_of(status) ? State::blocked : State::running;
                          },
                          [](const status::AwaitingAnswer&) { return State::blocked; },
                          [](const status::AwaitingTasks&) { return State::queued; },
                          [](const status::AwaitingReview&) { return State::running; },
                          [](const status::Stopping& stopping) { return state_at(stopping.end); },
                          [](const status::Finished& finished) { return state_at(finished.end); },
                      },
                      status);
}

std::optional<Block> block_of(const Status& status) {
    using Cause = std::optional<Block>;
    return std::visit(Overloaded{
                          [](const status::Queued&) { return Cause(); },
                          [](const status::Waiting&) { return Cause(); },
                          [](const status::AwaitingTrust&) { return Cause(Block::trust); },
                          [](const status::Starting&) { return Cause(); },
                          [&](const status::Running& running) {
                              if (first_for_person(status) != nullptr) {
                                  return Cause(Block::approval);
                              }
                              return running.idle ? Cause(Block::input) : Cause();
                          },
                          [](const status::AwaitingAnswer&) { return Cause(Block::question); },
                          [](const status::AwaitingTasks&) { return Cause(); },
                          [](const status::AwaitingReview&) { return Cause(); },
                          [](const status::Stopping&) { return Cause(); },
                          [](const status::Finished&) { return Cause(); },
                      },
                      status);
}

bool is_in_queue(const Status& status) {
    return std::visit(Overloaded{
                          [](const status::Queued&) { return true; },
                          [](const status::Waiting&) { return true; },
                          [](const status::AwaitingTrust&) { return true; },
                          [](const status::Starting&) { return false; },
                          [](const status::Running&) { return false; },
                          [](const status::AwaitingAnswer&) { return false; },
                          [](const status::AwaitingTasks&) { return false; },
                          [](const status::AwaitingReview&) { return false; },
                          [](const status::Stopping&) { return false; },
                          [](const status::Finished&) { return false; },
                      },
                      status);
}

std::vector<TaskId> awaited_in(const Status& status) {
    if (const auto* review = std::get_if<status::AwaitingReview>(&status)) {
        return {review->reviewer};
    }
    const auto* chained = std::get_if<status::AwaitingTasks>(&status);
    return chained != nullptr ? chained->parents : std::vector<TaskId>{};
}

const Placement* placement_of(const Status& status) {
    return std::visit(
        [](const auto& held) -> const Placement* {
            if constexpr (requires { held.placement; }) {
                return &held.placement;
            }
            return nullptr;
        },
        status);
}

Placement* placement_of(Status& status) {
    return const_cast<Placement*>(placement_of(std::as_const(status)));
}

const TaskEnd* end_of(const Status& status) {
    return std::visit(
        [](const auto& held) -> const TaskEnd* {
            if constexpr (requires { held.end; }) {
                return &held.end;
            }
            return nullptr;
        },
        status);
}

const Approval* first_for_person(const Status& status) {
    if (const auto* running = std::get_if<status::Running>(&status)) {
        for (const Approval& approval : running->placement.approvals) {
            if (approval.awaits_person()) {
                return &approval;
            }
        }
    }
    return nullptr;
}

}  // namespace pastor
