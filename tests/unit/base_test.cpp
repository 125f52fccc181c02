#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/tasks/summary.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("durations may be compound, and nothing else passes") {
    CHECK(parse_duration("1h30m") == Seconds(5400));
    CHECK(format_duration(Seconds(90061)) == "1d1h1m1s");
    CHECK(format_age(Seconds(5400)) == "1h");
    for (const char* bad : {"", "90", "1.5h", "-1s", "1m1h", "1h1h", "h", "1 h", "99999999999d"}) {
        CHECK_FALSE(parse_duration(bad));
    }
}

TEST_CASE("printable text keeps what is text and escapes what is not") {
    CHECK(printable("a\tb\né🐑") == "a\tb\né🐑");
    CHECK(printable("\x1b[2J\r\x7f\xc2\x9b\xff") == "\\x1b[2J\\x0d\\x7f\\u009b\\xff");
    CHECK(printable_line("a\nb") == "a\\nb");
    CHECK(display_width("a🐑é") == 4);
}

TEST_CASE("text is cut between characters and lines") {
    CHECK(clip("🐑🐑🐑", 3) == "🐑🐑🐑");
    CHECK(clip("🐑🐑🐑🐑", 3) == "🐑🐑…");
    CHECK(last_chars("a🐑é", 2) == "🐑é");
    CHECK(last_lines("a\nb\nc\n", 2) == "b\nc\n");
    CHECK(last_lines("a\n\nc", 2) == "\nc");
    CHECK(last_lines("a\n", 5) == "a\n");
    CHECK(first_line("\n  title \r\nbody") == "title");
}

TEST_CASE("a quoted word reaches a real shell unchanged") {
    const std::string word = "it's \"$(x)\" `y` \\ ~ * \n;";
    CHECK(capture({{"/bin/sh", "-c", "printf %s " + shell_quote(word)}}, Seconds(30)).output ==
          word);
}

TEST_CASE("lines come out the same wherever the stream is cut") {
    const std::string stream = "one\n\nthree\nrest";
    for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
        LineBuffer buffer(5);
        Strings lines;
        for (const auto& piece : {stream.substr(0, cut), stream.substr(cut)}) {
            buffer.append(piece);
            while (const auto line = buffer.next()) {
                lines.emplace_back(*line);
            }
        }
        CHECK(lines == Strings{"one", "", "three"});
        buffer.append("xx");
        CHECK(code_thrown_by([&] { buffer.next(); }) == "too_large");
    }
}

TEST_CASE("JSON may nest only so deep, but brackets in strings do not count") {
    const auto nested = [](std::size_t depth) {
        return std::string(depth, '[') + std::string(depth, ']');
    };
    CHECK(parse_json(nested(kMaxJsonDepth)).is_array());
    CHECK(code_thrown_by([&] { parse_json(nested(kMaxJsonDepth + 1)); }) == "protocol_error");
    CHECK(parse_json("\"\\\"" + nested(100) + "\"").is_string());
}

TEST_CASE("a summary's outcome is its first word") {
    CHECK(name_of(outcome_of("**Done.** All fine")) == "done");
    CHECK(name_of(outcome_of("\nNOTHING TO DO")) == "nothing to do");
    CHECK(name_of(outcome_of("partial: half\ndone")) == "partial");
    CHECK(name_of(outcome_of("not done")) == "unknown");
    CHECK(name_of(outcome_of("donezo")) == "unknown");
}

}  // namespace pastor::test
