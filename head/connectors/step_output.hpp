#pragma once

#include "core/base/lines.hpp"
#include "head/connectors/run_log.hpp"
#include "head/connectors/step.hpp"

namespace pastor {

/// Reads what a step prints as the connector protocol, and works out how the step ended.
class StepOutput {
public:
    /// Calls every handler but `on_end`.
    StepOutput(const StepRequest& request, RunLog log, StepHandlers handlers);

    void on_stdout(std::string_view bytes);
    void on_stderr(std::string_view bytes);
    /// A last line needs no newline.
    void flush();

    /// Fails the step, and ignores the rest of its stdout. The program is then to be killed.
    void abort(const std::string& why);
    bool aborted() const { return aborted_; }

    StepResult finish(int wait_status);

    std::optional<std::string> warning() const;
    const RunLog& log() const { return log_; }

private:
    void on_line(std::string_view line);
    void on_message(Json message);
    void skip(std::string_view line, std::string_view why);

    StepHandlers handlers_;
    bool built_in_;
    std::size_t bytes_left_;
    RunLog log_;
    LineBuffer lines_;
    std::string errors_;
    std::string last_error_line_;
    int bad_lines_ = 0;
    std::string first_flaw_;
    std::optional<std::string> warning_;
    std::optional<StepFailure> failure_;
    bool aborted_ = false;
};

}  // namespace pastor
