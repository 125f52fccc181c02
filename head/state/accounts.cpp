#include "head/state/accounts.hpp"

#include "agents/adapter.hpp"
#include "core/api/events.hpp"
#include "core/base/json.hpp"
#include "core/tasks/input.hpp"

namespace pastor::accounts {
namespace {

using std::chrono::minutes;

/// For a limit that names no reset, by how often in a row it has been met.
constexpr std::array kBackOff{minutes(1), minutes(5), minutes(15), minutes(60)};
/// The longest of any subscription's limits.
constexpr Seconds kLongestHold = std::chrono::days(8);
constexpr Seconds kLoginRetry = minutes(15);
/// Over a week of those, and an end to what a lying machine can cause.
constexpr int kMostRounds = 1000;

Seconds wait_for(const Task& task, const event::Ended& why) {
    if (why.how == Ending::logged_out) {
        return kLoginRetry;
    }
    // A reset that proves too early is believed less and less.
    return why.resets_in
               ? std::clamp(*why.resets_in, Seconds(1 << std::min(task.waits, 12)), kLongestHold)
               : kBackOff.at(std::min<std::size_t>(task.waits, kBackOff.size() - 1));
}

std::optional<std::string> used_up_daily(const Ledger& ledger, const Task& task) {
    const auto daily =
        ledger.board().accounts.daily(ledger.config(), task.flock, task.setup->provider);
    return daily && daily->used_up() ? std::optional(daily->name + " is used up") : std::nullopt;
}

}  // namespace

void charge(Ledger& ledger, TaskId id, const Charge& charge, bool reached_model) {
    const Task task = ledger.apply(id, input::Spend{charge.usage, reached_model});
    ledger.book(task, charge);

    const auto daily = ledger.board().accounts.daily(ledger.config(), task.flock, std::nullopt);
    if (!daily || !daily->used_up()) {
        return;
    }
    std::vector<TaskId> on_own_logins;
    for (const auto& [other_id, other] : ledger.board().live.in_memory()) {
        if (other.flock == task.flock && other.placed() && !other.placement()->halt &&
            !other.setup->provider && adapter_for(other.setup->kind).converses()) {
            on_own_logins.push_back(other_id);
        }
    }
    for (const TaskId other : on_own_logins) {
        ledger.apply(other, input::Halt{{Ending::spent, daily->name + " is used up"}});
    }
}

void on_head_start(Ledger& ledger) {
    for (const ReplyInFlight& reply : ledger.store().take_replies_in_flight()) {
        if (ledger.store().has_task(reply.task)) {
            charge(ledger, reply.task, reply.estimate);
        }
    }
}

void hold(Ledger& ledger, const Task& task, const event::Ended& why) {
    const std::string account = account_of(*task.setup, task.machine.value());
    const auto& holds = ledger.board().accounts.holds;
    const bool is_new = !holds.contains(account);
    Hold hold = is_new ? Hold{} : holds.at(account);
    hold.cause = why.how == Ending::logged_out ? Hold::Cause::login : hold.cause;
    hold.until = std::max<Time>(hold.until, ledger.now() + wait_for(task, why));
    hold.why = clip(why.reason, 600);
    if (why.how == Ending::logged_out) {
        hold.why += fmt::format(", then `pastor account release {}`", account);
    }
    if (const std::string model = task.setup->model.value_or(""); !contains(hold.models, model)) {
        hold.models.push_back(model);
    }
    ledger.set_hold(account, hold);
    if (is_new) {
        ledger.record(EventType::account_held, task,
                      api::HoldDetail{account, hold.cause, format_time(hold.until), hold.why});
    }
}

std::optional<std::string> out_of_money(const Ledger& ledger, const Task& task) {
    const auto own = task.overspent(task.setup->limits);
    return own ? own : used_up_daily(ledger, task);
}

bool judge_end(Ledger& ledger, const Task& task, event::Ended& ended) {
    const bool resumes =
        adapter_for(task.setup->kind).traits.resumes && task.round.number < kMostRounds;
    const bool gave_up = ended.how == Ending::failed && ended.exit_code;
    const bool of_account = ended.how == Ending::limited || ended.how == Ending::logged_out;
    if (task.finished() || !task.started_at || task.round.kind == RoundKind::check ||
        task.placement()->interrupted_for) {
        return false;
    }
    const Placement& placement = *task.placement();
    if (placement.halt && (ended.how != Ending::finished || !resumes)) {
        ended = *placement.halt;
    } else if (of_account && !task.setup->provider) {
        hold(ledger, task, ended);
    } else if (of_account) {
        ended.how = Ending::failed;  // Of a provider, only the gateway's word counts.
        return false;
    } else if (gave_up && placement.cut_off) {
        ended.reason = "it lost its model while the link was down";
        return resumes;
    } else if (ended.how != Ending::spent) {
        return false;
    }
    const auto own = ended.how == Ending::spent ? task.overspent(task.setup->limits) : std::nullopt;
    ended.reason = own.value_or(ended.reason);
    // A keeper knows what was left of a daily budget when its round began, which may be yesterday.
    const bool is_daily = placement.halt || used_up_daily(ledger, task) ||
                          (task.setup->has_daily_budget &&
                           local_date(task.round.queued_at) != local_date(ledger.now()));
    return resumes && !own && (ended.how != Ending::spent || is_daily);
}

}  // namespace pastor::accounts
