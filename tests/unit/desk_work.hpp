#pragma once

#include "tests/unit/desk_api.hpp"

namespace pastor::test {

/// A `DeskApi` whose tasks change a repo. A commit is one digit, forty times.
class DeskWork : public DeskApi {
public:
    explicit DeskWork(const Config& config = config_of("")) : DeskApi(config) { in_worktree(); }

    TaskId start(Strings flags) {
        flags.insert(flags.begin(), {"run", "Work", "--repo", "~/app", "--worktree"});
        return count_at(task_json(flags), "id");
    }

    /// The agent's round ends well, with that commit or with no change.
    void work(TaskId id, std::optional<char> commit) {
        const auto change = ledger.task(id).start;
        report(id, event::Started{
                       {}, Checkout{"/work", change ? change->base : std::string(40, '0'), ""}});
        report(id, event::ConversationStarted{"conversation"});
        report(id, event::Changed{commit.has_value(), commit ? std::string(40, *commit) : ""});
        report(id, event::Ended{Ending::finished});
    }

    /// Its one check ends so.
    void check(TaskId id, int exit_code, const std::string& output = "") {
        report(id, event::Started{});
        report(id, event::Checked{exit_code, output});
        report(id, event::Ended{exit_code == 0 ? Ending::finished : Ending::failed, "", exit_code});
    }

    void send_bundle(TaskId id) {
        receive(machine_of(id),
                frame::WorkspaceReply{.task = id,
                                      .action = frame::WorkspaceRequest::Action::read_bundle,
                                      .bytes = "abcd"});
    }

    std::ptrdiff_t count_of(const std::string& type) const {
        return std::count_if(events.begin(), events.end(), [&](const std::string& line) {
            return text_at(parse_json(line), "type") == type;
        });
    }
};

}  // namespace pastor::test
