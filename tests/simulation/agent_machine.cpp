#include "tests/simulation/agent_machine.hpp"

#include <utility>

namespace pastor::simulation {

frame::Hello AgentMachine::connect() {
    from_head.clear();
    to_head.clear();
    frame::Hello hello{kProtocolVersion, "instance", {}, 0};
    for (auto& [launch, round] : rounds_) {
        round.sent.reset();
        hello.claims.push_back(launch);
    }
    for (const auto& [task, folder] : folders_) {
        hello.workspaces.push_back(task);
    }
    return hello;
}

bool AgentMachine::receive() {
    if (from_head.empty()) {
        return false;
    }
    const HeadFrame frame = std::move(from_head.front());
    from_head.pop_front();
    if (const auto* start = std::get_if<frame::Start>(&frame)) {
        rounds_.emplace(start->plan.launch, Round{*start});
        follow(start->plan.launch, 0);
    } else if (const auto* again = std::get_if<frame::Follow>(&frame)) {
        follow(again->launch, again->seq);
    } else if (const auto* stop = std::get_if<frame::Tell>(&frame)) {
        if (const auto round = rounds_.find(stop->launch); round != rounds_.end()) {
            end(round->second, Ending::stopped);
        }
    } else if (const auto* release = std::get_if<frame::Release>(&frame)) {
        rounds_.erase(release->launch);
    } else if (const auto* order = std::get_if<frame::WorkspaceRequest>(&frame)) {
        tend(*order);
    }
    relay();
    return true;
}

void AgentMachine::follow(const std::string& launch, std::int64_t seq) {
    if (const auto round = rounds_.find(launch); round != rounds_.end()) {
        round->second.sent = round->second.sent.value_or(seq);
    } else {
        to_head.emplace_back(frame::Gone{launch, false, "no record"});
    }
}

void AgentMachine::tend(const frame::WorkspaceRequest& order) {
    using Action = frame::WorkspaceRequest::Action;
    frame::WorkspaceReply reply{order.task, order.action};
    if (order.action == Action::release || order.action == Action::remove) {
        folders_.erase(order.task);
    } else if (!folders_.contains(order.task)) {
        reply.error = "it has no workspace";
    } else if (order.action == Action::read_bundle) {
        reply.bytes = folders_.at(order.task).tip;
    } else if (order.action == Action::collect) {
        to_head.emplace_back(frame::WorkspaceReply{.task = order.task,
                                                   .action = order.action,
                                                   .last = false,
                                                   .changed = collect(order.task)});
    }
    to_head.emplace_back(std::move(reply));
}

bool AgentMachine::work() {
    bool any = false;
    for (auto& [launch, round] : rounds_) {
        if (round.has_ended) {
            continue;
        }
        any = true;
        if (round.journal.empty()) {
            begin(round);
        } else {
            constexpr std::array kEndings{Ending::failed, Ending::question};
            end(round, dice_.one_in(4) ? kEndings.at(dice_.below(2)) : Ending::finished);
        }
    }
    relay();
    return any;
}

void AgentMachine::begin(Round& round) {
    const Plan& plan = round.start.plan;
    const std::string first =
        plan.ref ? repo_.page(std::stoi(*plan.ref)).head() : repo_.base.back();
    const Change start = plan.change.value_or(Change{0, first, first, first});
    Folder& folder =
        folders_.emplace(plan.task, Folder{start.base, start.tip, start.merges_base}).first->second;
    round.journal.emplace_back(event::Started{{}, Checkout{"/work", folder.base, ""}});
    if (dice_.one_in(20)) {
        return end(round, Ending::failed);  // Its agent never got the prompt.
    }
    round.journal.emplace_back(event::ConversationStarted{"conversation"});
    witness_.on_heard(round.start);
    if (!folder.is_merging && !dice_.one_in(5)) {
        folder.tip = repo_.commit({folder.tip});
        witness_.on_commit(plan.task, folder.tip);
    }
}

void AgentMachine::end(Round& round, Ending how) {
    if (std::exchange(round.has_ended, true)) {
        return;
    }
    const Plan& plan = round.start.plan;
    // It has a mention, so that pastor would answer itself if it took this for a writer's.
    const std::string words = "@pastor " + witness_.on_ended(plan, how);
    if (how == Ending::finished) {
        round.journal.emplace_back(event::Summarised{"done: " + words});
    }
    if (!round.journal.empty()) {
        round.journal.emplace_back(collect(plan.task));
    }
    round.journal.emplace_back(event::Ended{how, how == Ending::question ? words : ""});
}

event::Changed AgentMachine::collect(TaskId task) {
    Folder& folder = folders_.at(task);
    if (std::exchange(folder.is_merging, false)) {
        folder.tip = repo_.commit({folder.tip, folder.base});
        witness_.on_commit(task, folder.tip);
    }
    if (folder.tip != folder.base) {
        return {true, folder.tip};
    }
    folders_.erase(task);
    return {};
}

void AgentMachine::relay() {
    for (auto& [launch, round] : rounds_) {
        for (auto& sent = round.sent; sent && *sent < std::ssize(round.journal); ++*sent) {
            to_head.emplace_back(frame::Report{launch, *sent + 1, round.journal[*sent]});
        }
    }
}

std::map<TaskId, std::string> AgentMachine::tips() const {
    std::map<TaskId, std::string> tips;
    for (const auto& [task, folder] : folders_) {
        tips[task] = folder.tip;
    }
    return tips;
}

}  // namespace pastor::simulation
