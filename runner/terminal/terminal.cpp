#include "runner/terminal/terminal.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kSnapshotDelay{300};
/// A program that asks and never reads must not fill the keeper's memory.
constexpr std::size_t kMostUnread = 64 << 10;
/// More than a screen full.
constexpr std::size_t kMostUndrawn = 16 << 10;

}  // namespace

Terminal::Terminal(Loop& loop, const Plan& plan, const Redactor& redactor, Journal& journal,
                   ProcessTree& tree, std::function<void(Picture)> paint)
    : loop_(loop),
      plan_(plan),
      journal_(journal),
      tree_(tree),
      painter_(loop, screen_, redactor, std::move(paint)) {}

void Terminal::start_typer(PromptTyper::Handlers handlers) {
    typer_.emplace(loop_, screen_, adapter_for(plan_.kind).traits, std::move(handlers));
}

void Terminal::on_output(std::string_view bytes) {
    if (!is_drawn_) {
        undrawn_ += bytes.substr(bytes.size() - std::min(bytes.size(), kMostUndrawn));
        if (undrawn_.size() > 2 * kMostUndrawn) {
            undrawn_.erase(0, undrawn_.size() - kMostUndrawn);
        }
        return;
    }
    const std::string answers = screen_.feed(bytes);
    if (plan_.interactive && !answers.empty() && tree_.unread() < kMostUnread) {
        tree_.write(answers);
    }
    painter_.on_change();
    if (typer_) {
        typer_->on_screen_changed();
        if (!snapshot_.pending()) {
            snapshot_.set(kSnapshotDelay, [this] { journal_.show_screen(screen_.text()); });
        }
    }
}

void Terminal::on_view(const order::View& view) {
    if (view.size) {
        screen_.resize(*view.size);
        tree_.resize(view.size->within_limits());
    }
    if (!std::exchange(is_drawn_, true)) {
        on_output(std::exchange(undrawn_, {}));
    }
    painter_.on_view(view);
}

void Terminal::on_keys(const order::Keys& keys) { tree_.write(from_hex(keys.bytes)); }

void Terminal::close() {
    if (typer_) {
        snapshot_.cancel();
        journal_.show_screen("");
        journal_.show(screen_.text());
    }
}

}  // namespace pastor
