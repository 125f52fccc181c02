#include "runner/keeper/collection.hpp"

#include <fmt/core.h>

#include <csignal>

#include "core/base/memory_file.hpp"
#include "core/base/process.hpp"
#include "runner/round/linux.hpp"

namespace pastor {
namespace {

constexpr Seconds kShortestCollection{10};
constexpr Seconds kLongestCollection = std::chrono::minutes(20);

}  // namespace

Collection::Collection(Loop& loop, const fs::path& claims, const Plan& plan, const StringMap& login,
                       const std::string& subject, Journal& journal, Done done)
    : journal_(journal), done_(std::move(done)), deadline_(loop) {
    const Fd order = file_in_memory(
        encode(HeadFrame(frame::WorkspaceRequest{.task = plan.workspace_owner(),
                                                 .action = frame::WorkspaceRequest::Action::collect,
                                                 .plan = plan,
                                                 .subject = subject})));
    Pipe pipe = make_pipe();
    spawn({{own_executable(), "tend", claims}, login, "/", {order.get(), pipe.write.get(), -1}});
    answers_.emplace(loop, std::move(pipe.read),
                     Stream::Handlers{[this](std::string_view bytes) { on_data(bytes); },
                                      [this] { done_(error_); }});
    const Seconds limit = std::clamp(plan.timeout, kShortestCollection, kLongestCollection);
    give_up_in(limit, "that took more than " + format_duration(limit));
}

void Collection::stop(Seconds grace) { give_up_in(grace, "the task was stopped"); }

void Collection::give_up_in(Seconds delay, const std::string& why) {
    deadline_.set(delay, [this, why] {
        if (!is_answered_) {
            // The second time is for a child that was started during the first.
            signal_descendants(SIGKILL);
            signal_descendants(SIGKILL);
            done_(why);
        }
    });
}

void Collection::on_data(std::string_view bytes) {
    lines_.append(bytes);
    while (const auto line = lines_.next()) {
        const auto answer = std::get<frame::WorkspaceReply>(decode_machine_frame(*line));
        if (answer.changed) {
            journal_.record(*answer.changed);
        } else if (!answer.bytes.empty()) {
            journal_.record(event::Patch{answer.bytes});
        } else if (!std::exchange(is_answered_, true)) {
            error_ = answer.error;
        } else if (answer.error) {
            journal_.warn("after its changes were collected: " + *answer.error);
        }
    }
}

}  // namespace pastor
