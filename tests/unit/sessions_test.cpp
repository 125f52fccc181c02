#include "agents/claude/ending.hpp"
#include "agents/claude/login.hpp"
#include "agents/opencode/models.hpp"
#include "agents/sessions/background.hpp"
#include "agents/sessions/briefing.hpp"
#include "agents/sessions/endings.hpp"
#include "agents/sessions/transcript.hpp"
#include "core/base/json.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("sessions: a question needs a person wherever it stands near the end") {
    for (const char* text : {
             "Which file?",
             "Should I drop the column? I'll wait for your answer.",
             "Is it Postgres or MySQL? The config names both.\n\nThanks!",
             ("I found two.\n\n**Which one do you want?**\n\n1. The old one. It is slow.\n"
              "2. The new one. It is untested.\n- Or both. Or neither.\n\nLet me know."),
             "Shall I go on (y/n)?",
             "(Or did you mean staging?)",
             "Why do you want it removed? It is still in use.",
             "Should I deploy? Is there anything else?",
             "Please tell me the name of the bucket.",
             "Let me know which branch to use.",
             "どちらを使いますか？教えてください。",
             "Quelle branche ? Je vous attends. Laquelle?",
             "May I run this?\n```\nmake deploy\n```",
         }) {
        INFO(text);
        CHECK(answered_with(text).how == Ending::question);
    }
    CHECK(answered_with("I looked.\nA or B?\nI lean to A.").reason == "A or B?\nI lean to A.");
}

TEST_CASE("sessions: a courtesy, a quotation or a rhetorical question is no question") {
    for (const char* text : {
             "",
             "Fixed. Is there anything else I can help with?",
             "Fixed. Let me know if you need anything else.",
             "Fixed. Any questions? Just ask.",
             "Why did it fail? The cache was stale. I cleared it.",
             "Does it pass now? Yes, all 40 tests do.",
             "The dialog now says \"Are you sure?\" before it deletes.",
             "I replaced it with `a ? b : c` and `x?`.",
             "It fetches https://example.com/?q=1 now.",
             "## What is left?\nNothing.",
             "Added:\n```\nask(\"x\")?\n```",
             "Was it the lock? I checked. It was held. I freed it. I ran the tests. They pass.",
         }) {
        INFO(text);
        CHECK(answered_with(text).how == Ending::finished);
    }
}

TEST_CASE("sessions: an account's limits hold it, and the machine's own do not") {
    for (const char* error : {
             "400 You have reached your specified API usage limits.",
             "You have reached your specified workspace API usage limits.",
             "Your workspace is out of credits. Add credits to continue.",
             "You hit your spend cap set in your workspace.",
             "unexpected status 402 Payment Required",
             "Repeated 529 Overloaded errors",
             "Selected model is at capacity.",
         }) {
        INFO(error);
        CHECK(failed_with("a", error).how == Ending::limited);
    }
    for (const char* error :
         {"write: Disk quota exceeded (os error 122)", "EDQUOT: quota exceeded, open '/home/a'",
          "a syntax error in line 529"}) {
        INFO(error);
        CHECK(failed_with("a", error).how == Ending::failed);
    }
    const Time noon(Seconds(12 * 3600));
    CHECK(failed_with("a", "API usage limits. You will regain access on 1970-01-02 at 00:00 UTC.",
                      noon)
              .resets_in == Seconds(12 * 3600 + 1));
}

TEST_CASE("sessions: Claude's kind of error counts when there is no status") {
    const Json result{{"is_error", true}, {"terminal_reason", "api_error"}, {"result", "No."}};
    CHECK(claude::ending_of(result, "authentication_failed", {}).how == Ending::logged_out);
    CHECK(claude::ending_of(result, "billing_error", {}).how == Ending::limited);
    CHECK(claude::ending_of(result, "unknown", {}).how == Ending::failed);
}

TEST_CASE("sessions: a round waits for background work, and not for a server") {
    using std::chrono::minutes;
    const Time now;
    const BackgroundJobs tests{{"1", "make test", true}};
    const BackgroundJobs server{{"2", "npm run dev", false}};
    BackgroundWait wait(minutes(120));

    SECTION("with nothing running it ends") { CHECK_FALSE(wait.begin({}, "Waiting.", now)); }
    SECTION("an agent that waits for nothing known is told so once") {
        CHECK_FALSE(wait.reminder("Finished."));
        CHECK(wait.reminder("Waiting."));
        CHECK_FALSE(wait.reminder("Waiting."));
    }
    SECTION("a slow command is waited for as long as the agent says") {
        REQUIRE(wait.begin(tests, "It is slow.", now));
        CHECK_FALSE(wait.due(now + minutes(4)));
        CHECK(wait.due(now + minutes(5)));
        CHECK_THAT(wait.check_in(tests), Catch::Contains("make test"));
        REQUIRE(wait.begin(tests, "Waiting", now));
        CHECK_FALSE(wait.due(now + minutes(9)));
        CHECK_FALSE(wait.begin(tests, "I do not need it.", now));
    }
    SECTION("a server is asked about once") {
        REQUIRE(wait.begin(server, "It is waiting for connections.", now));
        CHECK(wait.due(now + Seconds(20)));
        wait.check_in(server);
        CHECK_FALSE(wait.begin(server, "Finished.", now));
        CHECK(wait.begin(tests, "Finished.", now));
    }
    SECTION("a summary or a question ends it at once") {
        CHECK_FALSE(wait.begin(server, "Which port?", now));
        wait.on_command("pastor task done --current --summary 'done'");
        CHECK_FALSE(wait.begin(server, "Finished.", now));
        CHECK(wait.begin(server, "I'll wait for it.", now));
    }
}

TEST_CASE("sessions: a sandbox's login follows the user's, both ways") {
    const TemporaryFolder folder;
    const fs::path users = folder.path / "users";
    const fs::path copy = folder.path / "copy";
    const auto login = [](const char* token, int expiry) {
        return Json{{"claudeAiOauth",
                     {{"accessToken", token}, {"refreshToken", token}, {"expiresAt", expiry}}}}
            .dump();
    };
    write_file(users, login("first", 1));
    write_file(copy, login("first", 1));
    fs::create_hard_link(copy, folder.path / "mounted");
    claude::LoginMirror mirror(users, copy);
    const auto both_are = [&](const std::string& text) {
        mirror.sync();
        return read_file(users, 999) == text && read_file(folder.path / "mounted", 999) == text;
    };

    replace_file(users, login("outside", 2));
    CHECK(both_are(login("outside", 2)));
    write_file(copy, login("inside", 3));
    CHECK(both_are(login("inside", 3)));

    // Whichever side loses a race to refresh is left with no tokens.
    write_file(copy, login("", 0));
    CHECK(both_are(login("inside", 3)));
    write_file(copy, login("winner", 4));
    replace_file(users, login("", 0));
    CHECK(both_are(login("winner", 4)));

    write_file(copy, "not a login");
    mirror.sync();
    CHECK(read_file(users, 999) == login("winner", 4));

    write_file(copy, login("after a logout", 5));
    fs::remove(users);
    mirror.sync();
    CHECK_FALSE(fs::exists(users));
    CHECK(read_file(copy, 999) == "{}");
}

TEST_CASE("sessions: OpenCode is given each model's limits") {
    const Json known = opencode::model_entry("anthropic/claude-sonnet-4-5", {});
    CHECK(known["limit"]["context"] == 200'000);
    CHECK(contains(known["modalities"]["input"], "image"));
    CHECK(opencode::model_entry("local", {})["limit"]["context"] == 128'000);

    const Json users =
        Json::parse(R"({"provider":{"x":{"models":{"local":{"limit":{"context":8192}}}}}})");
    CHECK(opencode::model_entry("local", users)["limit"] ==
          Json{{"context", 8192}, {"output", 16'384}});
}

TEST_CASE("sessions: a call is cut when its text is too long, whatever that text says") {
    const Json input{{"file_path", "a"}, {"content", "[9 more bytes are not shown]"}};
    CHECK_FALSE(describe_call(input, "a", 100).is_cut);
    CHECK(describe_call(input, "a", 10).is_cut);
    CHECK(describe_call(input, "a", 10).text == "a\ncontent: \n[28 more bytes are not shown]");
}

TEST_CASE("sessions: a request to delete says that the walls may still refuse it") {
    Plan plan;
    plan.mode = Mode::workspace;
    Ruling ruling{Decision::ask, "a rule about deleting outside the workspace"};
    CHECK(approval_request(plan, ruling, "Bash", "rm /a", "/").notes.empty());
    ruling.reason = Ruling::Reason::deletes_outside;
    CHECK(approval_request(plan, ruling, "Bash", "rm /a", "/").notes.size() == 1);
}

TEST_CASE("sessions: the briefing follows the plan") {
    using Catch::Contains;
    const RoundContext context{"/round", "/work/app", {}};
    Plan plan;
    plan.repo = "~/app";
    plan.mode = Mode::workspace;
    plan.writable = {"~/data"};
    plan.lists = {{}, {{"Bash(sudo:*)", ""}}, {{"Edit(db/**)", ""}}};
    CHECK_THAT(briefing_for(plan, context),
               Contains("no isolation") && Contains("~/data") && Contains("`writable`") &&
                   Contains("Denied: Bash(sudo:*)") && Contains("Also refused: Edit(db/**)") &&
                   Contains("Nobody is watching"));

    plan.containment.level = Isolation::sandbox;
    plan.containment.sandbox.network = {"pypi.example"};
    plan.branch = "pastor/t-7";
    plan.about["deliver"] = "pr";
    plan.oversight.approvals = {Approvals::risky};
    plan.interactive = true;
    CHECK_THAT(briefing_for(plan, context),
               Contains("pastor/t-7") && Contains("only pypi.example") &&
                   Contains("pull request") && Contains("wait for approval: Edit(db/**)") &&
                   !Contains("Nobody is watching"));

    plan.mode = Mode::read_only;
    CHECK_THAT(briefing_for(plan, context),
               Contains("change no file") && !Contains("pull request"));
}

}  // namespace pastor::test
