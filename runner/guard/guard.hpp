#pragma once

#include <deque>

#include "profiles/commands/judge.hpp"
#include "runner/guard/agents_own.hpp"
#include "runner/guard/read_only.hpp"
#include "runner/guard/truncations.hpp"

namespace pastor {

/// Rules on every program that a round starts, however it came to be started.
class Guard {
public:
    struct Round {
        const Plan& plan;
        const RoundContext& context;
        const Judge& judge;
        const RepoInspector& inspector;
        SessionHost& host;
        Session& session;
        /// A process of the round that has started nothing yet, for its view of the files.
        pid_t first;
    };

    Guard(Loop& loop, Fd listener, const Round& round);

    void end_start_up() { own_.end_start_up(); }

    /// Lets each of these commands start once without a second question. It replaces the last.
    void grant(std::vector<Strings> commands, bool by_model) {
        grants_ = std::move(commands);
        granted_by_model_ = by_model;
    }

    /// The last few, oldest first. A file that the system would not start is there as `refused`.
    const std::deque<AuditRecord>& latest_starts() const { return latest_starts_; }

private:
    /// What a person said yes to. It covers the wrappers that pass the same words along.
    struct ApprovedStart {
        std::string rule;
        Strings arguments;
    };
    struct Waiting {
        std::string request;
        std::unique_ptr<Watch> exit;
    };

    Strings watched_programs() const;
    void on_notice(const Notice& notice);
    void on_start(const Notice& notice);
    void remember(const AuditRecord& start);
    void decide(Start& start);
    Ruling rule_on(Start& start);
    std::optional<Strings> git_above(Start& start);
    bool take_grant(const Start& start);
    bool is_approved(Start& start, const Ruling& ruling) const;

    void let_through(Start& start);
    void refuse(Start& start, const std::string& why, bool audited);
    void ask(Start& start, const Ruling& ruling);
    void on_answer(const Notice& notice, const Strings& argv, const ProgramFile::Version& version,
                   const std::string& rule, const Answer& answer);
    void stop_waiting(std::uint64_t notice);
    AuditRecord audit_record_of(const Start& start) const;

    Loop& loop_;
    Round round_;
    AgentsOwn own_;
    std::optional<ReadOnlyStarts> read_only_;
    Programs programs_;
    std::vector<Strings> grants_;
    bool granted_by_model_ = false;
    std::map<ProcessIdentity, ApprovedStart> approved_;
    std::map<std::uint64_t, Waiting> waiting_;
    /// A search of the PATH tries the same command again in each folder that has it.
    std::pair<pid_t, Strings> last_refused_;
    std::deque<AuditRecord> latest_starts_;
    Truncations truncations_{round_.plan, round_.context};
    Listener listener_;
};

}  // namespace pastor
