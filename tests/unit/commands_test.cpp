#include <rapidcheck.h>

#include "profiles/commands/judge.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

const CommandContext kScene{"/home/me/app", "/tmp/own", "/home/me", "/home/me/app"};

bool denies(const std::string& detail, const Strings& words) {
    const Lists lists{{}, {{"Bash(" + detail + ")", "test"}}};
    return Judge(lists, false).rule_on(words, kScene).decision == Decision::deny;
}

struct Case {
    const char* rule;
    std::vector<const char*> matches;
    std::vector<const char*> others;
};

}  // namespace

TEST_CASE("a rule matches an act, and not a spelling") {
    const std::vector<Case> cases{
        {"git push *",
         {"git push", "git-http-push x", "git -C push push"},
         {"git -C push log", "git pushd"}},
        {"git push origin main:*",
         {"git push -u origin main", "git push -o x origin main y"},
         {"git push origin dev"}},
        {"git push", {"git -C . push -q"}, {"git push origin"}},
        {"git branch -D:*", {"git branch x --force -d"}, {"git branch -d x"}},
        {"git commit --amend:*",
         {"git commit --amen"},
         {"git commit -am x", "git commit -m --amend"}},
        {"git reset --hard*", {"git reset HEAD~1 --hard"}, {"git reset --soft"}},
        {"git * main", {"git checkout -q main"}, {"git checkout dev"}},
        {"*push*", {"tool repush"}, {"tool pull"}},
        {"curl -X DELETE:*",
         {"curl u -XDELETE", "curl --request=DELETE u", "curl -sX DELETE u"},
         {"curl -X GET u"}},
        {"/usr/bin/wget:*", {"wget u"}, {"wget2 u"}},
        {"cat ~/.ssh/*", {"cat -n x /home/me/.ssh/id", "cat ../.ssh/id"}, {"cat .ssh/id"}},
        {"cat .env", {"cat ./.env x"}, {"cat .envrc"}},
        {"npm publish:*",
         {"npm pub", "npm --tag x publish"},
         {"npm -s run publish", "npm view publish"}},
        {"docker rm:*", {"docker -H x container rm y"}, {"docker run rm"}},
        {"make clean:*", {"make -C x all clean"}, {"make -C clean"}},
        {"find -delete:*", {"find . -name x -delete"}, {"find . -depth -empty -ls"}},
        {"tool deploy --prod:*",
         {"tool --config c deploy x --prod", "tool deploy -prod"},
         {"tool deploy", "tool help deploy --prod"}},
        {"tool -xy:*", {"tool -y a -x"}, {"tool -x"}},
    };
    for (const auto& [rule, matches, others] : cases) {
        for (const auto* lines : {&matches, &others}) {
            for (const char* line : *lines) {
                INFO(rule << " against " << line);
                CHECK(denies(rule, split(line, ' ')) == (lines == &matches));
            }
        }
    }
}

TEST_CASE("no order of options, and no option before the subcommand, hides a forced push") {
    CHECK(rc::check([] {
        using rc::gen::element;
        Strings words{"git"};
        for (const auto& option : *rc::gen::container<std::vector<Strings>>(
                 element(Strings{"-C", "log"}, Strings{"-c", "a=b"}, Strings{"--no-pager"},
                         Strings{"--git-dir=x"}, Strings{"--new"}))) {
            words.insert(words.end(), option.begin(), option.end());
        }
        words.push_back(*element<std::string>("push", "send-pack"));
        auto rest = *rc::gen::container<Strings>(
            element<std::string>("origin", "-u", "-qv", "--atomic", "--new", "-ox"));
        const auto place = *rc::gen::inRange<std::ptrdiff_t>(0, std::ssize(rest) + 1);
        Strings plain = words;
        plain.insert(plain.end(), rest.begin(), rest.end());
        RC_ASSERT(!denies("git push --force:*", plain));

        rest.insert(
            rest.begin() + place,
            *element<std::string>("-f", "-uf", "--force", "--force-with", "+main", "--mirror"));
        words.insert(words.end(), rest.begin(), rest.end());
        RC_ASSERT(denies("git push --force:*", words));
    }));
}

TEST_CASE("a later round keeps every ask and the stricter approvals, and gains no variable") {
    DeskHead head(
        config_of("[defaults]\nask = ['WebFetch']\napprovals = 'refuse'\napproval_timeout = '1h'\n"
                  "guard = 'required'\npass_env = ['A', 'B']"));
    head.end(head.submit(), Ending::timed_out);
    head.ledger.set_config(
        config_of("[defaults]\nask = ['Edit']\napprovals = 'all'\napproval_timeout = '2h'\n"
                  "pass_env = ['B', 'C']"));
    head.transaction([&] { actions::resume(head.ledger, 1, {}); });

    const Plan& plan = head.starts.at(1).plan;
    CHECK(patterns_of(plan.lists.ask) == Strings{"WebFetch", "Edit"});
    CHECK(plan.oversight.approvals_name(plan.mode) == "all, refuse");
    CHECK(plan.oversight.timeout() == std::chrono::hours(1));
    CHECK(plan.oversight.guard_required);
    CHECK(plan.pass_env == Strings{"B"});
}

}  // namespace pastor::test
