#include "core/base/overloaded.hpp"
#include "core/tasks/transitions.hpp"

// The transitions within a round that a machine has.
namespace pastor {
namespace {

constexpr std::size_t kMaxOpenRequests = 64;

const Approval* find_open(const Task& task, const std::string& request) {
    for (const Approval& approval : task.approvals()) {
        if (request.empty() ? approval.awaits_person()
                            : !approval.answer && request == approval.asked.request) {
            return &approval;
        }
    }
    return nullptr;
}

}  // namespace

const Approval& open_request(const Task& task, const std::string& request) {
    if (const Approval* approval = task.finished() ? nullptr : find_open(task, request)) {
        return *approval;
    }
    if (!request.empty()) {
        throw Error("not_blocked", "{} has no open request {}; see `pastor approvals`",
                    task_name(task.id), clip(request, 40));
    }
    throw Error(
        "not_blocked", "{} is {} and is not asking for permission{}", task_name(task.id),
        name_of(task.state()),
        task.block() == Block::question ? "; answer its question with `pastor task send`" : "");
}

Placement& Transitions::placement() {
    if (Placement* found = placement_of(task_.status)) {
        return *found;
    }
    throw std::logic_error(task_name(task_.id) + " is on no machine");
}

void Transitions::run() {
    if (auto* starting = std::get_if<status::Starting>(&task_.status)) {
        task_.status = status::Running{std::move(starting->placement)};
    }
}

void Transitions::note_start(const event::Started& started) {
    Round& round = task_.round;
    round.walls = started.walls;
    if (started.agent_version) {
        round.agent_version = clip(*started.agent_version, 40);
    }
    round.warnings = clipped(joined_without_repeats(round.warnings, started.warnings));
    round.started_at = round.started_at.value_or(now_);
    task_.started_at = task_.started_at.value_or(now_);
    if (started.checkout && !task_.traits().is_scratch) {
        (*this)(input::OpenWorkspace{*started.checkout});
    }
    run();
}

void Transitions::operator()(const input::Progress& progress) {
    task_.round.seq = progress.seq;
    task_.round.bytes += progress.cost;
}

void Transitions::operator()(const input::Report& report) {
    (*this)(report.progress);
    std::visit(
        Overloaded{
            [&](const event::Started& started) { note_start(started); },
            [&](const event::Changed& changed) {
                if (!task_.traits().is_scratch) {
                    (*this)(input::Collect{changed});
                }
            },
            [&](const event::Checked& checked) {
                if (task_.round.checked.size() < task_.checks().size()) {
                    task_.round.checked.push_back(
                        {checked.exit_code,
                         std::string(last_chars(checked.output, kFailureChars))});
                }
            },
            [&](const event::TestsCompared& tests) {
                if (task_.round.kind == RoundKind::check &&
                    task_.round.subject == CheckSubject::change) {
                    task_.verification.proof = Proof{{clipped(tests.changed), tests.tests_a_fix}};
                }
            },
            [&](const event::ConversationPiece& piece) {
                task_.has_saved_conversation = piece.is_last;
            },
            [&](const event::ConversationStarted& conversing) {
                if (!task_.traits().is_scratch) {
                    task_.conversation = first_chars(conversing.conversation, 200);
                    task_.round.delivered = true;
                }
            },
            [&](const event::Asked& asked) {
                run();
                if (auto& approvals = placement().approvals; approvals.size() < kMaxOpenRequests) {
                    approvals.push_back(
                        {asked, {}, task_.setup->oversight.asks_a_model() && !asked.needs_person});
                }
            },
            [&](const event::Resolved& settled) {
                run();
                std::erase_if(placement().approvals, [&](const Approval& approval) {
                    return approval.asked.request == settled.request;
                });
            },
            [&](const event::Summarised& summarised) {
                // The code that a check runs does not speak for the agent.
                if (task_.round.kind != RoundKind::check) {
                    (*this)(input::Summarise{summarised.text, Summary::Source::agent,
                                             summarised.verdict, summarised.title});
                }
            },
            [&](const event::Silence& silence) {
                placement().silent_since.reset();
                if (silence.begins) {
                    placement().silent_since = now_ - task_.setup->silent_after;
                    effects_.events.push_back(EventType::task_silent);
                }
            },
            [&](const event::Idle& idle) {
                run();
                if (auto* running = std::get_if<status::Running>(&task_.status)) {
                    running->idle = idle.begins;
                }
            },
            [&](const event::Warned& warned) {
                task_.round.warnings.push_back(warned.text);
                task_.round.warnings = clipped(task_.round.warnings);
            },
            // The head stores these beside the task, or turns them into other inputs.
            [&](const event::Output&) { effects_.only_progress = true; },
            [&](const event::Patch&) { effects_.only_progress = true; },
            [&](const event::ServiceOutput&) { effects_.only_progress = true; },
            [&](const event::FilePiece&) { effects_.only_progress = true; },
            [&](const event::Audited&) { effects_.only_progress = true; },
            [&](const event::Spent&) { effects_.only_progress = true; },
            [](const event::Ended&) {},
        },
        report.event);
}

void Transitions::operator()(const input::Answer& given) {
    const auto at = &open_request(task_, given.answer.request) - placement().approvals.data();
    Approval& approval = placement().approvals[at];
    order::Answer& answer = approval.answer.emplace(given.answer);
    answer.request = approval.asked.request;
    if (answer.allow && !answer.by_model && approval.asked.tool == kNetworkTool) {
        placement().opened.push_back(approval.asked.detail);
    }
    effects_.orders.emplace_back(answer);
    effects_.events.push_back(answer.allow ? EventType::task_approved : EventType::task_refused);
}

void Transitions::operator()(const input::PassToPerson& passed) {
    for (Approval& approval : placement().approvals) {
        if (!approval.answer && approval.asked.request == passed.request) {
            approval.with_model = false;
            approval.asked.notes.push_back(passed.note);
        }
    }
}

void Transitions::operator()(const input::Reconnect& /*reconnect*/) {
    placement().stranded = false;
    placement().cut_off = task_.setup->provider.has_value();
}

void Transitions::operator()(const input::Strand& /*strand*/) { placement().stranded = true; }

void Transitions::operator()(const input::Spend& spend) {
    task_.usage = task_.usage.value_or(Usage{}) += spend.usage;
    task_.round.usage = task_.round.usage.value_or(Usage{}) += spend.usage;
    task_.waits = 0;
    if (spend.reached_model && task_.placed()) {
        placement().cut_off = false;
    }
}

void Transitions::operator()(const input::Halt& halt) {
    if (task_.placed() && !placement().halt) {
        placement().halt = halt.why;
        effects_.orders.emplace_back(order::Stop{});
    }
}

}  // namespace pastor
