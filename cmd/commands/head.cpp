#include "core/api/head.hpp"

#include <unistd.h>

#include "cmd/cli/head_choice.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/config/values.hpp"

namespace pastor::cli {
namespace {

class GivenHead : public ChosenHead {
public:
    explicit GivenHead(RemoteHead head) : head_(std::move(head)) {}
    std::optional<RemoteHead> remote() const override { return head_; }

private:
    RemoteHead head_;
};

void show_chosen_head(const Invocation& call) {
    const auto head = call.head.remote();
    if (call.json()) {
        return print_json({{"ssh", head ? Json(head->ssh) : Json()},
                           {"pastor", head ? Json(head->pastor) : Json()}});
    }
    print(fmt::format("commands go to the head on {}{}\n", head ? head->ssh : "this computer",
                      variable("PASTOR_HEAD").empty() ? "" : ", as PASTOR_HEAD says"));
}

void choose_head(const Invocation& call) {
    require_person("chooses no head");
    const RemoteHead head{call.value("SSH").value(), call.value("--pastor").value_or("pastor")};
    if (!is_ssh_target(head.ssh) || head.ssh == kLocalHead) {
        throw UsageError(
            fmt::format("{}; `pastor head unset` returns to this computer", kSshTargetHelp));
    }
    GivenHead(head).call(api::Ping{});
    fs::create_directories(client_file().parent_path());
    save_file(
        fs::weakly_canonical(client_file()),
        fmt::format("[head]\nssh = {}\n{}", Json(head.ssh).dump(),
                    call.has("--pastor") ? "pastor = " + Json(head.pastor).dump() + "\n" : ""));
    show_chosen_head(call);
}

void unset(const Invocation& call) {
    require_person("chooses no head");
    fs::remove(client_file());
    show_chosen_head(call);
}

}  // namespace

Action on_heads_computer(Action action) {
    return [action = std::move(action)](const Invocation& call) {
        const auto head = call.head.remote();
        if (!head) {
            return action(call);
        }
        Strings arguments = call.path;
        arguments.insert(arguments.end(), {"--head", kLocalHead});
        arguments.insert(arguments.end(), call.words.begin(), call.words.end());
        throw Exit{run_remotely(*head, arguments, STDOUT_FILENO)};
    };
}

Command head_command() {
    return {
        "head",
        "Send every command to a head on another computer",
        "pastor head set me@desk",
        {},
        {},
        {{"set",
          "Use the head there from now on, over ssh; it is started if need be",
          "pastor head set me@desk --pastor '~/.local/bin/pastor'",
          {{"SSH", "user@host, or a name from your ssh config"},
           {"--pastor PATH", "The program there, if sshd's PATH lacks it"},
           kJson},
          choose_head},
         {"show", "Say which head commands go to", "pastor head show", {kJson}, show_chosen_head},
         {"unset", "Use this computer's head again", "pastor head unset", {kJson}, unset}}};
}

}  // namespace pastor::cli
