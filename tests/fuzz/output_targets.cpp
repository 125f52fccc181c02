#include "agents/sessions/last_words.hpp"
#include "runner/checks/check_session.hpp"
#include "runner/round/pane.hpp"
#include "runner/terminal/screen.hpp"
#include "runner/walls/error_lines.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/deaf_host.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

/// What a viewer has after the pictures that it was sent.
using ViewedRows = std::map<int, std::vector<std::pair<std::string, Style>>>;

void view_changes(Screen& screen, ScreenSize size, ViewedRows& rows) {
    const Picture picture = screen.take_picture({});
    require(picture.size == size && picture.cursor_x >= 0 && picture.cursor_x < size.columns &&
                picture.cursor_y >= 0 && picture.cursor_y < size.rows,
            "the cursor is on the screen");
    rows.erase(rows.lower_bound(size.rows), rows.end());
    for (const ScreenRow& row : picture.rows) {
        std::string text;
        rows[row.y].clear();
        for (const Span& span : row.spans) {
            text += span.text;
            rows[row.y].emplace_back(span.text, span.style);
        }
        require(printable_line(text) == text, "a row holds no control character");
        require(
            std::cmp_less_equal(display_width(text), size.columns) || has_text(text, "[redacted]"),
            "a row fits the screen");
    }
}

/// Each part between NUL bytes begins with two bytes that give the screen a new size.
void terminal(std::string_view input) {
    Screen whole;
    Screen pieced;
    ViewedRows from_whole;
    ViewedRows from_pieces;
    for (const std::string& part : split(input, '\0')) {
        const auto side = [&](std::size_t at, int most) {
            return static_cast<unsigned char>(part[at]) % most;
        };
        const ScreenSize size = ScreenSize{side(0, 32), side(1, 8)}.within_limits();
        const std::string_view bytes =
            std::string_view(part).substr(std::min<std::size_t>(2, part.size()));
        whole.resize(size);
        pieced.resize(size);
        std::string answers;
        for (const std::string_view piece : pieces_of(bytes)) {
            answers += pieced.feed(piece);
            view_changes(pieced, size, from_pieces);
        }
        require(whole.feed(bytes) == answers, "the answers do not depend on the pieces");
        whole.mark_all_changed();
        view_changes(whole, size, from_whole);
        view_changes(pieced, size, from_pieces);
        require(from_whole == from_pieces, "the changes add up to the whole screen");
    }
    Pane pane({});
    pane.feed(input);
    pane.close();
    require(!contains(pane.take(), '\033'), "a pane holds no escape");
}

struct CheckWatcher : DeafHost {
    void show(std::string_view text) override { shown += text; }
    void report(const RoundEvent& event) override {
        const auto& checked = std::get<event::Checked>(event);
        require(checked.output.size() <= 4 * kFailureChars && !contains(checked.output, '\033'),
                "a check's output is short and plain");
        codes.push_back(checked.exit_code);
    }

    std::string shown;
    std::vector<std::optional<int>> codes;
};

void watch_checks(const std::vector<std::string_view>& pieces, CheckWatcher& host) {
    static const CheckRun run{CheckSubject::change, {"make", "make test", "make lint"}, {}};
    static const RoundContext context{};
    const auto session = open_check_session(run, context, host);
    session->begin();
    for (const std::string_view piece : pieces) {
        session->on_output(piece);
    }
    require(host.codes.size() <= run.commands.size(), "no check ends twice");
}

void check_marks(std::string_view input) {
    const std::string output = fmt::format("{}\n{}7\n", input, kCheckEnded);
    CheckWatcher whole;
    CheckWatcher pieced;
    watch_checks({output}, whole);
    watch_checks(pieces_of(output), pieced);
    require(whole.shown == pieced.shown && whole.codes == pieced.codes,
            "the checks do not depend on the pieces");
    require(whole.codes.size() == 3 || (!whole.codes.empty() && whole.codes.back() == 7),
            "no output hides the mark that follows it");
}

void check_error_line(const std::string& line, const std::string& before) {
    require(without_colours(line).size() <= line.size() &&
                (contains(line, '\033') || without_colours(line) == line),
            "only escapes are taken out");
    if (const auto error = file_error_in(line, before)) {
        require(may_hold_file_error(line), "the quick test misses no error");
        for (const std::string& path : error->paths) {
            require(has_text(line, path) || has_text(before, path),
                    "a path is one that was printed");
        }
    }
}

/// What pastor looks for in the words of a task: file errors, and questions.
void task_words(std::string_view input) {
    const auto [line, before] = halves(input);
    check_error_line(line, before);
    if (const auto question = question_in(input)) {
        require(!question->empty() && trim(input).ends_with(*question),
                "a question is the end of its message");
    }
    require(!says_it_waits(fmt::format("{} I am waiting for you.", input)),
            "to wait for a person is not to wait for a command");
}

}  // namespace

Targets output_targets() {
    return {{"terminal",
             {terminal,
              {"tf\033[2J\033[3;4H\033[1;38;5;200mwide "
               "世界\033[2L\033[5@\033[?1049h\033[2;4r\033]0;t\a\r\n\t\b\033M",
               "jd\033[4he\u0301\033[3b\0337\033(0lqk\033[48:2::1:2:3m\033[1K\033[2P\033[6n" +
                   std::string(1, '\0') + "ec\0338\033[?7l\033[2S\033[3X\033c"}}},
            {"check_marks",
             {check_marks,
              {"ok\n\036pastor-check-ended 0\n\033[31mno\r\036x\036pastor-check-ended 127\n"}}},
            {"task_words",
             {task_words,
              {"cp: cannot create ‘/a b’: \033[1mPermission denied (os error 13)",
               "  Read-only file system\nfailed to create `/x/y`",
               "Error: EACCES: open '/a' -> \"/b\"", "rm: /a b: Device or resource busy",
               "Why so? Because of “x”, e.g. it.\n```\na?\n```\n> b\nShall I？\n1. Yes\n- No",
               "Please confirm. Anything else? I'll wait."}}}};
}

}  // namespace pastor::fuzz
