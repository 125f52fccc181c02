#include "runner/terminal/prompt_typer.hpp"

namespace pastor {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kGlance{200};
/// An Enter that follows a paste at once is taken for a part of it.
constexpr milliseconds kAfterPaste{300};
constexpr Seconds kInterfaceTimeout{60};
/// A busy interface drops keys, or takes an Enter for a part of the paste before it.
constexpr Seconds kPressAgain{2};
constexpr int kMostEnters = 15;

/// A first character such as `!` or `/` would make a command of it, and a last word with an `@`
/// would open a menu.
std::string as_paste(const std::string& text) {
    const bool is_command = trim(text).find_first_of("!/#?") == 0;
    return std::string("\033[200~") + (is_command ? "The task: " : "") + printable(trim(text)) +
           " \033[201~";
}

}  // namespace

PromptTyper::PromptTyper(Loop& loop, const Screen& screen, const Traits& traits, Handlers handlers)
    : screen_(screen),
      traits_(traits),
      handlers_(std::move(handlers)),

      next_check_(loop),
      typing_(loop),
      deadline_(loop) {
    deadline_.set(kInterfaceTimeout, handlers_.stuck);
}

void PromptTyper::type(const std::string& text) {
    waiting_.push_back(text);
    paste_next();
}

void PromptTyper::set_idle(bool idle) {
    idle_ = idle;
    any_confirmed_ = any_confirmed_ || !idle;
    confirmed_ = confirmed_ || !idle;
}

void PromptTyper::hold(bool held) {
    held_ = held;
    paste_next();
}

void PromptTyper::on_screen_changed() {
    if (!ready_ && !next_check_.pending()) {
        next_check_.set(kGlance, [this] { look(); });
    }
}

void PromptTyper::look() {
    const std::string shown = screen_.text();
    for (const auto& [mark, keys] : traits_.dialogs) {
        if (shown.find(mark) != std::string::npos) {
            handlers_.write(keys);
            return next_check_.set(kPressAgain, [this] { look(); });
        }
    }
    ready_ = screen_.has_mode(kBracketedPaste) && !shown.empty() &&
             shown.find(traits_.prompt_mark) != std::string::npos;
    if (ready_) {
        deadline_.cancel();
        handlers_.ready();
        paste_next();
    }
}

void PromptTyper::paste_next() {
    if (ready_ && !held_ && !typing_.pending() && !waiting_.empty()) {
        handlers_.write(as_paste(waiting_.front()));
        confirmed_ = !traits_.has_hooks || !idle_;
        waiting_.pop_front();
        typing_.set(kAfterPaste, [this] { press_enter(1); });
    }
}

void PromptTyper::press_enter(int attempt) {
    if (attempt > 1 && confirmed_) {
        return paste_next();
    }
    if (attempt > kMostEnters) {
        return any_confirmed_ ? paste_next() : handlers_.unconfirmed();
    }
    if (!held_) {
        handlers_.write("\r");
    }
    typing_.set(confirmed_ ? kAfterPaste : kPressAgain,
                [this, next = held_ ? attempt : attempt + 1] { press_enter(next); });
}

}  // namespace pastor
