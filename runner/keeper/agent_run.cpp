#include "runner/keeper/agent_run.hpp"

#include "core/base/overloaded.hpp"
#include "runner/checks/check_session.hpp"

namespace pastor {
namespace {

/// How long an agent gets to report its cost when it is stopped, and to exit when it is done.
constexpr Seconds kWindUp{2};
constexpr Seconds kExitGrace{10};

}  // namespace

AgentRun::AgentRun(Loop& loop, const Plan& plan, const RoundContext& context, Journal& journal,
                   Handlers handlers)
    : loop_(loop),
      plan_(plan),
      context_(context),
      journal_(journal),
      handlers_(std::move(handlers)),
      approvals_(loop, plan, journal, [this](bool asking) { set_asking(asking); }),
      clock_(loop, plan, journal, [this](const event::Ended& why) { stop(why); }) {}

pid_t AgentRun::start_tree(const Launch& launch) {
    const auto output = [this](std::string_view bytes) {
        if (terminal_) {
            terminal_->on_output(bytes);
        }
        if (typer() == nullptr) {
            with_hints(&Hints::on_output, bytes, [&] { on_data(&Session::on_output, bytes); });
        }
    };
    const bool on_terminal = plan_.interactive || (!adapter().converses() && !plan_.is_scratch);
    tree_.emplace(
        loop_, launch, on_terminal,
        ProcessTree::Handlers{
            output, [this](std::string_view bytes) { on_data(&Session::on_errors, bytes); },
            [this](int status, std::size_t survivors) { on_tree_ended(status, survivors); }});
    if (on_terminal) {
        terminal_.emplace(loop_, plan_, context_.redactor, journal_, *tree_, handlers_.paint);
    }
    return tree_->program();
}

Session& AgentRun::open_session(Confinement* confinement) {
    confinement_ = confinement;
    session_ = plan_.check ? open_check_session(*plan_.check, context_, *this)
                           : adapter().open(plan_, context_, *this);
    return *session_;
}

void AgentRun::begin() {
    if (adapter().traits.counts_usage) {
        tick();
    }
    clock_.start();
    or_abort([&] {
        if (confinement_ != nullptr) {
            session_->before_start([this] { confinement_->release(); });
        }
        session_->begin();
    });
}

void AgentRun::on_hook(const Json& hook, std::string_view line, const HookReply& reply) {
    tree_->catch_up();
    with_hints(&Hints::about, line, [&] { or_abort([&] { session_->on_hook(hook, reply); }); });
}

void AgentRun::obey(const Order& order) {
    std::visit(Overloaded{
                   [&](const order::Stop&) {
                       stop({Ending::stopped, "it was stopped"});
                   },
                   [&](const order::Answer& answer) { approvals_.answer(answer); },
                   [&](const order::Input& input) {
                       clock_.on_person();
                       or_abort([&] { session_->on_input(input); });
                   },
                   [&](const order::Keys& keys) {
                       clock_.on_person();
                       if (terminal_) {
                           terminal_->on_keys(keys);
                       }
                   },
                   [&](const order::View& view) {
                       if (terminal_) {
                           terminal_->on_view(view);
                       }
                   },
                   [&](const order::Ask& request) { ask(request.asked, [](const Answer&) {}); },
                   [](const order::Reply&) {},
                   [](const order::Connect&) {},
               },
               order);
}

void AgentRun::stop(const event::Ended& verdict) {
    if (!verdict_) {
        verdict_ = verdict;
        tree_->end_after(session_->interrupt() ? kWindUp : Seconds(0));
    }
}

void AgentRun::kill(const event::Ended& verdict) {
    verdict_ = verdict_.value_or(verdict);
    aborted_ = true;
    tree_->kill();
}

void AgentRun::announce(std::string_view line) {
    tree_->catch_up_on_terminal();
    show(fmt::format("[{}]\n", line));
    if (terminal_ && typer() == nullptr) {
        terminal_->on_output(fmt::format("[{}]\r\n", printable_line(context_.redactor(line))));
    }
}

void AgentRun::dismiss() {
    clock_.stop();
    tree_->close_input();
    tree_->end_after(kExitGrace);
}

void AgentRun::audit(AuditRecord record) {
    clock_.on_activity();
    journal_.note(std::move(record));
}

void AgentRun::type(const std::string& prompt) {
    if (typer() == nullptr) {
        terminal_.value().start_typer(typer_handlers(!prompt.empty()));
    }
    if (!prompt.empty()) {
        typer()->type(prompt);
    }
}

void AgentRun::set_idle(bool idle) {
    typer()->set_idle(idle);
    clock_.set_idle(idle);
}

bool AgentRun::may_go_on() {
    if (usage_.is_used_up()) {
        halt({Ending::spent, "it has used its allowance"});
    }
    return !halted_;
}

/// With no time to wind up, in which it could ask its model again.
void AgentRun::halt(const event::Ended& why) {
    if (!plan_.api && !verdict_) {
        verdict_ = why;
        halted_ = true;
        tree_->end_after(Seconds(0));
    }
}

std::string AgentRun::ask(event::Asked asked, OnAnswer answered) {
    tree_->catch_up_on_terminal();
    return approvals_.ask(std::move(asked), [this, answered](const Answer& answer) {
        or_abort([&] { answered(answer); });
    });
}

Ruling AgentRun::predict(const Strings& words, const fs::path& cwd) {
    return confinement_ != nullptr ? confinement_->predict(words, cwd) : Ruling{};
}

void AgentRun::grant(std::vector<Strings> commands, bool by_model) {
    if (guard() != nullptr) {
        guard()->grant(std::move(commands), by_model);
    }
}

void AgentRun::end_start_up() {
    if (guard() != nullptr) {
        guard()->end_start_up();
    }
}

PromptTyper::Handlers AgentRun::typer_handlers(bool has_prompt) {
    const auto ready = [this, has_prompt] {
        end_start_up();
        clock_.set_idle(!has_prompt && adapter().traits.has_hooks);
    };
    const auto unconfirmed = [this] {
        abort(plan_.kind + " took no prompt, or does not run the keeper's checks");
    };
    return {[this](std::string_view keys) { write(keys); }, ready,
            [this] { clock_.set_idle(true); }, unconfirmed};
}

void AgentRun::on_data(void (Session::*stream)(std::string_view), std::string_view bytes) {
    clock_.on_activity();
    if (session_) {
        or_abort([&] { (*session_.*stream)(bytes); });
    } else {
        show(bytes);
    }
}

/// The session gets them first, so that its answer to a hook in `text` can carry them.
void AgentRun::with_hints(Strings (Hints::*read)(std::string_view), std::string_view text,
                          const Callback& deliver) {
    Hints* hints = confinement_ != nullptr ? confinement_->hints() : nullptr;
    const Strings found = hints != nullptr ? (hints->*read)(text) : Strings{};
    for (const auto& hint : found) {
        session_->on_refusal(hint);
    }
    deliver();
    for (const auto& hint : found) {
        show(fmt::format("[{}]\n", hint));
    }
}

/// An agent that cannot be understood cannot be checked, so it does not run on.
void AgentRun::or_abort(const Callback& work) {
    try {
        if (!aborted_) {
            work();
        }
    } catch (const std::exception& failure) {
        abort(fmt::format("the keeper could not go on: {}", failure.what()));
    }
}

void AgentRun::set_asking(bool asking) {
    clock_.set_asking(asking);
    if (typer() != nullptr) {
        typer()->hold(asking);
    }
}

void AgentRun::tick() {
    ticker_.set(Seconds(1), [this] {
        or_abort([&] { session_->on_tick(); });
        tick();
    });
}

void AgentRun::on_tree_ended(int wait_status, std::size_t survivors) {
    if (terminal_) {
        terminal_->close();
    }
    if (survivors > 0) {
        show(fmt::format("\n[pastor: {} processes could not be killed]\n", survivors));
    }
    if (const auto said = session_ ? "" : std::string(trim(journal_.last_lines(1)));
        !said.empty()) {
        verdict_.value().reason += ": " + clip(said, 400);  // Why its walls did not go up.
    }
    if (session_) {
        or_abort([&] { session_->count_usage(); });
    }
    event::Ended ended = verdict_ ? *verdict_ : session_->on_exit(wait_status);
    if (ended.how == Ending::logged_out && !plan_.api) {
        ended.reason +=
            fmt::format("; run `{}` on {}", adapter().login_command(context_.environment),
                        plan_.about.at("machine"));
    }
    clock_.stop();
    ticker_.cancel();
    handlers_.ended(ended);
}

}  // namespace pastor
