#pragma once

#include <deque>

#include "agents/adapter.hpp"
#include "core/base/loop.hpp"
#include "runner/terminal/screen.hpp"

namespace pastor {

/// Types prompts into an agent's own interface, which takes them no other way but on its command
/// line. This alone reads the screen: to see that the agent is ready, and past its dialogs.
class PromptTyper {
public:
    struct Handlers {
        std::function<void(std::string_view)> write;
        /// Once, before the first prompt is typed.
        Callback ready;
        /// It shows something else than its prompt, which is left to a person.
        Callback stuck;
        /// No hook has told of the first prompt.
        Callback unconfirmed;
    };

    PromptTyper(Loop& loop, const Screen& screen, const Traits& traits, Handlers handlers);

    void type(const std::string& text);
    void on_screen_changed();
    /// As the agent's hooks tell. To be busy is to have taken the last prompt.
    void set_idle(bool idle);
    /// While the agent asks for a permission, which a line's Enter would give.
    void hold(bool held);

private:
    void look();
    void paste_next();
    void press_enter(int attempt);

    const Screen& screen_;
    const Traits& traits_;
    Handlers handlers_;
    std::deque<std::string> waiting_;

    bool ready_ = false;
    bool held_ = false;
    bool idle_ = true;
    bool any_confirmed_ = false;
    /// Whether the last prompt is known to be sent, or nothing will tell.
    bool confirmed_ = false;
    Timer next_check_;
    Timer typing_;
    Timer deadline_;
};

}  // namespace pastor
