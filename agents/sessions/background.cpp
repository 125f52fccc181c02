#include "agents/sessions/background.hpp"

#include <fmt/core.h>

#include <utility>

#include "agents/sessions/last_words.hpp"

namespace pastor {
namespace {

constexpr Seconds kShortWait{20};
constexpr Seconds kFirstLongWait = std::chrono::minutes(5);
constexpr Seconds kLongestWait = std::chrono::minutes(30);
constexpr std::size_t kMostListedJobs = 10;

}  // namespace

BackgroundWait::BackgroundWait(Seconds round_timeout)
    : long_wait_(std::clamp(round_timeout / 2, Seconds(1), kFirstLongWait)) {}

void BackgroundWait::on_command(std::string_view line) {
    // Any other command shows that it has gone back to work.
    handed_in_ = line.find("pastor task done") != std::string_view::npos;
    reminded_ = false;
}

bool BackgroundWait::begin(const BackgroundJobs& running, std::string_view last_words, Time now) {
    bool any_new = false;
    bool any_awaited = false;
    for (const BackgroundJob& job : running) {
        any_new = any_new || !asked_.contains(job.id);
        any_awaited = any_awaited || (job.awaited && !asked_.contains(job.id));
    }
    const bool concluded = handed_in_ || question_in(last_words);
    deadline_.reset();
    if ((!running.empty() && says_it_waits(last_words)) || (any_awaited && !concluded)) {
        deadline_ = now + long_wait_;
    } else if (any_awaited || (any_new && !concluded)) {
        deadline_ = now + std::min(kShortWait, long_wait_);
    }
    return active();
}

void BackgroundWait::end_by(Time latest) {
    if (deadline_) {
        deadline_ = std::min(*deadline_, latest);
    }
}

std::string BackgroundWait::check_in(const BackgroundJobs& running) {
    deadline_.reset();
    long_wait_ = std::min(long_wait_ * 2, kLongestWait);
    for (const BackgroundJob& job : running) {
        asked_.insert(job.id);
    }
    return fmt::format(
        "From pastor: still running in the background: {}. If you need a result from that, reply "
        "\"Waiting\" and you will be woken. Otherwise finish now and repeat your last message; "
        "whatever still runs is then stopped.",
        list_jobs(running));
}

std::optional<std::string> BackgroundWait::reminder(std::string_view last_words) {
    if (handed_in_ || !says_it_waits(last_words) || question_in(last_words) ||
        std::exchange(reminded_, true)) {
        return std::nullopt;
    }
    return "From pastor: nothing is left that will wake you. If you need a result, read it now, or "
           "run a command that waits for it. Otherwise finish, and repeat your last message.";
}

std::string list_jobs(const BackgroundJobs& jobs) {
    Strings labels;
    for (const BackgroundJob& job : jobs) {
        if (labels.size() == kMostListedJobs) {
            labels.push_back(fmt::format("and {} more", jobs.size() - kMostListedJobs));
            break;
        }
        labels.push_back(printable_line(clip(job.label, 200)));
    }
    return join(labels, "; ");
}

}  // namespace pastor
