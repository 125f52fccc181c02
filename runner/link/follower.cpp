#include "runner/link/follower.hpp"

#include <fmt/core.h>

#include "core/base/sockets.hpp"
#include "runner/round/launch.hpp"
#include "runner/round/linux.hpp"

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
    from_keeper_ = LineBuffer(kMaxMachineFrameBytes);
    if (Fd socket = connect_to(folder_.socket())) {
        const auto on_bytes = [this](std::string_view bytes) { on_data(bytes); };
        // A closed connection is not yet a dead keeper; a refused one is.
        const auto closed = [this] {
            keeper_.reset();
            if (!has_sent_end_) {
                connect();
            }
            on_data({});
        };
        keeper_ =
            std::make_unique<Stream>(loop_, std::move(socket), Stream::Handlers{on_bytes, closed});
    } else if (fs::exists(folder_.socket())) {
        for (const RoundFolder& folder : {folder_, folder_.of_setup()}) {
            kill_marked(fmt::format("{}={}", kRoundVariable, folder.path.string()));
        }
    }
}

void Follower::on_data(std::string_view bytes) {
    from_keeper_.append(bytes);
    while (const auto line = from_keeper_.next()) {
        tail_may_differ_ = tail_may_differ_ || line->empty();
        if (!line->empty()) {
            MachineFrame frame = decode_machine_frame(*line);
            if (passing_.empty() || !std::holds_alternative<frame::Reading>(frame)) {
                passing_.push_back(std::move(frame));
            }
        }
    }
    tail_may_differ_ = tail_may_differ_ || bytes.empty();
    changed_();
}

std::optional<MachineFrame> Follower::next() {
    if (has_sent_end_ || has_said_gone_) {
        return std::nullopt;
    }
    if (!passing_.empty()) {
        MachineFrame frame = std::move(passing_.front());
        passing_.pop_front();
        return frame;
    }
    while (auto report = released_ ? std::nullopt : journal_.next()) {
        last_read_ = report->seq;
        if (std::holds_alternative<event::Output>(report->event)) {
            last_output_ = report->seq;
        }
        if (report->seq > known_) {
            has_sent_end_ = std::holds_alternative<event::Ended>(report->event);
            return std::move(*report);
        }
    }
    if (auto tail =
            std::exchange(tail_may_differ_, false) && !released_ ? read_tail() : std::nullopt) {
        return std::move(*tail);
    }
    if (!keeper_) {
        std::string reason = claims_.cause_of_loss(launch_);
        if (!released_ && journal_.is_damaged()) {
            reason += fmt::format(
                "; after event {} its journal is damaged or from a newer pastor, and is kept as {}",
                last_read_, claims_.keep_journal(launch_).string());
        }
        if (!released_ && folder_.unsent_files()) {
            reason += fmt::format("; its files from $PASTOR_OUT are kept in {}",
                                  folder_.kept_out().string());
        }
        has_said_gone_ = true;
        return frame::Gone{launch_, true, reason};
    }
    return std::nullopt;
}

std::optional<frame::Tail> Follower::read_tail() {
    try {
        if (const auto line = read_file(folder_.tail(), kMaxMachineFrameBytes)) {
            auto tail = std::get<frame::Tail>(decode_machine_frame(*line));
            if (tail.after >= last_output_ && tail.after <= last_read_ && known_ <= last_read_) {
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
