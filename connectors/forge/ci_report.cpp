#include "connectors/forge/ci_report.hpp"

#include "connectors/forge/ci_log.hpp"
#include "connectors/forge/comment.hpp"

namespace pastor::connectors {
namespace {

/// A matrix may fail in dozens of jobs, mostly for one reason. The rest are only named.
constexpr std::size_t kMostLogsRead = 40;
constexpr std::size_t kMostLogsKept = 8;

bool has_any(const CiChecks& found, CiState state) {
    return std::any_of(found.checks.begin(), found.checks.end(),
                       [&](const CiCheck& check) { return check.state == state; });
}

void drop_repeated_logs(std::vector<CiFailure>& failures) {
    std::vector<const CiFailure*> kept;
    for (CiFailure& failure : failures) {
        if (failure.fails_on_base || failure.log.empty()) {
            continue;
        }
        const auto like = std::find_if(kept.begin(), kept.end(), [&](const CiFailure* earlier) {
            return fails_alike(failure.log, earlier->log);
        });
        if (like == kept.end() && kept.size() < kMostLogsKept) {
            kept.push_back(&failure);
        } else {
            failure.same_as = like != kept.end() ? (*like)->name : "";
            failure.log.clear();
        }
    }
}

CiState combined(const CiChecks& found) {
    for (const CiState state : {CiState::pending, CiState::failed, CiState::needs_approval}) {
        if (has_any(found, state)) {
            return state;
        }
    }
    if (found.unread) {
        return CiState::unknown;
    }
    return found.checks.empty() ? CiState::none : CiState::passed;
}

/// The base's own results: at its tip, and where the pull request was last compared with it.
class BaseChecks {
public:
    BaseChecks(Forge& forge, const Pull& pull)
        : forge_(forge), refs_{pull.issue.base_branch, pull.base_commit} {
        std::erase(refs_, "");
    }

    /// `failed` only if it fails there in the same way.
    CiState state_of(const CiFailure& failure) {
        CiState state = CiState::passed;
        for (const std::string& ref : refs_) {
            if (!checks_.contains(ref)) {
                checks_[ref] = forge_.checks_on(ref).checks;
            }
            for (const CiCheck& check : checks_[ref]) {
                if (check.name == failure.name && check.state == CiState::pending) {
                    state = CiState::pending;
                } else if (check.name == failure.name && check.state == CiState::failed &&
                           fails_alike(failure.log, excerpt_of_log(forge_.log_of(check)))) {
                    return CiState::failed;
                }
            }
        }
        return state;
    }

private:
    Forge& forge_;
    Strings refs_;
    std::map<std::string, std::vector<CiCheck>> checks_;
};

}  // namespace

std::optional<std::string> report_ci(Forge& forge, const Pull& pull, bool reads_logs,
                                     PullReport& report) {
    CiChecks found = forge.checks_on(report.head);
    std::erase_if(found.checks, [](const CiCheck& check) {
        return check.name == kStatusContext || check.name == kUncheckedStatusContext;
    });
    if (has_any(found, CiState::failed)) {
        std::erase_if(found.checks, std::mem_fn(&CiCheck::is_cancelled));
    }
    report.ci = combined(found);
    BaseChecks base(forge, pull);
    std::set<std::string> names;
    for (const CiCheck& check : found.checks) {
        if (!reads_logs || check.state != CiState::failed || !names.insert(check.name).second) {
            continue;
        }
        CiFailure failure{check.name,
                          names.size() <= kMostLogsRead ? excerpt_of_log(forge.log_of(check)) : ""};
        const CiState on_base = base.state_of(failure);
        failure.log = without_token(forge, failure.log);
        failure.fails_on_base = on_base == CiState::failed;
        report.awaits_base = report.awaits_base || on_base == CiState::pending;
        report.failures.push_back(std::move(failure));
    }
    drop_repeated_logs(report.failures);
    return found.unread;
}

}  // namespace pastor::connectors
