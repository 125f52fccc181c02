#pragma once

#include <thread>

#include "core/base/json_fwd.hpp"
#include "core/base/lines.hpp"
#include "core/base/loop.hpp"
#include "core/base/places.hpp"
#include "core/jobs/connector.hpp"
#include "head/jobs/run_log.hpp"

namespace pastor {

/// What the connector's `.env` sets. Throws if it is broken.
StringMap env_file_of(const Places& places, const std::string& connector);

/// The connector's secrets by name: from its `.env`, and for a built-in one from the head's
/// environment when that file has none of them.
StringMap secrets_of(const Places& places, const Connector& connector);

/// One of a connector's programs, running. Destroying this kills its process group.
class StepRun {
public:
    struct Setting {
        Places places;
        std::optional<std::string> job;
        /// Two runs of one lane never overlap, not even if one belongs to a head that was killed.
        std::string lane;
        /// Gets a copy of the connector's state folder, and leaves no log.
        bool rehearsal = false;
        /// May run and print for ever.
        bool endless = false;
        /// These take the place of any in the connector's `.env`.
        StringMap variables = {};
    };
    struct Failure {
        std::string why;
        /// How long a server asked to be left alone.
        Seconds pause{0};
        /// Only a built-in connector gives one.
        std::string code = {};
    };
    struct Handlers {
        /// Each line but those of type "log" and "error". If this throws `protocol_error` the
        /// line is logged and skipped; anything else fails the run.
        std::function<void(Json line)> line;
        /// The last call. It may destroy the run.
        std::function<void(std::optional<Failure>)> ended;
        /// After the lines of one read.
        Callback paused = [] {};
    };

    /// Throws if the program cannot be started.
    StepRun(Loop& loop, const Connector& connector, const Step& step, const Setting& setting,
            std::string_view input, Handlers handlers);
    StepRun(const StepRun&) = delete;
    StepRun& operator=(const StepRun&) = delete;
    ~StepRun();

    /// A built-in connector's warning; or how many lines were not in the protocol, and what was
    /// wrong with the first.
    std::optional<std::string> complaint() const;

    /// What a rehearsal would have logged.
    const std::string& unwritten_log() const { return log_.unwritten(); }

private:
    void on_output(std::string_view bytes);
    void on_line(std::string_view line);
    void on_errors(std::string_view bytes);
    void on_exit();
    void abort(const std::string& why);

    Handlers handlers_;
    bool built_in_;
    std::size_t bytes_left_;
    RunLog log_;
    fs::path scratch_;
    LineBuffer lines_;
    std::string errors_;
    std::string last_error_line_;
    int bad_lines_ = 0;
    std::string first_flaw_;
    std::optional<std::string> warning_;
    std::optional<Failure> failure_;
    bool aborted_ = false;
    pid_t child_ = 0;
    std::thread waiter_;
    Timer timeout_;
    std::optional<Stream> input_, output_, error_output_, exit_;
};

}  // namespace pastor
