#pragma once

#include "runner/keeper/confinement.hpp"
#include "runner/keeper/pending_approvals.hpp"
#include "runner/keeper/round_clock.hpp"
#include "runner/keeper/usage_meter.hpp"
#include "runner/round/process_tree.hpp"
#include "runner/terminal/terminal.hpp"

namespace pastor {

/// A round's agent, from its start until its last process is gone. It joins the agent's session to
/// its processes, its terminal, the round's clock and the journal.
class AgentRun : public SessionHost {
public:
    struct Handlers {
        std::function<void(Picture)> paint;
        std::function<void(const event::Ended&)> ended;
    };

    AgentRun(Loop& loop, const Plan& plan, const RoundContext& context, Journal& journal,
             Handlers handlers);

    /// Starts the agent, or the process that will become it, and returns its id.
    pid_t start_tree(const Launch& launch);
    bool has_tree() const { return tree_.has_value(); }
    /// `confinement` is null for a round that has none.
    Session& open_session(Confinement* confinement);
    /// Starts the clock, and lets the agent work.
    void begin();

    /// `line` is the text that `hook` was read from.
    void on_hook(const Json& hook, std::string_view line, const HookReply& reply);
    void obey(const Order& order);
    /// Ends the round in this way, unless its end is decided already. `stop` gives the agent a
    /// moment to wind up, and `kill` does not.
    void stop(const event::Ended& verdict);
    void kill(const event::Ended& verdict);

    void show(std::string_view text) override { journal_.show(text); }
    void announce(std::string_view line) override;
    void report(const RoundEvent& event) override { journal_.record(event); }
    void write(std::string_view bytes) override { tree_->write(bytes); }
    void end_input() override { tree_->close_input(); }
    void dismiss() override;
    void abort(const std::string& reason) override { kill({Ending::failed, reason}); }
    void audit(AuditRecord record) override;
    void type(const std::string& prompt) override;
    void set_idle(bool idle) override;
    Usage spend(const std::string& model, const Usage& usage) override {
        return usage_.add(model, usage);
    }
    void price_the_rest(const std::string& model, double dollars) override {
        usage_.price_the_rest(model, dollars);
    }
    bool may_go_on() override;
    void halt(const event::Ended& why) override;
    std::string ask(event::Asked asked, OnAnswer answered) override;
    void withdraw(const std::string& request) override { approvals_.withdraw(request); }
    Ruling predict(const Strings& words, const fs::path& cwd) override;
    void grant(std::vector<Strings> commands, bool by_model) override;
    void end_start_up() override;

private:
    const Adapter& adapter() const { return adapter_for(plan_.kind); }
    Guard* guard() { return confinement_ != nullptr ? confinement_->guard() : nullptr; }
    PromptTyper* typer() { return terminal_ ? terminal_->typer() : nullptr; }
    PromptTyper::Handlers typer_handlers(bool has_prompt);
    void on_data(void (Session::*stream)(std::string_view), std::string_view bytes);
    void with_hints(Strings (Hints::*read)(std::string_view), std::string_view text,
                    const Callback& deliver);
    void or_abort(const Callback& work);
    void set_asking(bool asking);
    void tick();
    void on_tree_ended(int wait_status, std::size_t survivors);

    Loop& loop_;
    const Plan& plan_;
    const RoundContext& context_;
    Journal& journal_;
    Handlers handlers_;
    PendingApprovals approvals_;
    RoundClock clock_;
    UsageMeter usage_{plan_, journal_};
    Timer ticker_{loop_};
    Confinement* confinement_ = nullptr;
    std::unique_ptr<Session> session_;
    std::optional<ProcessTree> tree_;
    std::optional<Terminal> terminal_;
    /// Set when the keeper, not the agent, decides how the round ends.
    std::optional<event::Ended> verdict_;
    bool halted_ = false;
    bool aborted_ = false;
};

}  // namespace pastor
