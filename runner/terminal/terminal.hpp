#pragma once

#include "runner/round/journal.hpp"
#include "runner/round/process_tree.hpp"
#include "runner/terminal/painter.hpp"
#include "runner/terminal/prompt_typer.hpp"

namespace pastor {

/// The keeper's side of a round that runs on a terminal: its screen, and those who watch or type.
class Terminal {
public:
    Terminal(Loop& loop, const Plan& plan, const Redactor& redactor, Journal& journal,
             ProcessTree& tree, std::function<void(Picture)> paint);

    /// For an agent that shows its own interface. Its screen then ends the pane.
    void start_typer(PromptTyper::Handlers handlers);
    PromptTyper* typer() { return typer_ ? &*typer_ : nullptr; }

    void on_output(std::string_view bytes);
    void on_view(const order::View& view);
    void on_keys(const order::Keys& keys);
    /// Leaves an interface's last screen in the pane.
    void close();

private:
    Loop& loop_;
    const Plan& plan_;
    Journal& journal_;
    ProcessTree& tree_;
    Screen screen_;
    /// A plain command's screen is drawn, from the end of its output, once somebody looks.
    bool is_drawn_ = plan_.interactive;
    std::string undrawn_;
    Painter painter_;
    std::optional<PromptTyper> typer_;
    Timer snapshot_{loop_};
};

}  // namespace pastor
