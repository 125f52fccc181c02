#include "core/policy/rule_text.hpp"
#include "core/policy/tool_patterns.hpp"
#include "profiles/commands/aliases.hpp"
#include "profiles/commands/judge.hpp"
#include "profiles/commands/operands.hpp"
#include "profiles/modes/shell_words.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void patterns(std::string_view input) {
    static const CommandContext context{"/home/me/app", "/tmp/own", "/home/me", "/home/me/app"};
    const auto [pattern, line] = halves(input);
    auto commands = unless_refused([&, text = line] {
                        return plain_commands(text);
                    }).value_or(std::vector<Strings>{});
    commands.push_back(split(line, ' '));
    if (pattern_flaw(pattern)) {
        return;
    }
    pattern_doubt(pattern);
    blind_spot_of({pattern, "fuzz"});
    const Judge denying({{}, {{pattern, "fuzz"}}}, true);
    const Judge allowing_too({{{"Bash", "fuzz"}}, {{pattern, "fuzz"}}}, true);
    for (const Strings& words : commands) {
        if (!words.empty() && denying.rule_on(words, context).decision == Decision::deny) {
            require(allowing_too.rule_on(words, context).decision == Decision::deny,
                    "no allow lifts a deny");
        }
    }
}

void check_spellings(const std::string& command) {
    require(spellings_of_rule(command).at(0) == command, "a rule holds as it is written");
    const Strings words = split(command, ' ');
    for (const std::string& word : words) {
        const std::string usual = usual_subcommand(words[0], word);
        require(usual.empty() || usual_subcommand(words[0], usual) == usual,
                "the usual name of a subcommand stays as it is");
        if (const auto mode = usual_mode(word); mode && !mode->starts_with('+')) {
            require(usual_mode(*mode) == mode, "the usual spelling of a mode stays as it is");
        }
        if (const auto mode = usual_mode("u+r," + word + ",a=rw")) {
            require(mode == "666", "a mode's last clause wins");
        }
    }
}

void rule_text(std::string_view input) {
    const TypedRule rule = read_rule(input);
    require(!rule.patterns.empty(), "no rule is lost");
    for (const std::string& pattern : rule.flaw ? Strings{} : rule.patterns) {
        require(!pattern_flaw(pattern), "a rule is read as one that is well formed");
        // A stored rule is read again before each round.
        const TypedRule again = read_rule(pattern);
        require(!again.flaw && again.patterns == Strings{pattern},
                "a rule that was read means the same when it is read again");
        check_spellings(std::string(detail_of(pattern)));
    }
}

}  // namespace

Targets rule_targets() {
    return {
        {"patterns",
         {patterns,
          {"Bash(git push:*)\ngit -C . push -u origin main",
           "Bash(rm -rf *)\nenv A=1 rm -fr '../x' && ls | wc",
           "Bash(curl -X DELETE:*)\ncurl -sXDELETE \"u\"", "Read(./.env)\ncat .env"}}},
        {"rule_text",
         {rule_text,
          {"Bash(git  push :*, “curl -s” *)", "BASH（npm\u00a0runScript\u200b ∗）",
           "Bash('chmod go-w+x,u=g,=7 0777')", "Bash(docker container ls \"a, b\" \\' –f <x> ...)",
           "WebFetch(https://Example.com/**, domain=[::1]:*)", "Read(`${HOME}/a[,]b`)",
           "MCP__server__tool(*)", "Read_File(x)"}}}};
}

}  // namespace pastor::fuzz
