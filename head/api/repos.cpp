#include "head/views/repos.hpp"

#include "core/api/repo.hpp"
#include "core/base/random.hpp"
#include "head/api/operation.hpp"

namespace pastor::api {
namespace {

/// A survey may have to clone, and cleaning may have to delete much.
constexpr Seconds kRepoOrderTimeout{600};

RepoList::Reply repo_list(Call& call, const RepoList& /*request*/) {
    call.config.require_usable(call.warnings);
    std::vector<RepoRow> rows;
    for (const auto& [name, repo] : call.ledger.config().repos) {
        rows.push_back(repo_view(call.ledger.board(), repo));
    }
    return rows;
}

CurrentRepoUse repo_default(Call& call, const RepoDefault& /*request*/) {
    return {call.ledger.config().use_current_repo};
}

Strings machines_to_ask(const Config& config, const RepoAsk& request) {
    if (request.machine) {
        return {config.machine(*request.machine).name};
    }
    return request.flock ? keys_of(config.flock(*request.flock).members)
                         : names_of(config.machines);
}

/// Fills in the row, and returns whether there is no more to wait for.
bool take_answer(const MachineState& state, const std::string& order, bool expired,
                 MachineRepos& row) {
    if (state.examined && state.examined->id == order) {
        row.survey = state.examined->survey;
        row.caches = state.examined->caches;
        for (const Check& failure : state.examined->checks) {
            row.error = failure.detail;
        }
        return true;
    }
    if (state.channel != Channel::connected) {
        row.error = "it is not connected: " + state.error.value_or("it has not answered yet");
    } else if (expired) {
        row.error = "it did not answer in time";
    }
    return row.error.has_value();
}

LongAnswer<RepoAsk> repo_ask(Call& call, const RepoAsk& request) {
    call.config.require_usable(call.warnings);
    const Board& board = call.ledger.board();
    const std::string order = random_hex(16);
    std::vector<MachineRepos> rows;
    std::vector<std::size_t> awaited;
    for (const auto& name : machines_to_ask(board.config, request)) {
        rows.push_back({name, board.config.machine(name).pool.has_value()});
        if (!rows.back().is_pool) {
            awaited.push_back(rows.size() - 1);
            call.ledger.send(name, frame::Examine{order, {}, request.order});
        }
    }
    call.timeout = kRepoOrderTimeout;
    return [&board, order, rows, awaited](bool expired) mutable -> Next<RepoAsk> {
        std::erase_if(awaited, [&](std::size_t at) {
            return take_answer(board.state_of(rows[at].machine), order, expired, rows[at]);
        });
        return awaited.empty() ? Next<RepoAsk>(rows) : std::nullopt;
    };
}

}  // namespace

Operations repo_operations() {
    return {
        operation(repo_list, Effect::reads),
        operation(repo_default, Effect::reads),
        operation(repo_ask, Effect::changes),
    };
}

}  // namespace pastor::api
