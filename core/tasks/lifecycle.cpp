#include "core/tasks/lifecycle.hpp"

#include "core/base/random.hpp"
#include "core/tasks/transitions.hpp"

// The transitions from one status to another.
namespace pastor {
namespace {

std::optional<EventType> event_on_entering(State state) {
    switch (state) {
        case State::queued:
            return EventType::task_queued;
        case State::running:
            return EventType::task_running;
        case State::blocked:
            return EventType::task_blocked;
        case State::waiting:
            return EventType::task_waiting;
        case State::done:
            return EventType::task_done;
        case State::failed:
            return EventType::task_failed;
        case State::stale:
            return EventType::task_stale;
        case State::closed:
            return EventType::task_closed;
        case State::starting:
            break;
    }
    return std::nullopt;
}

TaskEnd judge_ending(const Task& task, Ending how, const std::string& reason, Time now) {
    switch (how) {
        case Ending::finished:
        case Ending::question:
            break;
        case Ending::timed_out:
            return {EndState::stale, reason, now};
        case Ending::failed:
        case Ending::stopped:
        case Ending::lacking:
        case Ending::spent:
        case Ending::limited:
        case Ending::logged_out:
        case Ending::needs_workspace:
            return {EndState::failed, reason, now};
    }
    if (task.setup->summary == SummaryPolicy::require && !task.has_summary_for_round()) {
        return {EndState::failed, "it ended without the summary that is required of it", now};
    }
    return {EndState::done, std::nullopt, now};
}

}  // namespace

StepEffects step(Task& task, const TaskInput& input, Time now) {
    const bool is_new = task.round.number == 0;
    // One that is blocked on a second request is blocked anew.
    const auto standing = [&] {
        const Approval* approval =
            task.block() == Block::approval ? first_for_person(task.status) : nullptr;
        return std::tuple{task.state(), task.block(),
                          approval != nullptr ? approval->asked.request : ""};
    };
    const auto before = standing();
    StepEffects effects;
    std::visit(Transitions(task, now, effects), input.value);
    task.updated_at = now;
    if (const auto event = event_on_entering(task.state());
        event && (is_new || before != standing())) {
        effects.events.push_back(*event);
    }
    return effects;
}

Strings Transitions::clipped(const Strings& sentences) {
    constexpr std::size_t kMost = 20;
    Strings some;
    for (std::size_t at = 0; at < std::min(sentences.size(), kMost); ++at) {
        some.push_back(clip(sentences[at], kMaxReasonChars));
    }
    return some;
}

void Transitions::operator()(const input::AddPrompt& /*added*/) { ++task_.last_round; }

void Transitions::operator()(const input::QueueRound& queue) {
    Round next;
    next.number = task_.round.number + 1;
    next.kind = task_.round.kind == RoundKind::check ? RoundKind::agent : task_.round.kind;
    next.cause = queue.cause;
    Verification& known = task_.verification;
    if (queue.cause != RoundCause::check && queue.cause != RoundCause::review &&
        queue.cause != RoundCause::wait) {
        known.attempts = 0;
    }
    // Once, and not to an interface that a person is about to type into.
    if (known.result == Verification::Result::rejected && !known.feedback.empty() &&
        task_.setup->takes_feedback && queue.cause != RoundCause::takeover) {
        effects_.prompt = std::exchange(known.feedback, {});
    }
    begin_round(std::move(next));
    if (!task_.after.empty() && !task_.is_released) {
        task_.status = status::AwaitingTasks{task_.after};
    }
}

void Transitions::begin_round(Round next) {
    next.launch = new_launch_id(task_.id, next.number);
    next.token = "pastor-" + random_hex(40);
    next.queued_at = now_;
    if (task_.round.number > 0) {
        effects_.rounds.push_back(std::move(task_.round));
    }
    task_.round = std::move(next);
    task_.status = status::Queued{};
}

void Transitions::operator()(const input::Interrupt& interrupt) {
    if (!task_.placed()) {
        return (*this)(input::QueueRound{interrupt.cause});
    }
    placement().interrupted_for = interrupt.cause;
    effects_.orders.emplace_back(order::Stop{});
}

void Transitions::operator()(const input::Renew& renew) {
    Layer& layer = task_.request.edit().layer;
    if (renew.timeout) {
        layer.timeout = renew.timeout;
    }
    const Usage used = task_.total_usage();
    Limits& own = layer.limits;
    Usage& off = task_.written_off;
    if (renew.limits.budget) {
        own.budget = renew.limits.budget;
        off.cost_usd = used.cost_usd;
        off.unpriced_tokens = used.unpriced_tokens;
        off.unpriced_usd = used.unpriced_usd;
    }
    if (renew.limits.max_tokens) {
        own.max_tokens = renew.limits.max_tokens;
        off.input_tokens = used.input_tokens;
        off.output_tokens = used.output_tokens;
        off.cache_write_tokens = used.cache_write_tokens;
    }
    if (renew.limits.max_turns) {
        own.max_turns = renew.limits.max_turns;
        off.turns = used.turns;
    }
}

void Transitions::operator()(const input::RequireContainment& /*require*/) {
    task_.request.edit().needs_containment = true;
}

void Transitions::operator()(const input::Isolate& isolate) {
    task_.request.edit().layer.isolation = isolate.setup->containment.level;
    task_.setup = isolate.setup;
    task_.status = status::Queued{};
}

void Transitions::operator()(const input::Prioritise& prioritise) {
    task_.priority = prioritise.priority;
    task_.priority_from = "task priority";
}

void Transitions::operator()(const input::Summarise& summarise) {
    task_.summary = handed_in_summary(task_.round.number, summarise.text, summarise.source, now_);
    task_.summary->verdict = summarise.verdict;
    task_.summary->title = clip(first_line(summarise.title), kMaxSummaryTitleChars);
}

void Transitions::operator()(const input::Finish& finish) {
    if (finish.state == EndState::done || finish.state == EndState::closed) {
        task_.last_round = task_.round.number;  // Follow-ups that wait are called off.
    }
    TaskEnd end{finish.state, task_.finished() ? task_.error() : finish.error,
                task_.finished_at().value_or(now_),
                task_.has_passed() || (task_.finished() && end_of(task_.status)->had_passed)};
    effects_.unread = finish.state != EndState::closed && task_.traits().is_reported;
    if (task_.placed()) {
        effects_.orders.emplace_back(order::Stop{});
        task_.status = status::Stopping{placement(), std::move(end)};
        return;
    }
    task_.status = status::Finished{std::move(end)};
    if (!task_.round.end) {
        close_round();
    }
}

void Transitions::operator()(const input::Place& place) {
    leave_trust_hold();
    task_.machine = task_.round.machine = place.machine;
    task_.lease = place.lease;
    task_.setup = place.setup;
    task_.status = status::Starting{place.placement};
}

void Transitions::operator()(const input::Wait& wait) {
    leave_trust_hold();
    if (auto* waiting = std::get_if<status::Waiting>(&task_.status)) {
        waiting->why = wait.why;
    } else {
        task_.status = status::Queued{wait.never ? std::optional(wait.why) : std::nullopt};
    }
}

void Transitions::operator()(const input::NeedTrust& need) {
    task_.status = status::AwaitingTrust{need.machines};
}

void Transitions::operator()(const input::EndRound& end) {
    task_.round.exit_code = end.ended.exit_code;
    task_.round.exceeded = end.ended.limit;
    if (task_.workspace && task_.workspace->state == Workspace::State::open) {
        task_.workspace->error =
            fmt::format("its changes were not collected; `pastor task keep {}` tries again",
                        task_name(task_.id));
    }
    if (start_afresh(end.ended)) {
        return;
    }
    const bool had_summary = task_.has_summary_for_round();
    if (const TaskEnd* verdict = end_of(task_.status)) {
        TaskEnd decided = *verdict;
        decided.error = task_.error();
        task_.status = status::Finished{std::move(decided)};
        close_round();
    } else if (const auto cause = placement().interrupted_for) {
        task_.round.end = {State::queued, "it was interrupted", now_};
        return (*this)(input::QueueRound{*cause});
    } else if (task_.round.kind == RoundKind::check) {
        return end_checks(end);
    } else {
        return end_agent_round(end);
    }
    if (!had_summary) {
        task_.summary = summary_from_pane(task_.round.number, end.pane, now_);
    }
}

bool Transitions::start_afresh(const event::Ended& ended) {
    if (!std::holds_alternative<status::Starting>(task_.status)) {
        return false;
    }
    if (ended.how == Ending::lacking || ended.how == Ending::logged_out) {
        task_.round.passed_over[task_.machine.value()] = clip(ended.reason, kMaxReasonChars);
    } else if (ended.how == Ending::needs_workspace && !task_.started_at &&
               task_.request->layer.isolation < Isolation::worktree) {
        task_.request.edit().layer.isolation = Isolation::worktree;
    } else {
        return false;
    }
    task_.round.launch = new_launch_id(task_.id, task_.round.number);
    (*this)(input::TakeBack{});
    return true;
}

void Transitions::end_agent_round(const input::EndRound& end) {
    const std::string reason = clip(end.ended.reason, kMaxReasonChars);
    const bool lacks_summary = !task_.has_summary_for_round();
    const TaskEnd judged = judge_ending(task_, end.ended.how, reason, now_);
    if (lacks_summary) {
        task_.summary = summary_from_pane(task_.round.number, end.pane, now_);
    }
    // Nobody answers a reviewer.
    if (end.ended.how == Ending::question && lacks_summary && !task_.is_helper()) {
        task_.status = status::AwaitingAnswer{
            reason, std::string(last_chars(end.ended.last_words, kMaxSummaryChars))};
        return close_round();
    }
    if (judged.state == EndState::done) {
        task_.round.end = {State::done, std::nullopt, now_};
        if (begin_verifying()) {
            return;
        }
    }
    finish(judged.state, judged.error);
}

void Transitions::finish(EndState state, std::optional<std::string> error) {
    task_.status = status::Finished{{state, std::move(error), now_}};
    effects_.unread = task_.traits().is_reported;
    if (task_.round.end) {
        effects_.rounds.push_back(task_.round);
    } else {
        close_round();
    }
}

void Transitions::operator()(const input::Park& park) {
    const std::string why = clip(park.why, kMaxReasonChars);
    task_.round.end = {State::waiting, why, now_};
    (*this)(input::QueueRound{RoundCause::wait});
    ++task_.waits;
    task_.status = status::Waiting{why};
}

void Transitions::operator()(const input::TakeBack& /*taken*/) {
    task_.round.seq = 0;
    task_.round.machine.reset();
    // A helper on a pool may have been lent its machine.
    const bool is_bound = task_.visit || (task_.is_helper() && task_.lease);
    if (!task_.started_at && !is_bound) {
        task_.machine.reset();
        task_.lease.reset();
    }
    task_.status = status::Queued{};
}

void Transitions::leave_trust_hold() {
    if (task_.block() == Block::trust) {
        effects_.events.push_back(EventType::task_trusted);
    }
}

void Transitions::close_round() {
    task_.round.end = {task_.state(), task_.error(), now_};
    effects_.rounds.push_back(task_.round);
}

}  // namespace pastor
