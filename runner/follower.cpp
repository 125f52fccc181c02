#include "runner/follower.hpp"

#include <fmt/core.h>

#include "core/base/sockets.hpp"
#include "runner/linux.hpp"
#include "runner/site.hpp"

namespace pastor {

Follower::Follower(Loop& loop, const Claims& claims, std::string launch, std::int64_t seq,
                   Callback changed)
    : loop_(loop),
      claims_(claims),
      launch_(std::move(launch)),
      folder_(claims.folder(launch_)),
      changed_(std::move(changed)),
      journal_(folder_),
      known_(seq) {
    connect();
}

void Follower::connect() {
    keeper_.reset();
    if (Fd socket = connect_to(folder_.socket())) {
        const auto notified = [this](std::string_view) {
            tail_may_differ_ = true;
            changed_();
        };
        // A closed connection is not yet a dead keeper; a refused one is.
        const auto closed = [this, notified] {
            connect();
            notified({});
        };
        keeper_ =
            std::make_unique<Stream>(loop_, std::move(socket), Stream::Handlers{notified, closed});
    } else if (fs::exists(folder_.socket())) {
        kill_marked(fmt::format("{}={}", kRoundVariable, folder_.path.string()));
    }
}

std::optional<MachineFrame> Follower::next() {
    while (auto report = released_ ? std::nullopt : journal_.next()) {
        last_read_ = report->seq;
        if (std::holds_alternative<event::Output>(report->event)) {
            last_output_ = report->seq;
        }
        if (report->seq > known_) {
            return std::move(*report);
        }
    }
    if (auto tail =
            std::exchange(tail_may_differ_, false) && !released_ ? read_tail() : std::nullopt) {
        return std::move(*tail);
    }
    if (!keeper_) {
        return frame::Gone{launch_, true, claims_.cause_of_loss(launch_)};
    }
    return std::nullopt;
}

std::optional<frame::Tail> Follower::read_tail() {
    try {
        if (const auto line = read_file(folder_.tail(), kMaxMachineFrameBytes)) {
            auto tail = std::get<frame::Tail>(decode_machine_frame(*line));
            if (tail.after >= std::max(last_output_, known_ > last_read_ ? known_ : 0) &&
                tail.after <= last_read_) {
                return tail;
            }
        }
    } catch (const std::exception&) {
        // The tail is not synced, so a power cut may leave anything in its place.
    }
    return std::nullopt;
}

void Follower::tell(const Order& order) {
    if (keeper_) {
        keeper_->write(encode(order));
    }
}

}  // namespace pastor
