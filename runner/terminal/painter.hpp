#pragma once

#include "core/base/loop.hpp"
#include "core/protocol/frames.hpp"
#include "runner/terminal/screen.hpp"

namespace pastor {

/// Sends a screen's changes to whoever watches. It sends one picture for each that is asked for, so
/// a slow link skips what it would be late for, and an unwatched screen costs no traffic.
class Painter {
public:
    Painter(Loop& loop, Screen& screen, const Redactor& redactor, std::function<void(Picture)> send)
        : screen_(screen), redactor_(redactor), send_(std::move(send)), pause_(loop) {}

    void on_view(const order::View& view) {
        if (view.whole) {
            screen_.mark_all_changed();
        }
        wanted_ = true;
        changed_ = changed_ || view.whole;
        paint();
    }

    void on_change() {
        changed_ = true;
        paint();
    }

private:
    void paint() {
        if (!wanted_ || !changed_ || pause_.pending()) {
            return;
        }
        Picture picture = screen_.take_picture(redactor_);
        wanted_ = false;
        changed_ = screen_.has_changes();
        send_(std::move(picture));
        pause_.set(std::chrono::milliseconds(8), [this] { paint(); });
    }

    Screen& screen_;
    const Redactor& redactor_;
    std::function<void(Picture)> send_;
    Timer pause_;
    bool wanted_ = false;
    bool changed_ = false;
};

}  // namespace pastor
