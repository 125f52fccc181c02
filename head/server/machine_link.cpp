#include "head/server/machine_link.hpp"

#include "core/base/error.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstBackOff{200};
constexpr milliseconds kProgressGap{200};
constexpr Seconds kLongestBackOff{30};
/// A link that lasted this long was a good one, and the back-off starts afresh.
constexpr Seconds kSteady{10};
constexpr Seconds kLeastGapWhenHurried{2};
constexpr Seconds kLongestConnect{15};
/// Time to install the runner over a slow line, however short the timeout of a live link.
constexpr Seconds kLeastTimeToGreet{30};
constexpr int kPingsPerTimeout = 3;

/// What a machine may say, in lines and KiB, at once and then in each second. Events and streams
/// have limits of their own.
constexpr double kChatterAtOnce = 100'000;
constexpr double kChatterInASecond = 10'000;

}  // namespace

struct MachineLink::Attempt {
    Attempt(Loop& loop, const Runners& runners, const Bootstrap::Target& target)
        : bootstrap(runners, target), silence(loop), next_ping(loop) {}

    Bootstrap bootstrap;
    Timer silence;
    Timer next_ping;
    LineBuffer lines{kMaxMachineFrameBytes};
    std::shared_ptr<WireNotes> notes;
    std::optional<Stream> stream;
    std::vector<MachineFrame> frames;
    bool greeted = false;
    double chatter_left = kChatterAtOnce;
    /// When the head was last done with it: keeping a slow head busy earns no credit.
    Clock::time_point heard_at = Clock::now();

    void credit_quiet() {
        const std::chrono::duration<double> quiet = Clock::now() - heard_at;
        chatter_left = std::min(kChatterAtOnce, chatter_left + quiet.count() * kChatterInASecond);
    }

    void count_chatter(std::size_t bytes) {
        chatter_left -= 1 + static_cast<double>(bytes) / 1024;
        if (chatter_left < 0) {
            throw Error("protocol_error", "it sent more than {} lines or KiB a second",
                        kChatterInASecond);
        }
    }
};

MachineLink::MachineLink(Loop& loop, DialQueue& dials, Address address, const Runners& runners,
                         Bootstrap::Target target, Seconds timeout, Handlers handlers)
    : loop_(loop),
      address_(std::move(address)),
      runners_(runners),
      target_(std::move(target)),
      timeout_(timeout),
      handlers_(std::move(handlers)),
      back_off_(kFirstBackOff),
      redial_(loop),
      first_turn_(dials.join([this] { connect(); })) {}

MachineLink::~MachineLink() = default;

std::string MachineLink::carrier() const { return attempt_->notes->carrier(); }

void MachineLink::set_timeout(Seconds timeout) {
    if (std::exchange(timeout_, timeout) != timeout && attempt_ && attempt_->greeted) {
        expect_word();
        ping();
    }
}

void MachineLink::send(const HeadFrame& frame) {
    if (attempt_ && attempt_->greeted) {
        attempt_->stream->write(encode(frame));
    }
}

std::vector<MachineFrame> MachineLink::take_frames() {
    return attempt_ ? std::exchange(attempt_->frames, {}) : std::vector<MachineFrame>{};
}

void MachineLink::mark_processed() { attempt_->heard_at = Clock::now(); }

void MachineLink::hurry() {
    if (!attempt_ && back_off_ > 2 * kLeastGapWhenHurried) {
        redial_.set(dialled_at_ + kLeastGapWhenHurried - Clock::now(), [this] { connect(); });
    }
}

void MachineLink::connect() {
    dialled_at_ = Clock::now();
    try {
        attempt_ = std::make_unique<Attempt>(loop_, runners_, target_);
        Attempt& attempt = *attempt_;
        Wire wire = dial(address_, std::min(timeout_, kLongestConnect), handlers_.withheld());
        attempt.notes = wire.notes;
        const auto ended = [this, &attempt] {
            drop(Error("runtime_error", "{}", explain_failure(address_, attempt.notes->errors())));
        };
        attempt.stream.emplace(
            loop_, std::move(wire.socket),
            Stream::Handlers{[this](std::string_view bytes) { on_data(bytes); }, ended});
        attempt.stream->write(attempt.bootstrap.opening());
        expect_word();
    } catch (const std::exception& failure) {
        drop(failure);
    }
}

void MachineLink::on_data(std::string_view bytes) {
    try {
        Attempt& attempt = *attempt_;
        std::vector<MachineFrame>& frames = attempt.frames;
        attempt.credit_quiet();
        attempt.lines.append(bytes);
        while (const auto line = attempt.lines.next()) {
            if (attempt.bootstrap.done()) {
                frames.push_back(decode_machine_frame(*line));
                const auto* flow = std::get_if<frame::Flow>(&frames.back());
                if (!std::holds_alternative<frame::Report>(frames.back())) {
                    attempt.count_chatter(flow != nullptr ? 0 : line->size());
                }
            } else {
                attempt.count_chatter(line->size());
                const bool was_uploading = attempt.bootstrap.uploads();
                std::string reply = attempt.bootstrap.on_line(*line);
                const std::size_t size = reply.size();
                attempt.stream->hand_over(std::move(reply));
                if (attempt.bootstrap.uploads() != was_uploading) {
                    follow_upload(size, size);
                }
            }
        }
        if (!frames.empty()) {
            if (!std::exchange(attempt.greeted, true)) {
                // Whatever the login printed explains no later failure.
                attempt.notes->clear_errors();
                first_turn_.reset();
                ping();
            }
            expect_word();
            handlers_.received();
        }
        mark_processed();
    } catch (const std::exception& failure) {
        drop(failure);
    }
}

/// A slow line is no silent machine, for as long as it takes more.
void MachineLink::follow_upload(std::size_t size, std::size_t left_before) {
    const std::size_t left = attempt_->stream->unwritten();
    if (left < left_before) {
        expect_word();
    }
    if (left > 0) {
        attempt_->next_ping.set(kProgressGap, [this, size, left] { follow_upload(size, left); });
    }
    handlers_.installing(static_cast<int>(100 * (size - left) / size));
}

/// TCP and libssh both take a frozen peer for a live one, so only a frame counts.
void MachineLink::expect_word() {
    const Seconds limit = attempt_->greeted ? timeout_ : std::max(timeout_, kLeastTimeToGreet);
    attempt_->silence.set(limit, [this, limit] {
        drop(Error("timeout", "it did not answer for {}", format_duration(limit)));
    });
}

void MachineLink::ping() {
    send(frame::Ping{timeout_ * kPingsPerTimeout});
    const milliseconds gap = milliseconds(timeout_) / kPingsPerTimeout;
    attempt_->next_ping.set(gap, [this, too_late = Clock::now() + 2 * gap] {
        if (Clock::now() > too_late) {
            expect_word();  // The silence was the head's own.
        }
        ping();
    });
}

void MachineLink::drop(const std::exception& why) {
    if (attempt_ && attempt_->greeted && Clock::now() - dialled_at_ > kSteady) {
        back_off_ = kFirstBackOff;
    }
    attempt_.reset();
    first_turn_.reset();
    redial_.set(back_off_, [this] { connect(); });
    back_off_ = std::min<Clock::duration>(back_off_ * 2, kLongestBackOff);
    handlers_.down(why);
}

}  // namespace pastor
