#include "transport/refusals.hpp"

#include <fmt/core.h>

namespace pastor {

Strings ssh_with_config(const Address& address) {
    return address.ssh_config ? Strings{"ssh", "-F", *address.ssh_config} : Strings{"ssh"};
}

std::optional<Refusal> refusal_in(std::string_view ssh_errors) {
    const auto says = [&](const char* words) {
        return ssh_errors.find(words) != std::string_view::npos;
    };
    if (says("REVOKED HOST KEY") || says("revoked by file")) {
        return Refusal::revoked_host_key;
    }
    if (says("REMOTE HOST IDENTIFICATION HAS CHANGED")) {
        return Refusal::changed_host_key;
    }
    if (says("Host key verification failed")) {
        return Refusal::unknown_host_key;
    }
    return says("Permission denied (") ? std::optional(Refusal::login) : std::nullopt;
}

std::string explain(Refusal refusal, const Address& address) {
    std::string by_hand;
    for (const auto& word : ssh_with_config(address)) {
        by_hand += shell_quote(word) + " ";
    }
    by_hand += shell_quote(address.ssh);
    switch (refusal) {
        case Refusal::unknown_host_key:
            return fmt::format(
                "its host key is unknown; run `{}` once, check the fingerprint and "
                "accept it into known_hosts",
                by_hand);
        case Refusal::changed_host_key:
            return fmt::format(
                "its host key has changed, so this may be another machine; if you "
                "expected that, remove the old key from known_hosts with the "
                "`ssh-keygen -R` line that `{}` prints",
                by_hand);
        case Refusal::revoked_host_key:
            return "its host key is revoked; give the machine a new key, and put that one in "
                   "known_hosts";
        case Refusal::login:
            break;
    }
    return fmt::format(
        "it accepted none of your keys; make `{}` work with no prompt (ssh-copy-id, "
        "ssh-add), then `pastor serve stop` if the head lacks your agent",
        by_hand);
}

}  // namespace pastor
