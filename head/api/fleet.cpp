#include "head/views/fleet.hpp"

#include <unistd.h>

#include "core/routing/trust.hpp"
#include "head/api/jobs.hpp"
#include "head/api/operation.hpp"
#include "head/outbox/audit_forwarder.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

/// A head that has just started waits this long for its machines' first word before it answers.
constexpr Seconds kFirstWord{3};

Json when_machines_heard(Call& call, std::function<Json()> answer) {
    call.timeout = call.online ? kFirstWord : Seconds(0);
    call.feed = [&board = call.ledger.board(), answer = std::move(answer)](bool expired) {
        const auto& machines = board.config.machines;
        const bool unheard = std::any_of(machines.begin(), machines.end(), [&](const Machine& m) {
            return board.state_of(m.name).channel == Channel::connecting;
        });
        return unheard && !expired ? std::nullopt : std::optional(Json{{"ok", answer()}});
    };
    return {};
}

Json head_view(const Board& board, bool online) {
    return {{"running", online},
            {"pid", online ? Json(::getpid()) : Json()},
            {"version", PASTOR_VERSION},
            {"started_at", online ? Json(format_time(board.head_started)) : Json()}};
}

Json one_machine_view(const Board& board, const std::string& name) {
    Json view = machine_view(board, board.config.machine(name), board.index.load(name));
    view["tasks"] = Json::array();
    for (const auto& [id, task] : board.live) {
        if (task.placed() && task.machine == name) {
            view["tasks"].push_back(id);
        }
    }
    return view;
}

Json trust_view(const Trust& trust) {
    return {
        {"machine", trust.machine}, {"repo", trust.repo}, {"trusted_at", format_time(trust.at)}};
}

}  // namespace

Json ping(Call& call) { return head_view(call.ledger.board(), call.online); }

Json status(Call& call) {
    return when_machines_heard(
        call, [&board = call.ledger.board(), &config = call.config, jobs = job_list(call),
               outbox = call.ledger.job_store().entry_counts(),
               audit = forwarding_view(call.ledger), sandboxes = sandboxes_view(call.ledger),
               unread = Json{{"total", call.ledger.store().inbox_size()},
                             {"troubled", call.ledger.store().troubled_count()}},
               accounts = account_list(call), online = call.online] {
            return Json{{"head", head_view(board, online)},
                        {"config", config.view()},
                        {"machines", machines_view(board, {})},
                        {"tasks", state_counts(board)},
                        {"inbox", unread},
                        {"jobs", jobs},
                        {"outbox", outbox},
                        {"audit", audit},
                        {"accounts", accounts},
                        {"sandboxes", sandboxes}};
        });
}

Json machine_list(Call& call) {
    call.config.require_usable(call.warnings);
    return when_machines_heard(call, [&board = call.ledger.board(), online = call.online,
                                      flock = call.optional<std::string>("flock")] {
        return Json{{"head", head_view(board, online)}, {"machines", machines_view(board, flock)}};
    });
}

Json machine_describe(Call& call) {
    call.config.require_usable(call.warnings);
    return when_machines_heard(
        call, [&board = call.ledger.board(), name = call.required<std::string>("name")] {
            return one_machine_view(board, name);
        });
}

Json machine_cordon(Call& call) {
    call.config.require_usable(call.warnings);
    const std::string name = call.ledger.config().machine(call.required<std::string>("name")).name;
    const auto reason = clip(text_at(call.request, "reason"), 200);
    call.ledger.set_cordon(name,
                           call.required<bool>("cordoned") ? std::optional(reason) : std::nullopt);
    call.wanted_machines = {name};
    return one_machine_view(call.ledger.board(), name);
}

Json flock_list(Call& call) {
    call.config.require_usable(call.warnings);
    Json rows = Json::array();
    for (const auto& flock : call.ledger.config().flocks) {
        rows.push_back(flock_view(call.ledger.board(), flock));
    }
    return rows;
}

Json flock_describe(Call& call) {
    call.config.require_usable(call.warnings);
    return flock_view(call.ledger.board(),
                      call.ledger.config().flock(call.required<std::string>("name")));
}

Json profile_list(Call& call) {
    call.config.require_usable(call.warnings);
    Json rows = Json::array();
    for (const auto& [name, profile] : call.ledger.config().profiles) {
        rows.push_back(profile_view(name, profile));
    }
    return rows;
}

Json profile_describe(Call& call) {
    call.config.require_usable(call.warnings);
    const auto name = call.required<std::string>("name");
    return profile_view(name, call.ledger.config().profile(name));
}

Json trust_set(Call& call) {
    const Trust trust{call.required<std::string>("machine"),
                      actions::repo_key(call.required<std::string>("repo")), call.ledger.now()};
    const bool trusted = call.required<bool>("trusted");
    if (trusted) {
        call.config.require_usable(call.warnings);
        call.ledger.config().machine(trust.machine);
    }
    if (trusted && contains(trust.repo, '{')) {
        call.warnings.emplace_back("braces are taken as they stand; the wildcards are * ** ? [ ]");
    }
    const bool changed = call.ledger.set_trust(trust.machine, trust.repo, trusted);
    if (const auto wider = trust_entry_for(call.ledger.board().trusted, trust.machine, trust.repo);
        wider && !trusted) {
        const std::string remark =
            fmt::format("{} stays trusted by a wildcard, until `pastor trust remove {} {}`",
                        trust.repo, trust.machine, shell_quote(*wider));
        if (!changed) {
            throw Error("usage_error", "{}", remark);
        }
        call.warnings.push_back(remark);
    }
    if (!changed && !trusted) {
        throw Error("not_trusted", "{} is not trusted on {}; see `pastor trust list`", trust.repo,
                    clip(trust.machine, 80));
    }
    return trust_view(trust);
}

Json trust_list(Call& call) {
    Json rows = Json::array();
    for (const auto& trust : call.ledger.store().trust()) {
        Json& row = rows.emplace_back(trust_view(trust));
        row["age_secs"] = seconds_between(trust.at, call.ledger.now());
    }
    return rows;
}

Json stop_head(Call& call) {
    call.stop_head = true;
    return ping(call);
}

Operations fleet_operations() {
    return {
        {"ping", ping, Effect::reads, ForAgents::yes},
        {"status", status, Effect::reads},
        {"serve.stop", stop_head, Effect::changes},
        {"machine.list", machine_list, Effect::reads},
        {"machine.describe", machine_describe, Effect::reads},
        {"machine.cordon", machine_cordon, Effect::changes},
        {"flock.list", flock_list, Effect::reads},
        {"flock.describe", flock_describe, Effect::reads},
        {"profile.list", profile_list, Effect::reads},
        {"profile.describe", profile_describe, Effect::reads},
        {"trust.set", trust_set, Effect::changes},
        {"trust.list", trust_list, Effect::reads},
    };
}

}  // namespace pastor::api
