#include "profiles/commands/act.hpp"

#include <cctype>
#include <utility>

#include "profiles/commands/aliases.hpp"
#include "profiles/commands/operands.hpp"
#include "profiles/commands/tools.hpp"

namespace pastor {
namespace {

using Role = Act::Operand::Role;

/// An unknown program's `-abcd` is more likely one long option than four letters.
constexpr std::size_t kLongestLikelyBundle = 4;

class ActReader {
public:
    ActReader(Strings words, bool is_rule) : is_rule_(is_rule) {
        if (constexpr std::string_view kDashed = "git-"; words[0].starts_with(kDashed)) {
            words[0].erase(0, kDashed.size());
            words.insert(words.begin(), "git");
        }
        act_.program = words[0];
        tool_ = program_tool_ = find_tool(act_.program);
        act_.any_order = tool_ != nullptr && tool_->any_order;
        std::for_each(words.begin() + 1, words.end(), [&](const auto& word) { read(word); });
    }

    Act take() {
        if (act_.program == "git" && subcommand_ == "push") {
            read_refspecs();
        } else if (act_.program == "chmod") {
            read_mode();
        } else if ((act_.program == "terraform" || act_.program == "tofu") && !is_rule_ &&
                   act_.has("--destroy") && contains(act_.subjects(), "apply")) {
            act_.operands.insert(act_.operands.begin(), {"destroy", Role::doubtful});
        } else if (act_.program == "yarn" && act_.operands.empty() && !is_rule_ &&
                   !act_.has("--version") && !act_.has("-v") && !act_.has("--help")) {
            act_.operands.push_back({"install", Role::firm});
        }
        return std::move(act_);
    }

private:
    bool before_git_subcommand() const { return act_.program == "git" && subcommand_.empty(); }

    void read(const std::string& word) {
        const Role role = std::exchange(next_, Role::firm);
        const bool is_option =
            !options_ended_ && role != Role::value && word.size() > 1 && word.starts_with('-');
        if (before_git_subcommand() && (is_option || role == Role::value)) {
            act_.global_options.push_back(word);
        }
        if (sends_signals() && (is_option || role == Role::value) && read_signal(word)) {
            return;
        }
        if (!is_option) {
            add_operand(word, role);
        } else if (word == "--") {
            options_ended_ = true;
        } else if (word.starts_with("--")) {
            read_long(word);
        } else {
            read_letters(word);
        }
    }

    void add_operand(const std::string& word, Role role) {
        if (role == Role::value && before_git_subcommand()) {
            return;
        }
        if (role == Role::value || act_.any_order || has_second_name_) {
            return act_.operands.push_back({word, role});
        }
        if (!subcommand_.empty()) {
            return add_second_name(word, role);
        }
        // All of git's own options that take a value are known, so there is no doubt there.
        const bool is_git = act_.program == "git";
        const std::string usual = usual_subcommand(act_.program, word);
        if (usual.empty()) {
            return;
        }
        act_.operands.push_back({usual, is_git ? Role::firm : role});
        if (is_git || role == Role::firm) {
            subcommand_ = usual;
            subcommand_at_ = act_.operands.size() - 1;
            tool_ = is_git ? find_tool("git " + usual) : program_tool_;
        }
    }

    /// The word after the subcommand, which may be a subcommand of that.
    void add_second_name(const std::string& word, Role role) {
        has_second_name_ = role == Role::firm;
        const std::string command = act_.program + " " + subcommand_;
        if (auto shortcut = shortcut_for(command, word)) {
            act_.operands[subcommand_at_].text = std::move(*shortcut);
            has_second_name_ = true;
        } else {
            act_.operands.push_back({usual_subcommand(command, word), role});
        }
    }

    bool sends_signals() const {
        return act_.program == "kill" || act_.program == "pkill" || act_.program == "killall";
    }

    /// `-9`, `-KILL` and `-s kill` become one option.
    bool read_signal(std::string_view word) {
        word.remove_prefix(word.starts_with("--signal=") ? word.find('=') + 1
                                                         : (word.starts_with('-') ? 1 : 0));
        const auto signal = usual_signal(word);
        if (signal) {
            act_.options.insert("-" + *signal);
        }
        return signal.has_value();
    }

    /// A command keeps its mode as it was written too, for a rule with a wildcard in it.
    void read_mode() {
        const auto mode = act_.operands.empty() ? std::nullopt : usual_mode(act_.operands[0].text);
        if (mode && is_rule_) {
            act_.operands[0].text = *mode;
        } else if (mode) {
            act_.operands.push_back({*mode, Role::firm});
            if (mode->size() == 4 && !mode->starts_with('+')) {  // 1777 is 777 and more.
                act_.operands.push_back({mode->substr(1), Role::firm});
            }
        }
    }

    void add_option(const std::string& name) {
        if (!before_git_subcommand() && !(sends_signals() && name == "--signal")) {
            act_.options.insert(name);
        }
    }

    /// Adds what a spelling means, and returns the role of the word that follows it.
    Role add_spelling(const std::string& spelling) {
        if (tool_ != nullptr) {
            const auto& known = tool_->options;
            const bool exact = known.contains(spelling);
            auto entry = known.lower_bound(spelling);
            std::optional<Role> role;
            for (; entry != known.end() && (exact || spelling.size() > 2) &&
                   (exact ? entry->first == spelling : entry->first.starts_with(spelling));
                 ++entry) {
                for (const auto& name : entry->second.names) {
                    add_option(name);
                }
                role = entry->second.takes_value ? Role::value : Role::firm;
            }
            // What looks like an abbreviation may be an option of its own that is not listed.
            if (exact && role) {
                return *role;
            }
        }
        add_option(spelling);
        return Role::doubtful;
    }

    void read_long(const std::string& word) {
        const auto equals = word.find('=');
        const Role role = add_spelling(word.substr(0, equals));
        if (equals == std::string::npos) {
            next_ = role;
        } else {
            add_operand(word.substr(equals + 1), Role::value);
        }
    }

    void read_letters(const std::string& word) {
        if (tool_ == nullptr && word.substr(0, word.find('=')).size() > kLongestLikelyBundle) {
            read_long("-" + word);
            if (is_rule_ || contains(word, '=')) {
                return;
            }
        }
        for (std::size_t at = 1; at < word.size(); ++at) {
            const bool is_letter = std::isalnum(static_cast<unsigned char>(word[at])) != 0;
            if (!is_letter || next_ == Role::value) {
                next_ = Role::firm;
                return add_operand(word.substr(at), Role::value);
            }
            next_ = add_spelling({'-', word[at]});
        }
    }

    void read_refspecs() {
        for (const auto& subject : act_.subjects()) {
            if (subject.starts_with('+')) {
                act_.options.insert("--force");
            }
            if (subject.size() > 1 && (subject.starts_with(':') || subject.starts_with("+:"))) {
                act_.options.insert("--delete");
            }
            if (subject == "tag" || subject.find("refs/tags/") != std::string::npos) {
                act_.options.insert("--tags");
            }
        }
        // Refspecs on stdin cannot be seen. Over HTTP they are those of a push already judged.
        if (act_.has("--stdin") && !act_.has("--stateless-rpc")) {
            act_.options.insert({"--force", "--delete", "--tags"});
        }
    }

    bool is_rule_;
    Act act_;
    const Tool* program_tool_ = nullptr;
    const Tool* tool_ = nullptr;
    std::string subcommand_;
    std::size_t subcommand_at_ = 0;
    bool has_second_name_ = false;
    Role next_ = Role::firm;
    bool options_ended_ = false;
};

}  // namespace

bool Act::has(const std::string& option) const {
    return std::any_of(options.begin(), options.end(), [&](const std::string& given) {
        return given == option || (given.starts_with("--") && option.starts_with(given));
    });
}

Strings Act::subjects() const {
    Strings found;
    for (const Operand& operand : operands) {
        if (operand.role != Role::value) {
            found.push_back(operand.text);
        }
    }
    return found;
}

Act act_of(const Strings& words) { return ActReader(words, false).take(); }

Act act_of_rule(const Strings& words) { return ActReader(words, true).take(); }

}  // namespace pastor
