#include "head/connectors/step_output.hpp"

#include "connectors/steps.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxStepLineBytes = 8 << 20;
constexpr std::size_t kMaxStepOutputBytes = 64 << 20;
constexpr std::size_t kLongestErrorLine = 64 << 10;
constexpr int kMostBadLines = 10'000;

StepFailure::Kind failure_kind_of(const std::string& code) {
    if (code == connectors::kNeedsReview) {
        return StepFailure::Kind::needs_review;
    }
    return code == connectors::kNeedsFix ? StepFailure::Kind::needs_fix
                                         : StepFailure::Kind::transient;
}

}  // namespace

StepOutput::StepOutput(const StepRequest& request, RunLog log, StepHandlers handlers)
    : handlers_(std::move(handlers)),
      built_in_(request.connector.built_in()),
      bytes_left_(request.endless || built_in_ ? SIZE_MAX : kMaxStepOutputBytes),
      log_(std::move(log)),
      lines_(kMaxStepLineBytes) {}

std::optional<std::string> StepOutput::warning() const {
    if (bad_lines_ > 0) {
        return fmt::format("{} lines skipped ({})", bad_lines_, first_flaw_);
    }
    return warning_;
}

void StepOutput::abort(const std::string& why) {
    if (!std::exchange(aborted_, true)) {
        failure_ = {why};
    }
}

void StepOutput::on_stdout(std::string_view bytes) {
    if (aborted_) {
        return;
    }
    if (bytes.size() > bytes_left_) {
        return abort("it printed more than the limit of 64 MiB");
    }
    bytes_left_ -= bytes.size();
    try {
        lines_.append(bytes);
        for (auto line = lines_.next(); line && !aborted_; line = lines_.next()) {
            on_line(trim(*line));
        }
        handlers_.on_pause();
    } catch (const std::exception& failure) {
        abort(failure.what());
    }
}

void StepOutput::on_line(std::string_view line) {
    if (line.empty()) {
        return;
    }
    if (!line.starts_with('{')) {
        return skip(line, "not a JSON object");
    }
    if (!Json::accept(line)) {
        return skip(line, "not valid JSON");
    }
    try {
        on_message(parse_json(line));
    } catch (const Json::exception&) {
        skip(line, "a field has the wrong type");
    } catch (const Error& flaw) {
        if (flaw.code() != "protocol_error") {
            throw;
        }
        skip(line, flaw.what());
    }
}

void StepOutput::on_message(Json message) {
    const std::string type = text_at(message, "type");
    if (type == "log") {
        log_.add(fmt::format("{}: {}", text_at(message, "level"), text_at(message, "message")));
        if (built_in_ && text_at(message, "level") == "warn") {
            warning_ = log_.clean(text_at(message, "message"));
        }
    } else if (type == "error") {
        failure_ = {text_at(message, "message"), Seconds(message.value("retry_after", 0L)),
                    failure_kind_of(built_in_ ? text_at(message, "code") : "")};
    } else {
        handlers_.on_line(std::move(message));
    }
}

void StepOutput::skip(std::string_view line, std::string_view why) {
    log_.add(fmt::format("skipped a line ({}): {}", why, line));
    if (++bad_lines_ == 1) {
        first_flaw_ = why;
    }
    if (bad_lines_ > kMostBadLines) {
        abort(fmt::format("it printed more than {} lines that are not in the protocol",
                          kMostBadLines));
    }
}

void StepOutput::on_stderr(std::string_view bytes) {
    errors_ += bytes;
    // Whole lines, so that a secret is not split between two entries.
    const std::size_t whole =
        errors_.size() > kLongestErrorLine ? errors_.size() : errors_.rfind('\n') + 1;
    if (const std::string_view text = trim(std::string_view(errors_).substr(0, whole));
        !text.empty()) {
        log_.add(text);
        last_error_line_ = last_lines(text, 1);
    }
    errors_.erase(0, whole);
}

void StepOutput::flush() {
    on_stdout("\n");
    on_stderr("\n");
}

StepResult StepOutput::finish(int wait_status) {
    if (wait_status != 0 && !failure_) {
        failure_ = {fmt::format("it ended with {}{}{}", describe_exit(wait_status),
                                last_error_line_.empty() ? "" : ": ", last_error_line_)};
    }
    if (failure_) {
        log_.add("failed: " + failure_->why);
        failure_->why = clip(log_.clean(failure_->why), 700);
    }
    return {failure_, warning()};
}

}  // namespace pastor
