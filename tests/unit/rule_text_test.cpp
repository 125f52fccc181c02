#include "core/policy/rule_text.hpp"

#include "profiles/commands/judge.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {

TEST_CASE("a mistyped rule is read as it was plainly meant") {
    const Strings push{"Bash(git push:*)"};
    const std::vector<std::pair<const char*, Strings>> cases{
        {"Bash(git push: *)", push},
        {" Bash( git  push : * ) ", push},
        {"Bash(git push::**)", push},
        {"Bash(git push:)", push},
        {"Bash(git\u00a0push:*)", push},
        {"\ufeffBash(git pu\u200bsh\u00ad:*)\u2060", push},
        {"Bash（git\u3000push：＊）", push},
        {"Bash(“git push:*”)", push},
        {"Bash('git push':*)", push},
        {"Bash(`git push:*`)", push},
        {"BASH(git push:*)", push},
        {"Bash(git push:*,)", push},
        {"Bash(curl:*,git push:*)", {"Bash(curl:*)", "Bash(git push:*)"}},
        {"Bash(curl *, wget: *)", {"Bash(curl *)", "Bash(wget:*)"}},
        {"Bash(git commit -m ‘a  b’)", {"Bash(git commit -m 'a  b')"}},
        {"Bash( * )", {"Bash(*)"}},
        {"Webfetch", {"WebFetch"}},
        {"WebFetch(domain: Evil.com)", {"WebFetch(domain:evil.com)"}},
        {"WebFetch(https://evil.com/*)", {"WebFetch(domain:evil.com)"}},
        {"WebFetch(domain:a.org, b.org)", {"WebFetch(domain:a.org)", "WebFetch(domain:b.org)"}},
        {"Read( \".env\" )", {"Read(.env)"}},
        {"Read($HOME/.ssh/**)", {"Read(~/.ssh/**)"}},
        {"MCP__github", {"mcp__github"}},
    };
    for (const auto& [typed, meant] : cases) {
        INFO(typed);
        CHECK(read_rule(typed).patterns == meant);
        CHECK_FALSE(read_rule(typed).flaw);
    }
}

TEST_CASE("a mistyped rule whose meaning is not plain is an error with its fix") {
    for (const auto& [typed, fix] : std::vector<std::pair<const char*, const char*>>{
             {"Bash(curl,wget:*)", "a rule for each"},
             {"Bash(git push, git pull)", "a rule for each"},
             {"Bash(git push|pull:*)", "a rule for each"},
             {"Bash(curl:* wget:*)", "a rule for each"},
             {"Bash(curl:*|wget:*)", "a rule for each"},
             {"Bash(curl:*; git push:*)", "a rule for each"},
             {"Bash(git:push:*)", "Bash(git push:*)"},
             {"Bash(git:* push)", "only at the end"},
             {"Bash(git push:* --force)", "only at the end"},
             {"Bash(git push;*)", "only at the end"},
             {"Bash(git push –force:*)", "with - or --"},
             {"Bash(git push.*)", "write *"},
             {"Bash(^git push)", "write *"},
             {"Bash(git push <remote>)", "write *"},
             {"Bash(git push …)", "write *"},
             {"Bash($ git push:*)", "Bash(git push:*)"},
             {"Bash(git 'push:*)", "close it"},
             {"Bash(\u0441url:*)", "type it again"},
             {"Bsah(git push:*)", "\"Bash\""},
             {"Shell(git push:*)", "\"Bash\""},
             {"Npm(publish:*)", "Bash(git push:*)"},
             {"WebFech", "\"WebFetch\""},
             {"Web_Fetch", "\"WebFetch\""},
             {"WebFetch(domain:evil.com/path)", "no port or path"},
             {"Read(*.{pem,key})", "a rule for each"},
             {"Read(.env:*)", "end a path"},
             {"mcp__github(create_issue)", "mcp__SERVER__TOOL"}}) {
        INFO(typed);
        const auto flaw = read_rule(typed).flaw;
        CHECK_THAT(flaw ? flaw->fix : "", Catch::Contains(fix));
    }
}

TEST_CASE("a rule that is right stays as it is") {
    for (const char* rule : {"Bash",
                             "Bash(:*)",
                             "Bash(*:*)",
                             "Bash(git * main)",
                             "Bash(npm run test:* --watch)",
                             "Bash(curl * | sh)",
                             "Bash(cut -d, -f1:*)",
                             "Bash(go test ./...)",
                             "Bash(cat secret.*)",
                             "Bash(git push origin :)",
                             "Bash(kubectl get pods,svc)",
                             "Bash(A=b:c make:*)",
                             "Bash(curl http://localhost:*/x)",
                             "Bash('/opt/my tool':*)",
                             "Bash(echo 'a:*, b')",
                             "Bash(chmod u+x,g+x:*)",
                             "Read(~/Bob’s notes/**)",
                             "WebFetch(domain:*.example.com)",
                             "mcp__a__*",
                             "TaskStop",
                             "SomeNewThing"}) {
        INFO(rule);
        CHECK(read_rule(rule).patterns == Strings{rule});
        CHECK_FALSE(read_rule(rule).flaw);
    }
}

TEST_CASE("a rule is read as meant in each layer, and in a task that was stored with a slip") {
    DeskHead head(config_of(
        "defaults = { profile = 'p', deny = ['Bash(a: *)'] }\nprofiles.p.deny = ['Bash(b: *)']",
        "flock = [{ name = 'f', default = true, deny = ['Bash(c: *)'] }]\n"
        "machine = [{ name = 'm', local = true }]"));
    head.transaction([&] { head.ledger.set_cordon("m", ""); });
    Request request;
    request.layer.deny = {"Bash(d: *)"};
    const actions::Submission submission{request, "the prompt", {}};
    Task task = actions::draft(head.ledger.board(), submission);
    task.standing_denies = Shared(Rules{{"Bash(e: *)", "defaults"}});
    head.transaction([&] {
        actions::enqueue(head.ledger, task, submission);
        head.ledger.set_cordon("m", std::nullopt);
    });
    CHECK(patterns_of(head.starts.at(0).plan.lists.deny) ==
          Strings{"Bash(b:*)", "Bash(a:*)", "Bash(c:*)", "Bash(d:*)", "Bash(e:*)"});
}

TEST_CASE("a deny holds for each alias, abbreviation and equal spelling") {
    const std::vector<std::tuple<const char*, const char*, const char*>> cases{
        {"npm install", "npm isnt,npm isnta x,npm i,npm add x,npm it,npm installTest",
         "npm init,npm info x,npm run i"},
        {"npm uninstall", "npm unins x,npm remov x,npm r x", "npm unpublish"},
        {"npm publish", "npm pu", "npm p,npm pack"},
        {"npm ci", "npm clean-install,npm ic", "npm config"},
        {"pnpm install", "pnpm i,pnpm add x,pnpm -r i", "pnpm init"},
        {"yarn install", "yarn,yarn --frozen-lockfile,yarnpkg install", "yarn test,yarn -v"},
        {"cargo run", "cargo r,cargo +nightly run", "cargo rm x"},
        {"gem uninstall", "gem uni x", "gem unpack x"},
        {"pip install", "pip3 install x,pip3.11 install x", "pip3 list"},
        {"apt install", "apt-get -y install x", "apt-get update"},
        {"docker rmi", "docker image rm x,docker image remove x", "docker image ls,docker rm x"},
        {"docker compose down", "docker-compose down", "docker-compose up"},
        {"npx", "npm exec x,npm x x", "npm run x"},
        {"terraform destroy", "terraform apply -destroy",
         "terraform plan -destroy,terraform apply"},
        {"helm uninstall", "helm del x", "helm install x"},
        {"kubectl delete namespace", "kubectl delete ns x", "kubectl delete po x"},
        {"gh pr create", "gh pr new", "gh pr view new"},
        {"git remote remove", "git remote rm x", "git remote add rm"},
        {"Git Push", "git push", "git pull"},
        {"chmod 777",
         "chmod 0777 f,chmod -R 00777 f,chmod a+rwx f,chmod ugo=xwr f,chmod =777 f,chmod 1777 f",
         "chmod 755 f,chmod u+rwx f"},
        {"chmod 0777", "chmod 777 f", "chmod 077 f"},
        {"chmod +x", "chmod a+x f,chmod ugo+x f", "chmod +r f"},
        {"chmod u+*", "chmod u+s f", "chmod g+s f"},
        {"pkill -9", "pkill -KILL x,pkill -SIGKILL x,pkill --signal kill x", "pkill -HUP x"},
        {"killall -s KILL", "killall -9 x,killall --signal=9 x", "killall x"},
    };
    for (const auto& [rule, refused, run] : cases) {
        const Judge judge({{}, {{fmt::format("Bash({}:*)", rule), "test"}}}, false);
        for (const char* lines : {refused, run}) {
            for (const auto& line : split(lines, ',')) {
                INFO(rule << " against " << line);
                CHECK((judge.rule_on(split(line, ' '), {"/w", "/t", "/h", "/w"}).decision ==
                       Decision::deny) == (lines == refused));
            }
        }
    }
    const Judge judge({{}, {{"Bash(chmod 777:*)", "test"}}}, false);
    CHECK(judge.rule_on({"chmod", "u=rwx,go=u", "f"}, {"/w", "/t", "/h", "/w"}).decision ==
          Decision::deny);
}

TEST_CASE("a rule that was read is well formed, and means the same when it is read again") {
    CHECK(read_rule(R"(Read("'.env'"))").patterns == Strings{"Read(.env)"});
    CHECK(read_rule("Bash(echo (a:*, b):*)").flaw);
    CHECK(read_rule("WebFetch(" + std::string(990, 'a') + ")").flaw);
}

}  // namespace pastor::test
