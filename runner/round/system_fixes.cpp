#include "runner/round/system_fixes.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/base/files.hpp"

namespace pastor {
namespace {

std::string sysctl_value(const char* name) {
    try {
        return std::string(trim(read_file(fs::path("/proc/sys") / name, 4096).value_or("")));
    } catch (const std::exception&) {
        return "";
    }
}

std::string how_to_set(const char* assignment) {
    return fmt::format(
        "run `echo {} | sudo tee /etc/sysctl.d/60-pastor.conf && sudo sysctl --system`",
        assignment);
}

}  // namespace

SystemFacts SystemFacts::of_this_machine() {
    std::error_code absent;
    return {sysctl_value("kernel/apparmor_restrict_unprivileged_userns"),
            sysctl_value("kernel/unprivileged_userns_clone"),
            sysctl_value("user/max_user_namespaces"), sysctl_value("kernel/osrelease"),
            fs::exists("/.dockerenv", absent)};
}

bool SystemFacts::is_older_than(const char* release) const {
    return ::strverscmp(kernel_release.c_str(), release) < 0;
}

std::string fix_for_namespaces(const SystemFacts& facts, NamespaceUser user) {
    if (facts.most_namespaces == "0") {
        return "user namespaces are off, so " + how_to_set("user.max_user_namespaces=15000");
    }
    if (facts.users_may_clone == "0") {
        return "user namespaces are for root only, so " +
               how_to_set("kernel.unprivileged_userns_clone=1");
    }
    if (facts.is_in_docker) {
        return "Docker's default profiles refuse user namespaces, so start this container with "
               "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
               "--security-opt systempaths=unconfined`";
    }
    if (facts.apparmor_restricts == "1") {
        return "AppArmor restricts user namespaces, as on Ubuntu 24.04, so " +
               (user == NamespaceUser::bubblewrap
                    ? "run `sudo apt install apparmor-profiles && sudo ln -s "
                      "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ "
                      "&& sudo systemctl reload apparmor`"
                    : how_to_set("kernel.apparmor_restrict_unprivileged_userns=0"));
    }
    return "let ordinary users make user namespaces, which a container or a chroot may forbid";
}

std::string fix_for_listener(const SystemFacts& facts) {
    return lower(facts.kernel_release).find("microsoft") != std::string::npos
               ? "WSL's mirrored networking takes it, so put networkingMode=NAT under [wsl2] in "
                 "%USERPROFILE%\\.wslconfig, and run `wsl --shutdown`"
               : "reach the machine by a login that is outside whatever set it";
}

}  // namespace pastor
