#include "tests/simulation/machine.hpp"

#include "core/base/overloaded.hpp"

namespace pastor::simulation {

void Machine::connect() {
    hang_up();
    to_head.clear();
    has_link_ = head_listens = true;
    frame::Hello hello{kProtocolVersion, "instance", {}, 0};
    for (const auto& [launch, round] : rounds_) {
        if (!round.is_released || round.has_keeper) {
            hello.claims.push_back(launch);
        }
        if (round.plan.repo && !round.plan.is_scratch &&
            !contains(hello.workspaces, round.plan.task)) {
            hello.workspaces.push_back(round.plan.task);
        }
    }
    say(hello);
}

void Machine::hang_up() {
    has_link_ = false;
    from_head.clear();
    followed_.clear();
}

bool Machine::receive() {
    if (from_head.empty() || !has_link_) {
        return false;
    }
    const std::string line = std::move(from_head.front());
    from_head.pop_front();
    handle(decode_head_frame(line.substr(0, line.size() - 1)));
    relay();
    return true;
}

void Machine::follow(const std::string& launch, std::int64_t seq) {
    rounds_.contains(launch) ? void(followed_.emplace(launch, seq))
                             : say(frame::Gone{launch, false, "no record"});
}

void Machine::handle(const HeadFrame& frame) {
    const auto start = [&](const frame::Start& order) {
        const Plan& plan = order.plan;
        if (rounds_.emplace(plan.launch, Round{plan, script_for(plan, *truth_)}).second) {
            ++truth_->starts[{plan.task, plan.round,
                              plan.check ? std::optional(plan.check->subject) : std::nullopt}];
        }
        follow(order.plan.launch, 0);
    };
    const auto tell = [&](const frame::Tell& order) {
        if (const auto round = rounds_.find(order.launch); round == rounds_.end()) {
            follow(order.launch, 0);
        } else if (std::exchange(round->second.has_keeper, false)) {
            round->second.journal.emplace_back(event::Ended{Ending::stopped, "it was stopped"});
        }
    };
    const auto release = [&](const frame::Release& order) {
        rounds_.at(order.launch).is_released = true;
        follow(order.launch, 0);
    };
    const auto release_if_claimed = [&](const frame::Release& order) {
        if (rounds_.contains(order.launch)) {
            release(order);
        }
    };
    const auto tend = [&](const frame::WorkspaceRequest& order) {
        if (order.action == frame::WorkspaceRequest::Action::read_bundle) {
            say(frame::WorkspaceReply{.task = order.task, .action = order.action, .bytes = "00"});
        }
    };
    std::visit(Overloaded{start, tell, tend, release_if_claimed,
                          [&](const frame::Follow& order) { follow(order.launch, order.seq); },
                          [](const auto&) {}},
               frame);
}

void Machine::relay() {
    for (auto entry = followed_.begin(); entry != followed_.end();) {
        auto& [launch, sent] = *entry;
        const Round& round = rounds_.at(launch);
        for (; !round.is_released && sent < std::ssize(round.journal); ++sent) {
            say(frame::Report{launch, sent + 1, round.journal[sent]});
        }
        if (!round.has_keeper) {
            say(frame::Gone{launch, true, "its keeper was killed"});
        }
        entry = round.has_keeper ? std::next(entry) : followed_.erase(entry);
    }
}

bool Machine::work() {
    const bool any = keepers() > 0;
    for (auto& [launch, round] : rounds_) {
        if (round.has_keeper) {
            truth_->note(round.plan,
                         round.journal.emplace_back(round.script.at(round.journal.size())));
            round.has_keeper = round.journal.size() < round.script.size();
        }
    }
    relay();
    return any;
}

void Machine::kill_keepers() {
    for (auto& [launch, round] : rounds_) {
        if (std::exchange(round.has_keeper, false)) {
            truth_->killed.insert(round.plan.reviews ? round.plan.change.value().task
                                                     : round.plan.task);
        }
    }
    relay();
}

std::size_t Machine::tasks_served() const {
    std::set<TaskId> tasks;
    for (const auto& [launch, round] : rounds_) {
        if (!round.plan.reviews) {
            tasks.insert(round.plan.task);
        }
    }
    return tasks.size();
}

int Machine::keepers() const {
    return static_cast<int>(std::count_if(
        rounds_.begin(), rounds_.end(), [](const auto& entry) { return entry.second.has_keeper; }));
}

}  // namespace pastor::simulation
