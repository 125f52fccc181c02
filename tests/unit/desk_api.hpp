#pragma once

#include "cmd/cli/endpoint.hpp"
#include "head/api/call.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {

/// A `DeskHead` behind the real API, with the real `pastor task` commands in front of it.
class DeskApi : public DeskHead, public cli::Endpoint {
public:
    struct Run {
        int exit_code;
        std::string out;
        std::string err;
    };

    explicit DeskApi(const Config& config = config_of(""));

    /// As a person on the head's computer would make it.
    Call call_for(const Json& request);

    /// Every line of the answer. A long answer that has to wait fails the test.
    void relay(const Json& request, cli::IfDown if_down, const OnMessage& on_line) override;
    /// The last of them, which has "ok" or "error".
    Json ask(const Json& request);

    /// Runs `pastor task ARGUMENTS`.
    Run task(const Strings& arguments, std::string_view input = "");
    /// The same with `--json`; it must succeed.
    Json task_json(Strings arguments, std::string_view input = "");
    /// The message with which it must fail.
    std::string task_error(const Strings& arguments, std::string_view input = "");

    TaskId shell(const std::string& script, Strings flags = {});
    void cordon(const std::string& machine);

    /// Changes each "ok" on its way, to stand for a head of another release.
    std::function<void(Json&)> edit_reply;

private:
    Fd connect(cli::IfDown /*if_down*/) override { return {}; }

    TemporaryFolder folder_;
    Places places_{folder_.path, folder_.path, folder_.path};
    Loop loop_;
    SavedFiles saved_files_;
    LiveConfig config_{places_.config, store, saved_files_};
    Jobs jobs_{
        loop_, places_, saved_files_, ledger, [this](const Callback& work) { transaction(work); },
        false};
};

}  // namespace pastor::test
