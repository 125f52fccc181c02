#include <set>

#include "core/settings/rows.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

struct AnyMember {
    template <typename T>
    operator T() const {  // NOLINT(google-explicit-constructor)
        return {};
    }
};

/// How many members an aggregate has: the most values that it can be initialized from.
template <typename Struct, typename... Values>
constexpr std::size_t member_count() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
    if constexpr (requires { Struct{Values{}..., AnyMember{}}; }) {
        return member_count<Struct, Values..., AnyMember>();
    } else {
        return sizeof...(Values);
    }
#pragma GCC diagnostic pop
}

/// With each nested struct counted as its own members.
template <typename Struct, typename... Nested>
constexpr std::size_t leaf_count() {
    return member_count<Struct>() + ((member_count<Nested>() - 1) + ...);
}

template <typename Owner>
std::size_t members_with_a_row(settings::Member<Owner> settings::Members::*which) {
    std::set<std::string_view> paths;
    for (const auto& row : settings::rows()) {
        if (const auto& member = row.members.*which; member.exists()) {
            CHECK(paths.insert(member.path).second);
        }
    }
    return paths.size();
}

/// TOML for three layers.
struct Given {
    std::string defaults = {};
    std::string flock = {};
    std::string job = {};
};

Setup resolve_given(const Given& given, const std::optional<Setup>& earlier = {}) {
    const Config config = config_of(
        "[defaults]\n" + given.defaults,
        "[[machine]]\nname='box'\nlocal=true\n[[flock]]\nname='one'\ndefault=true\n" + given.flock);
    Request request;
    request.origin = "job j";
    request.layer = config_of("[defaults]\n" + given.job).defaults;
    return earlier ? resolve_again(config, config.flocks[0], config.machines[0], request, *earlier)
                   : resolve(config, config.flocks[0], config.machines[0], request);
}

/// The key's merged value as JSON, and its origin if that is listed.
std::string shown(const Setup& setup, const std::string& key) {
    for (const auto& row : settings::rows()) {
        if (row.key == key) {
            const auto& [layer, head, round] = row.members;
            return (head.exists() ? head.get(setup) : round.get(setup)).dump() +
                   (setup.from.contains(key) ? " " + setup.origin_of(key).text : "");
        }
    }
    return "no such key";
}

}  // namespace

TEST_CASE("every member of the settings has one row in core/settings/rows.cpp") {
    using settings::Members;
    CHECK(members_with_a_row(&Members::layer) == leaf_count<Layer, SandboxLayer, Limits>());
    CHECK(members_with_a_row(&Members::head) == leaf_count<HeadSettings, Limits>());
    CHECK(members_with_a_row(&Members::round) ==
          leaf_count<RoundSettings, Lists, Oversight, Containment, Sandbox>());
}

TEST_CASE("each row of the settings agrees with itself") {
    using settings::FlagForm;
    std::set<std::string_view> keys;
    for (const auto& row : settings::rows()) {
        INFO(std::string(row.key));
        CHECK(keys.insert(row.key).second);
        const FlagForm form = row.type.flag_form;
        const bool has_flag = !row.flag.synopsis.empty();
        // Or the task would not store what its job or its flag has set.
        CHECK(
            (row.may_stand_in(settings::kTask) || !(has_flag || row.may_stand_in(settings::kJob))));
        CHECK((!has_flag || form != FlagForm::none));
        CHECK((!has_flag || contains(row.flag.synopsis, ' ') == (form != FlagForm::bare)));
        CHECK((!has_flag ||
               row.flag.synopsis.ends_with("...") ==
                   (form == FlagForm::repeated || row.key == "agent" || row.key == "model")));
        CHECK((!row.flag.in_batch || form == FlagForm::text || form == FlagForm::choice));
    }
}

TEST_CASE("layers merge as each key's row says") {
    struct Case {
        std::string key;
        Given given;
        std::string expected;
    };
    const std::vector<Case> cases{
        {"timeout", {}, "7200 built-in"},
        {"timeout", {"timeout='1h'", "timeout='5m'"}, "300 flock one"},
        {"timeout", {"", "timeout='5m'", "timeout='1h'"}, "3600 job j"},
        {"budget", {}, "10.0"},
        {"budget", {"budget='none'"}, "null"},
        {"budget", {"budget=30"}, "30.0 defaults"},
        {"budget", {"budget=3", "budget=2", "budget=5"}, "2.0 flock one"},
        {"max_turns", {"max_turns=4", "", "max_turns=4"}, "4 defaults"},
        {"isolation", {"isolation='none'"}, R"("none" built-in)"},
        {"isolation", {"isolation='sandbox'", "", "isolation='worktree'"}, R"("sandbox" defaults)"},
        {"guard", {"guard='required'", "", "guard='auto'"}, "true"},
        {"guard", {"guard='auto'"}, "false"},
        {"no_touch",
         {"no_touch=['a']", "sandbox.no_touch=['b','a']", "no_touch=['c']"},
         R"(["a","b","c"])"},
        {"approvals",
         {"approvals='refuse'", "approvals='risky'", "approvals='all'"},
         R"(["risky","all","refuse"] defaults and job j)"},
        {"pass_env", {"pass_env=['A']", "pass_env=['B','C']"}, R"(["B","C"] flock one)"},
        {"pass_env", {"pass_env=['A','B']", "", "pass_env=[]"}, "[] job j"},
        {"writable", {"writable=['/a']", "writable=['/b']", "writable=['/c']"}, R"(["/a","/b"])"},
        {"sandbox.pids", {"sandbox.pids=10", "sandbox.pids=999"}, "999"},
        {"sandbox.disk", {"", "", "sandbox.disk='16M'"}, "16777216"},
        {"sandbox.disk", {"", "sandbox.disk='1G'", "sandbox.disk='16M'"}, "16777216"},
        {"sandbox.disk", {"", "sandbox.disk='1G'"}, "1073741824"},
        {"sandbox.image", {"", "", "sandbox.image='a'"}, R"("a")"},
        {"sandbox.network",
         {"sandbox.network=['a.org']", "", "sandbox.network=['a.org:22']"},
         R"(["a.org:22"])"},
    };
    for (const Case& one : cases) {
        INFO(one.key);
        CHECK(shown(resolve_given(one.given), one.key) == one.expected);
    }
}

TEST_CASE("a job cannot ask for more than its flock grants") {
    const std::vector<std::pair<std::string, std::string>> granted_and_asked{
        {"sandbox.disk='16M'", "sandbox.disk='1G'"},
        {"", "sandbox.pids=257"},
        {"", "sandbox.home='h'"},
        {"", "sandbox.engine='docker'"},
        {"sandbox.image='a'", "sandbox.image='b'"},
        {"sandbox.network=['a.org:22']", "sandbox.network=['a.org']"},
        {"sandbox.env=['A']", "sandbox.env=['A','B']"},
    };
    for (const auto& pair : granted_and_asked) {
        INFO(pair.second);
        CHECK(code_thrown_by([&] {
                  resolve_given({"", pair.first, pair.second});
              }) == "sandbox_not_allowed");
    }
    CHECK(code_thrown_by([] {
              resolve_given({"", "", "pass_env=['A']"});
          }) == "pass_env_not_allowed");
}

TEST_CASE("a later round does with each key what its row says") {
    struct Case {
        std::string key;
        Given before;
        Given today;
        std::string expected;
    };
    const std::vector<Case> cases{
        {"timeout", {"timeout='1m'"}, {"timeout='1h'"}, "60 defaults"},
        {"timeout", {"timeout='1m'"}, {"", "", "timeout='1h'"}, "3600 job j"},
        {"budget", {"budget=1"}, {"", "budget=2"}, "2.0 flock one"},
        {"max_turns", {"max_turns=1"}, {}, "null"},
        {"approval_timeout", {"approval_timeout='1m'"}, {"approval_timeout='1h'"}, "60"},
        {"approval_timeout", {"approval_timeout='1m'"}, {}, "60"},
        {"guard", {"guard='required'"}, {}, "true"},
        {"guard", {}, {"guard='required'"}, "true"},
        {"isolation", {"isolation='sandbox'"}, {}, R"("sandbox" defaults)"},
        {"isolation", {"isolation='clone'"}, {"", "isolation='sandbox'"}, R"("sandbox" flock one)"},
        {"no_touch", {"no_touch=['a']"}, {"no_touch=['b']"}, R"(["a","b"])"},
        {"allow", {"allow=['Edit']"}, {}, "[]"},
        {"allow", {"deny=['Edit']"}, {"allow=['Edit']"}, "[]"},
        {"deny",
         {"deny=['Edit']"},
         {"", "deny=['Edit']"},
         R"([{"from":"defaults","pattern":"Edit","spares_workspace":false}])"},
        {"writable", {"writable=['/a','/b']"}, {"writable=['/b','/c']"}, R"(["/b"])"},
        {"sandbox.pids", {"sandbox.pids=10"}, {"sandbox.pids=999"}, "999"},
        {"sandbox.home", {"sandbox.home='a'"}, {"sandbox.home='b'"}, "null"},
        {"sandbox.network",
         {"sandbox.network=['a.org']"},
         {"sandbox.network=['a.org:22','b.org']"},
         R"(["a.org:22"])"},
    };
    for (const Case& one : cases) {
        INFO(one.key);
        // By way of the store, as a real one goes.
        const auto earlier = Json(resolve_given(one.before)).get<Setup>();
        CHECK(shown(resolve_given(one.today, earlier), one.key) == one.expected);
    }
    CHECK(code_thrown_by([] { resolve_given({"isolation='clone'"}, resolve_given({})); }) ==
          "isolation_changed");
}

TEST_CASE("a shown list does not credit today's layers with an earlier round's entries") {
    settings::Row row = settings::rows().front();
    row.shows = settings::Shows::value_if_set;
    const auto origin_with = [&](const Strings& today) {
        const SettingOrigin flock{SettingOrigin::Source::config, "flock one"};
        return settings::later::add_up(row, {Strings{"a"}, {}}, {today, flock}).origin.text;
    };
    CHECK(origin_with({"a", "b"}) == "flock one");
    CHECK(origin_with({"b"}) == "flock one and an earlier round");
}

TEST_CASE("a setup is stored whole but for its environment, with each origin's kind") {
    Setup setup = resolve_given({"env.A='a'\nbudget=2", "sandbox.cpus=3\nprofile='review'",
                                 "summary='require'\nagent_args=['x']"});
    setup.from["model"] = SettingOrigin::fallback();
    const auto stored = Json(setup).get<Setup>();
    CHECK(std::exchange(setup.env, {}) == StringMap{{"A", "a"}});
    CHECK(stored == setup);
}

TEST_CASE("a request cannot carry a key that only the config may set") {
    const Json sent{{"writable", {"/"}}, {"env", {{"A", "a"}}}, {"deny", {"Edit"}}};
    Layer expected;
    expected.deny = {"Edit"};
    CHECK(sent.get<Layer>() == expected);
    CHECK(Json(expected).dump() ==
          R"({"deny":["Edit"],"limits":{"budget":null,"max_tokens":null,"max_turns":null},)"
          R"("sandbox":{}})");
}

}  // namespace pastor::test
