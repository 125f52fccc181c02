#pragma once

#include "core/base/text.hpp"

// Why a system refuses what a task needs, and what to do about it.
namespace pastor {

struct SystemFacts {
    /// The values of kernel.apparmor_restrict_unprivileged_userns, kernel.unprivileged_userns_clone
    /// and user.max_user_namespaces. Each is empty if the kernel has no such setting.
    std::string apparmor_restricts = {};
    std::string users_may_clone = {};
    std::string most_namespaces = {};
    std::string kernel_release = {};
    bool is_in_docker = false;

    static SystemFacts of_this_machine();

    bool is_older_than(const char* release) const;
};

enum class NamespaceUser { runner, bubblewrap };

std::string fix_for_namespaces(const SystemFacts& facts, NamespaceUser user);

/// For a login that has a seccomp listener already.
std::string fix_for_listener(const SystemFacts& facts);

}  // namespace pastor
