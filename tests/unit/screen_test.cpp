#include "runner/terminal/screen.hpp"

#include <random>

#include "core/base/json.hpp"
#include "head/api/screens.hpp"
#include "tests/unit/support.hpp"

namespace pastor {

TEST_CASE("a screen stays within its size, whatever it is sent") {
    const Strings pieces{"\033[", "\033[?", "\033", "\033]", ";",      ":",    "1",  "9",  "65535",
                         "1049",  "h",      "l",    "羊",    "\u0301", "\xe7", "\r", "\n", "\t",
                         "\b",    "\a",     "word", "4",     "38;2",   "(0",   "7",  "8"};
    std::mt19937 random(1);
    Screen screen;
    std::size_t widest = 0;
    for (int step = 0; step < 100'000; ++step) {
        screen.feed(random() % 4 == 0 ? std::string(1, static_cast<char>('@' + random() % 63))
                                      : pieces[random() % pieces.size()]);
        if (step % 100 == 0) {
            const ScreenSize size{static_cast<int>(random() % 12), static_cast<int>(random() % 6)};
            screen.resize(size);
            const std::string text = screen.text();
            REQUIRE(printable(text) == text);
            for (const auto& row : split(text, '\n')) {
                widest = std::max(widest, display_width(row));
                REQUIRE(std::cmp_less_equal(display_width(row), size.within_limits().columns));
            }
        }
    }
    CHECK(widest == 11);
}

TEST_CASE("half of a wide character is never left") {
    Screen screen;
    screen.feed("羊羊\033[2Gx");
    CHECK(screen.text() == " x羊\n");
}

TEST_CASE("a screen of the most colours goes in frames that the head takes") {
    Screen screen;
    screen.resize({100'000, 100'000});
    for (int cell = 0; cell < ScreenSize::kMostColumns * ScreenSize::kMostRows; ++cell) {
        screen.feed(fmt::format("\033[1;38;2;255;255;{0};48;2;255;255;{0}m\"", cell % 256));
    }
    std::size_t rows = 0;
    while (screen.has_changes()) {
        const Picture picture = screen.take_picture({});
        REQUIRE(encode(MachineFrame(frame::Painted{"", picture})).size() < kMaxMachineFrameBytes);
        rows += picture.rows.size();
    }
    CHECK(rows == ScreenSize::kMostRows);
}

TEST_CASE("only a task's own machine paints its screen") {
    Screens screens([](const std::string&, const HeadFrame&) {});
    Task task;
    task.machine = "own";
    task.round.launch = new_launch_id(7, 1);
    const auto copy = screens.watch(7);
    copy->follow(task);
    const frame::Painted painted{task.round.launch,
                                 {{}, 0, 0, {}, {{0, {{"x", {}}}}, {-1, {}}, {9999, {}}}}};

    std::int64_t version = 0;
    screens.on_painted("other", painted);
    CHECK_FALSE(copy->since(version));
    screens.on_painted("own", painted);
    CHECK(copy->since(version).value().rows.size() == 1);
}

TEST_CASE("a control character with no width is not taken for an accent") {
    Screen screen;
    screen.feed("a\u009b\u202e\u202ce\u0301");
    CHECK(screen.text() == "ae\u0301\n");
}

}  // namespace pastor
