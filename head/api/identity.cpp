#include "head/api/identity.hpp"

#include <pwd.h>
#include <unistd.h>

#include "core/base/ancestry.hpp"
#include "core/base/files.hpp"

namespace pastor {

std::optional<TaskId> task_around(pid_t process, const std::string& head_id) {
    // A head may itself run in another head's task, as when pastor's tests do.
    static const Strings shared = keepers_above(::getpid()).value_or(Strings{});
    const auto keepers = keepers_above(process);
    std::optional<TaskId> task = keepers ? std::nullopt : std::optional<TaskId>(0);
    for (const fs::path round : keepers.value_or(Strings{})) {
        // …/heads/HEAD.MACHINE/rounds/LAUNCH
        if (round.parent_path().parent_path().filename().native().starts_with(head_id + ".")) {
            task = task_of_launch(round.filename().native()).value_or(0);
        } else if (!contains(shared, round.native())) {
            task = 0;
        }
    }
    return task;
}

ClientIdentity identity_at(int socket, const std::string& head_id) {
    const Peer peer = peer_of(socket);
    static std::map<uid_t, std::string> names;
    if (!names.contains(peer.user)) {
        const passwd* account = ::getpwuid(peer.user);
        names[peer.user] = account != nullptr ? account->pw_name : std::to_string(peer.user);
    }
    return {names[peer.user], task_around(peer.pid, head_id)};
}

}  // namespace pastor
