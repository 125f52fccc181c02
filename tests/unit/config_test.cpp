#include "core/tasks/setup.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

const std::string kDesk = "[[machine]]\nname = \"desk\"\nlocal = true\n";
const std::string kMain = "[[flock]]\nname = \"main\"\ndefault = true\n";

}  // namespace

TEST_CASE("no config is one local machine in flock default") {
    const Config config = config_of("");
    REQUIRE(config.machines.size() == 1);
    CHECK(config.machines[0].address.kind == Address::Kind::local);
    CHECK(config.default_flock().name == "default");
    CHECK(config.default_flock().members.contains(config.machines[0].name));
}

TEST_CASE("a machine that nothing places joins the default flock, and no other does") {
    const Config config = config_of("", kMain + kDesk + R"(
        [[flock]]
        name = "far"
        machines = { wren = 1 }
        [[machine]]
        name = "wren"
        ssh = "ops@wren"
        [[machine]]
        name = "older"
        ssh = "older"
        flock = "far")");
    CHECK(keys_of(config.flock("main").members) == Strings{"desk"});
    CHECK(keys_of(config.flock("far").members) == Strings{"older", "wren"});
}

TEST_CASE("CRLF and a byte order mark change nothing") {
    const Config config = config_of(
        "\xef\xbb\xbf[profiles.p]\r\ndescription = \"\"\"\r\na\r\nb\"\"\"\r\ndeny = "
        "[\r\n\"Edit\",\r\n]\r\n");
    CHECK(config.profile("p").description == "a\nb");
    CHECK(patterns_of(config.profile("p").deny) == Strings{"Edit"});
    CHECK(problems_in("\xef\xbb\xbf\r\n\r\nnope = 1\r\n").at(0).line == 3);
}

TEST_CASE("a profile inherits its mode and its ancestors' lists") {
    const Config config = config_of(R"(
        profiles.a = { extends = "review", deny = ["WebFetch"] }
        profiles.b = { extends = "a", deny = ["WebSearch"] }
        profiles.c = { extends = "a", mode = "workspace" }
        profiles.plain = {}
        profiles.review = { deny = ["Edit"] })");
    CHECK(config.profile("b").mode == Mode::read_only);
    CHECK(config.profile("b").deny ==
          Rules{{"Edit", "profile review"}, {"WebFetch", "profile a"}, {"WebSearch", "profile b"}});
    CHECK(config.profile("c").mode == Mode::workspace);
    CHECK(config.profile("plain").mode == Mode::workspace);
}

TEST_CASE("each mistake is an error at its line, in words that name it") {
    struct Case {
        std::string pastor_toml;
        std::string flock_toml;
        int line;
        std::string words;
    };
    const std::vector<Case> cases{
        {"[defaults]\ndeny = \"Edit\"", "", 2, "must be a list"},
        {"[defaults]\napprovals = \"riskey\"", "", 2, "risky"},
        {"[defaults]\napproval_timeout = \"30d\"", "", 2, "14 days"},
        {"[defaults]\npass_env = [\"AWS_*\"]", "", 2, "wildcard"},
        {"[audit]\nsyslog = \"host\"", "", 2, "udp://"},
        {"[defaults]\ndeny = [\"git push\"]", "", 2, "Bash(git push:*)"},
        {"[defaults]\ndeny = [\"Bash(a) Edit\"]", "", 2, "one pair of brackets"},
        {"[defaults]\ndeny = [\"Bash(git push:*\"]", "", 2, "one pair of brackets"},
        {"[defaults]\ndeny = [\"webfetch\"]", "", 2, "capital"},
        {"[defaults]\ndeny = ['Bash(git push –force:*)']", "", 2, "typographic dash"},
        {"[defaults]\ntimeout = 30", "", 2, "1h30m"},
        {"[defaults]\npriority = \"hihg\"", "", 2, "did you mean \"high\""},
        {"[defaults]\nmodel = \"big\"", "", 2, "no model \"big\""},
        {"[defaults]\nenv = { GH_TOKEN = \"x\" }", "", 2, "looks like a secret"},
        {"[defaults]\nagent = “claude”", "", 2, "curly quotes"},
        {std::string("\xff\xfe[\0d\0", 6), "", 1, "UTF-8"},
        {"\n[models.m]\nkind = \"claude\"", "", 2, "`args`"},
        {"[profiles.a]\nextends = \"a\"", "", 2, "circle"},
        {"[profiles.a]\nextends = \"develp\"", "", 2, "did you mean \"develop\""},
        {"agents_change_fleet = true", "", 1, "never change the fleet"},
        {"a" + join(Strings(100'000, ".a"), "") + " = 1", "", 1, "dots"},
        {kDesk, "", 1, "put it in flock.toml"},
        {"deny = []\n[defaults]", "", 1, "put it under [defaults]"},
        {"", "[defaults]", 1, "put it in pastor.toml"},
        {"", "[[machine]]\nname = \"x\"\nssh = \"me@host:2222\"", 3, "ssh://user@host:2222"},
        {"", kDesk + kDesk, 5, "already taken"},
        {"", kDesk + "ssh = \"x\"", 1, "exactly one way"},
        {"", kDesk + "deny = []", 4, "a machine has no lists"},
        {"", "[machine]\nname = \"x\"", 1, "[[machine]]"},
        {"", "[[machine]]\nname = \"x\"\nssh = \"-oProxyCommand=x\"", 3, "one word"},
        {"", kDesk + "[[flock]]\nname = \"a\"", 4, "no flock is the default"},
        {"", kDesk + kMain + "machines = { dsek = 1 }", 7, "did you mean \"desk\""},
        {"", kDesk + kMain + "machines = { desk = { share = 3, max = 2 } }", 7, "share ≤ max"},
        {"", kDesk + "flock = \"main\"\n" + kMain + "machines = { desk = 1 }", 4,
         "lists this machine too"},
    };
    for (const Case& mistake : cases) {
        const Problems problems = problems_in(mistake.pastor_toml, mistake.flock_toml);
        INFO(mistake.words);
        REQUIRE(first_error(problems) != nullptr);
        CHECK(first_error(problems)->line == mistake.line);
        CHECK_THAT(to_string(*first_error(problems)), Catch::Contains(mistake.words));
    }
}

TEST_CASE("every problem is reported in one pass, with its file, line and fix") {
    Strings lines;
    for (const Problem& problem :
         problems_in("tick = '10s'\n[defaults]\ntimout = '1h'\nprofile = 'reveiw'\n",
                     kDesk + "max_agents = '2'\n")) {
        lines.push_back(to_string(problem));
    }
    CHECK(
        lines ==
        Strings{
            "pastor.toml:1: warning: tick: has no effect: the head acts on events and keeps no "
            "such timer; remove it",
            R"(pastor.toml:3: error: defaults.timout: unknown key; did you mean "timeout"?)",
            R"(pastor.toml:4: error: defaults.profile: there is no profile "reveiw"; did you mean "review"?)",
            "flock.toml:4: error: machine.max_agents: must be a whole number from 1 to 100000; "
            "write it with no quotes, such as max_agents = 2"});
}

TEST_CASE("keys of the earlier pastor load, each with a warning") {
    const Problems problems =
        problems_in(R"(
        settle = "10s"
        head_address = "me@desk"
        defaults = { keep_pane = true, env = { MAX_THINKING_TOKENS = "1", SSH_KEY = "~/key" } }
        agents.claude = { trust_keys = ["Down"], deny_flag = "--allowedTools" }
        limits = { rate_retries = 3 })",
                    "[[machine]]\nname = \"p\"\npull = true\nsession = \"x\"");
    CHECK(first_error(problems) == nullptr);
    CHECK(problems.size() == 8);
}

}  // namespace pastor::test
