#include "agents/enforcement/verdict.hpp"
#include "core/routing/trust.hpp"
#include "head/api/operation.hpp"
#include "head/state/submission.hpp"
#include "head/views/fleet.hpp"

namespace pastor::api {
namespace {

ProfileList::Reply profile_list(Call& call, const ProfileList& /*request*/) {
    call.config.require_usable(call.warnings);
    std::vector<ProfileRow> rows;
    for (const auto& [name, profile] : call.ledger.config().profiles) {
        rows.push_back(profile_view(name, profile));
    }
    return rows;
}

ProfileRow profile_describe(Call& call, const ProfileDescribe& request) {
    call.config.require_usable(call.warnings);
    return profile_view(request.name, call.ledger.config().profile(request.name));
}

PolicyRuling policy_test(Call& call, const PolicyTest& test) {
    call.config.require_usable(call.warnings);
    const Task task = actions::draft(call.ledger.board(), {test.request, "-", {}});
    const Ruling ruling =
        verdict_on(test.command, *task.setup, task.request->repo.value_or("~/pastor-tasks"));
    return {name_of(ruling.decision), ruling.rule,      ruling.notes, task.flock,
            task.setup->profile,      task.setup->agent};
}

TrustRow trust_set(Call& call, const TrustSet& request) {
    TrustRow trust{request.machine, actions::repo_key(request.repo),
                   format_time(call.ledger.now())};
    if (request.trusted) {
        call.config.require_usable(call.warnings);
        call.ledger.config().machine(trust.machine);
    }
    if (request.trusted && contains(trust.repo, '{')) {
        call.warnings.emplace_back("braces are taken as they stand; the wildcards are * ** ? [ ]");
    }
    const bool changed = call.ledger.set_trust(trust.machine, trust.repo, request.trusted);
    if (const auto wider = trust_entry_for(call.ledger.board().trusted, trust.machine, trust.repo);
        wider && !request.trusted) {
        const std::string remark =
            fmt::format("{} stays trusted by a wildcard, until `pastor trust remove {} {}`",
                        trust.repo, trust.machine, shell_quote(*wider));
        if (!changed) {
            throw Error("usage_error", "{}", remark);
        }
        call.warnings.push_back(remark);
    }
    if (!changed && !request.trusted) {
        throw Error("not_trusted", "{} is not trusted on {}; see `pastor trust list`", trust.repo,
                    clip(trust.machine, 80));
    }
    return trust;
}

TrustList::Reply trust_list(Call& call, const TrustList& /*request*/) {
    std::vector<TrustRow> rows;
    for (const Trust& trust : call.ledger.store().trust()) {
        rows.push_back({trust.machine, trust.repo, format_time(trust.at),
                        seconds_between(trust.at, call.ledger.now())});
    }
    return rows;
}

}  // namespace

Operations permission_operations() {
    return {
        operation(profile_list, Effect::reads), operation(profile_describe, Effect::reads),
        operation(policy_test, Effect::reads),  operation(trust_set, Effect::changes),
        operation(trust_list, Effect::reads),
    };
}

}  // namespace pastor::api
