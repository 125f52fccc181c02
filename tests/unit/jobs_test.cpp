#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/jobs/prompts.hpp"
#include "core/jobs/schedule.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

Time at(const std::string& text) { return parse_time(text + ":00Z").value(); }

/// The next `count` runs in UTC, to the minute.
Strings runs_after(const char* expression, const char* zone, const char* start, int count) {
    const Cron cron(expression, zone);
    Strings runs;
    for (Time time = at(start); std::ssize(runs) < count;) {
        time = cron.next_after(time);
        runs.push_back(format_time(time).substr(0, 16));
    }
    return runs;
}

Json with_value(const std::string& value) {
    return {{"item", {{"v", value}}}, {"job", {{"name", "nightly"}}}};
}

}  // namespace

TEST_CASE("cron takes names, ranges and steps, and either day field is enough") {
    CHECK(runs_after("0 9 * JAN-feb Fri-sun", "UTC", "2026-12-25T00:00", 4) ==
          Strings{"2027-01-01T09:00", "2027-01-02T09:00", "2027-01-03T09:00", "2027-01-08T09:00"});
    CHECK(runs_after("10/25 0 * * *", "UTC", "2027-01-01T00:10", 2) ==
          Strings{"2027-01-01T00:35", "2027-01-02T00:10"});
    CHECK(runs_after("0 0 5 * 7", "UTC", "2027-01-01T00:00", 3) ==
          Strings{"2027-01-03T00:00", "2027-01-05T00:00", "2027-01-10T00:00"});
    CHECK(runs_after("0 0 29 2 *", "UTC", "2027-01-01T00:00", 1) == Strings{"2028-02-29T00:00"});
    CHECK(runs_after("@daily", "Pacific/Kiritimati", "2027-01-01T11:00", 1) ==
          Strings{"2027-01-02T10:00"});
    for (const char* bad : {"", "* * * *", "60 * * * *", "5-1 * * * *", "*/0 * * * *", "0 0 31 4 *",
                            "0 0 * * fry", ", * * * *"}) {
        INFO(bad);
        CHECK(code_thrown_by([&] { Cron(bad, "UTC"); }) == "config_error");
    }
    CHECK(code_thrown_by([] { Cron("@daily", "Mars/Olympus"); }) == "unknown_timezone");
}

TEST_CASE("daylight saving neither loses nor doubles a run") {
    // Stockholm skips 02:00 to 03:00 on 28 March 2027, and has that hour twice on 31 October.
    const char* zone = "Europe/Stockholm";
    CHECK(runs_after("30 2 * * *", zone, "2027-03-27T00:00", 3) ==
          Strings{"2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"});
    CHECK(runs_after("30 2 * * *", zone, "2027-10-30T12:00", 2) ==
          Strings{"2027-10-31T00:30", "2027-11-01T01:30"});
    CHECK(runs_after("30 * * * *", zone, "2027-03-28T00:00", 2) ==
          Strings{"2027-03-28T00:30", "2027-03-28T01:30"});
    CHECK(runs_after("30 * * * *", zone, "2027-10-31T00:00", 3) ==
          Strings{"2027-10-31T00:30", "2027-10-31T01:30", "2027-10-31T02:30"});
}

TEST_CASE("runs missed in a suspend collapse into one, and a failed one keeps its slot") {
    Job job;
    job.cron = Cron("0 3 * * *", "UTC");
    JobState state;
    follow_schedule(job, state, at("2027-01-01T12:00"));
    const Time woke = at("2027-01-05T08:00");
    CHECK(next_due(job, state, woke) == at("2027-01-02T03:00"));

    Strings waits;
    for (int count = 0; count < 8; ++count) {
        note_failure(state, woke, {});
        waits.push_back(format_duration(seconds_between(woke, next_due(job, state, woke))));
    }
    CHECK(waits == Strings{"1m", "2m", "4m", "8m", "16m", "32m", "1h", "1h"});
    CHECK(next_slot(job, state) == at("2027-01-02T03:00"));

    note_success(state, woke);
    CHECK(next_due(job, state, woke) == at("2027-01-06T03:00"));
    CHECK(next_due(job, state, at("2027-01-05T02:00")) ==
          at("2027-01-06T03:00"));  // The clock was set back.
}

TEST_CASE("a template expands once, and takes only the variables that it knows") {
    const Json values{{"item", {{"a", "{{ item.b }}\r\x1b"}, {"b", {{"c", {1, 2}}}}}},
                      {"job", {{"name", "n"}}}};
    CHECK(Template("{{item.a}}|{{ item.b.c }}|{{ item.no.ne }}|{{ job.name }}}", false)
              .expand(values) == "{{ item.b }}|[1,2]||n}");
    for (const char* bad : {"{{ item }}", "{{ item. }}", "{{ task.id }}", "{{ item.a | upper }}",
                            "{{ item.a", "{{}}"}) {
        INFO(bad);
        CHECK(code_thrown_by([&] { Template(bad, false); }) == "config_error");
    }
}

TEST_CASE("real shells see a value as exactly that text, wherever it stands") {
    const std::string value = "a  'b\" $(echo ran) `echo ran` $HOME * \\ \\\\\nEOF\n)};#";
    for (const char* script :
         {"printf %s {{item.v}}", "printf %s \"{{item.v}}\"", "printf %s '{{item.v}}'",
          "printf %s \"$(case a in a) (:); printf %s {{item.v}};; esac)\"",
          "x={{item.v}}; printf %s \"$x\"", "printf %s \"$(printf %s {{item.v}})\"",
          "printf %s \"`printf %s {{item.v}}`\"", "# it's\nprintf %s {{item.v}}",
          ": \\' \"'\" '\"'; printf %s {{item.v}}",
          "cat <<-EOF | head -c -1\n\t{{item.v}}\n\tEOF\n",
          ": <<'EOF'\nit's\nEOF\nprintf %s {{item.v}}", "sh -c 'printf %s \"$1\"' sh {{item.v}}",
          ": $((1 << 2)); if true; then printf %s {{item.v}}; fi"}) {
        for (const char* shell : {"/bin/dash", "/bin/bash"}) {
            INFO(shell << ": " << script);
            const std::string text = shell_script(Template(script, false), with_value(value));
            CHECK(capture({{shell, "-c", text}}, Seconds(30)).output == value);
        }
    }
}

TEST_CASE("a value may be an option's argument, or follow a here-string") {
    const auto script = [](const char* text) {
        return shell_script(Template(text, false), with_value("a  b"));
    };
    CHECK_NOTHROW(script("bash ~/s.sh --title {{item.v}}; python3 s.py --issue {{item.v}}"));
    CHECK(
        capture({{"/bin/bash", "-c", script("cat <<< {{item.v}}\necho '{{item.v}}'")}}, Seconds(30))
            .output == "a  b\na  b\n");
}

TEST_CASE("a placeholder is refused where the script would run its value") {
    for (const char* script :
         {"{{item.v}}", "true && A=1 '{{item.v}}'", "eval echo {{item.v}}",
          "[[ a && 1 -gt {{item.v}} ]]", "sh -c -- {{item.v}}", "timeout 5 ssh box {{item.v}}",
          "echo ${{item.v}}", "sudo bash -ec \"echo {{item.v}}\"", "ssh box ls {{item.v}}",
          "python3 -c 'print(\"{{item.v}}\")'", "echo $(( {{item.v}} ))",
          "sh <<EOF\n{{item.v}}\nEOF", "cat <<'EOF'\n{{item.v}}\nEOF",
          "eval \"$(echo {{item.v}})\"", "awk '/{{item.v}}/' file", "echo \\{{item.v}}"}) {
        INFO(script);
        CHECK(code_thrown_by([&] { shell_script(Template(script, false), with_value("x")); }) ==
              "config_error");
    }
}

TEST_CASE("an env file's error gives the line's number and not its text") {
    Problems problems;
    CHECK(parse_env_file("f", "A='x \\n'\nB = \"x\\ny\" # c\nC=\n", problems) ==
          StringMap{{"A", "x \\n"}, {"B", "x\ny"}, {"C", ""}});
    parse_env_file("f", "\nA=\"secret", problems);
    CHECK_THROWS_WITH(throw_first_error(problems),
                      Catch::StartsWith("f:2:") && !Catch::Contains("secret"));
}

}  // namespace pastor::test
