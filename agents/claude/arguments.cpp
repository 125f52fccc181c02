#include "agents/claude/arguments.hpp"

#include "agents/sessions/fitting.hpp"
#include "core/base/error.hpp"

namespace pastor::claude {
namespace {

// They would take the conversation or its event stream out of the keeper's hands, or let the
// repository's settings in.
constexpr std::array kReserved{"--",
                               "-p",
                               "--print",
                               "--output-format",
                               "--input-format",
                               "--session-id",
                               "-r",
                               "--resume",
                               "-c",
                               "--continue",
                               "--bg",
                               "--background",
                               "--settings",
                               "--setting-sources",
                               "--permission-prompt-tool"};

// Under a restriction only flags known to be harmless pass, because Claude keeps gaining new
// ones: `--bare` alone turns off the keeper's checks.
constexpr std::array kHarmlessWithValue{"--model",           "--fallback-model",
                                        "--effort",          "--max-turns",
                                        "--max-budget-usd",  "--name",
                                        "--betas",           "--autocompact",
                                        "--disallowedTools", "--disallowed-tools",
                                        "--system-prompt",   "--append-system-prompt"};
constexpr std::array kHarmlessSwitches{"--verbose", "--disable-slash-commands", "--no-chrome",
                                       "--strict-mcp-config"};

// Claude's denies hold in every permission mode, so only a profile rules these out.
constexpr std::string_view kModeFlag = "--permission-mode";
constexpr std::array kModeSwitches{"--dangerously-skip-permissions",
                                   "--allow-dangerously-skip-permissions"};

std::string_view flag_of(std::string_view argument) {
    return argument.substr(0, argument.find('='));
}

bool is_mode_flag(std::string_view flag) {
    return flag == kModeFlag || contains(kModeSwitches, flag);
}

void vet_restricted(const Strings& arguments, const Setup& setup) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const std::string_view flag = flag_of(arguments[at]);
        if (is_mode_flag(flag) && setup.profile) {
            throw Error("profile_args_conflict",
                        "the agent argument {} chooses a permission mode, and profile {} has "
                        "chosen one already; remove the argument",
                        flag, *setup.profile);
        }
        if (is_mode_flag(flag) && !setup.oversight.approvals.empty()) {
            throw Error("profile_args_conflict",
                        "the agent argument {} chooses a permission mode, which would lift this "
                        "task's `approvals`; remove the argument",
                        flag);
        }
        const bool takes_value = contains(kHarmlessWithValue, flag) || flag == kModeFlag;
        if (!takes_value && !contains(kHarmlessSwitches, flag) && !is_mode_flag(flag)) {
            throw Error("profile_args_conflict",
                        "the agent argument {} could lift this task's restrictions; under a "
                        "profile or a deny, use only flags such as --model, --effort, --max-turns "
                        "and --append-system-prompt",
                        clip(flag, 80));
        }
        // Without its value, the flag would swallow the next one, which is pastor's.
        if (takes_value && flag == arguments[at] &&
            (++at == arguments.size() || arguments[at].starts_with('-'))) {
            throw Error("profile_args_conflict",
                        "the agent argument {0} has no value; write {0}=VALUE", flag);
        }
    }
}

}  // namespace

void vet_arguments(const Setup& setup) {
    const Strings arguments = user_arguments(setup);
    const bool skips =
        contains(arguments, kModeSwitches[0]) ||
        std::any_of(arguments.begin(), arguments.end(), [](const std::string& argument) {
            return argument == "bypassPermissions" || argument.ends_with("=bypassPermissions");
        });
    if (skips && !setup.may_go_unchecked && !setup.profile && setup.oversight.approvals.empty()) {
        throw Error(
            "profile_not_allowed",
            "the agent arguments skip every permission, and this machine does not allow that; use "
            "--isolation sandbox, or the profile unrestricted on a machine that has it");
    }
    if (setup.profile || setup.guarded()) {
        return vet_restricted(arguments, setup);
    }
    for (const auto& argument : arguments) {
        if (contains(kReserved, flag_of(argument))) {
            throw Error("profile_args_conflict",
                        "the agent argument {} is pastor's own to set; remove it",
                        flag_of(argument));
        }
    }
}

bool chooses_permission_mode(const Strings& arguments) {
    return std::any_of(arguments.begin(), arguments.end(), [](const std::string& argument) {
        return flag_of(argument) == kModeFlag || argument == kModeSwitches[0];
    });
}

}  // namespace pastor::claude
