#include "profiles/commands/unwrap.hpp"

#include <array>
#include <cctype>

#include "core/base/error.hpp"
#include "profiles/commands/tools.hpp"
#include "profiles/modes/shell_words.hpp"

namespace pastor {
namespace {

constexpr std::array kWrappers{"busybox", "command", "doas",   "env",  "exec", "nice",    "nohup",
                               "npx",     "setsid",  "stdbuf", "sudo", "time", "timeout", "xargs"};
constexpr std::array kWrapperOptionsWithValue{"-a", "-C", "-g", "-I", "-s", "-u"};
constexpr std::size_t kMostCommands = 200;

bool is_assignment(const std::string& word) { return word.find('=') < word.find('/'); }

void add_command(Strings words, std::vector<Strings>& commands);

void add_line(std::string_view line, std::vector<Strings>& commands,
              std::string_view also_plain = {}) {
    for (Strings& words : plain_commands(line, also_plain)) {
        add_command(std::move(words), commands);
    }
}

void add_command(Strings words, std::vector<Strings>& commands) {
    words.erase(words.begin(), std::find_if_not(words.begin(), words.end(), is_assignment));
    if (words.empty()) {
        return;
    }
    if (commands.size() == kMostCommands) {
        throw Error("too_large", "it holds too many commands");
    }
    words[0].erase(0, words[0].rfind('/') + 1);
    commands.push_back(words);
    const auto only_asks =
        words[0] == "command" && (contains(words, "-v") || contains(words, "-V"));
    if (contains(kWrappers, words[0]) && !only_asks) {
        auto word = words.begin() + 1;
        for (; word != words.end() && (word->starts_with('-') ||
                                       std::isdigit(static_cast<unsigned char>((*word)[0])) != 0);
             ++word) {
            word += contains(kWrapperOptionsWithValue, *word) && word + 1 != words.end() ? 1 : 0;
        }
        add_command({word, words.end()}, commands);
    } else if (const auto run = std::find(words.begin(), words.end(), "-exec");
               words[0] == "find" && run != words.end()) {
        Strings found(run + 1, std::find_if(run, words.end(), [](const auto& word) {
                          return word == ";" || word == "+";
                      }));
        std::replace(found.begin(), found.end(), std::string("{}"), words[1] + "/…");
        add_command(std::move(found), commands);
    } else if (is_interpreter(words[0]) && words.size() > 2 && words[1] == "-m") {
        add_command({words.begin() + 2, words.end()}, commands);
    } else if (is_shell(words[0]) && words.size() > 2 && words[1].starts_with('-') &&
               words[1].ends_with('c')) {
        add_line(words[2], commands);
    }
}

}  // namespace

std::optional<std::vector<Strings>> commands_within(std::string_view line,
                                                    std::string_view also_plain) {
    try {
        std::vector<Strings> commands;
        add_line(line, commands, also_plain);
        return commands;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace pastor
