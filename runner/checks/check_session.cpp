#include "runner/checks/check_session.hpp"

#include <fmt/core.h>

#include <charconv>

#include "agents/sessions/endings.hpp"
#include "runner/round/pane.hpp"

namespace pastor {
namespace {

constexpr Pane::Limits kCheckOutputLimits{0, 8 * kFailureChars};
constexpr std::size_t kLongestMark = kCheckEnded.size() + 4;

class CheckSession : public Session {
public:
    CheckSession(const CheckRun& run, const RoundContext& context, SessionHost& host)
        : run_(run), context_(context), host_(host) {}

    void begin() override { begin_check(); }

    void on_output(std::string_view bytes) override {
        held_ += bytes;
        std::string_view rest = held_;
        while (!rest.empty()) {
            const std::string_view text = rest.substr(0, rest.find(kCheckEnded[0], 1));
            const auto line_end = rest.substr(0, kLongestMark).find('\n');
            if (rest[0] == kCheckEnded[0] && line_end == std::string_view::npos &&
                rest.size() < kLongestMark) {
                break;  // The rest of a mark may follow.
            }
            if (rest.starts_with(kCheckEnded) && line_end != std::string_view::npos &&
                next_ < run_.commands.size()) {
                end_check(rest.substr(kCheckEnded.size(), line_end - kCheckEnded.size()));
                rest.remove_prefix(line_end + 1);
            } else {
                take(text);
                rest.remove_prefix(text.size());
            }
        }
        held_ = std::string(rest);
    }

    void on_errors(std::string_view bytes) override { take(bytes); }
    void on_refusal(const std::string& told) override { output_.feed(fmt::format("[{}]\n", told)); }

    event::Ended on_exit(int wait_status) override { return left_with("its checks", wait_status); }

private:
    /// Output from any other files would pass for that of the change.
    bool shows_output() const { return run_.subject == CheckSubject::change; }

    void take(std::string_view text) {
        output_.feed(text);
        if (shows_output() && !text.empty()) {
            host_.show(text);
            is_in_line_ = !text.ends_with('\n');
        }
    }

    std::string command() const { return printable_line(clip(trim(run_.commands.at(next_)), 300)); }

    void begin_check() {
        output_ = Pane(kCheckOutputLimits);
        output_.redact_with(context_.redactor);
        if (shows_output() && next_ < run_.commands.size()) {
            host_.show(fmt::format("[check: {}]\n", command()));
        }
    }

    void end_check(std::string_view digits) {
        int code = 1;
        std::from_chars(digits.data(), digits.data() + digits.size(), code);
        static constexpr std::array kOn{"", " on the base", " with the old tests",
                                        " with the new tests, on the base"};
        host_.show(fmt::format("{}[check {}{}: {}]\n",
                               std::exchange(is_in_line_, false) ? "\n" : "",
                               code == 0 ? "passed" : fmt::format("failed with exit code {}", code),
                               kOn.at(static_cast<std::size_t>(run_.subject)), command()));
        output_.close();
        const std::string text = code != 0 && shows_output() ? output_.take() : "";
        host_.report(event::Checked{
            code, std::string(last_chars(last_lines(text, kFailureLines), kFailureChars))});
        ++next_;
        begin_check();
    }

    const CheckRun& run_;
    const RoundContext& context_;
    SessionHost& host_;
    std::size_t next_ = 0;
    std::string held_;
    Pane output_{kCheckOutputLimits};
    bool is_in_line_ = false;
};

}  // namespace

std::unique_ptr<Session> open_check_session(const CheckRun& run, const RoundContext& context,
                                            SessionHost& host) {
    return std::make_unique<CheckSession>(run, context, host);
}

}  // namespace pastor
