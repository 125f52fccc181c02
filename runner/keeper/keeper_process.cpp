#include "runner/keeper/keeper_process.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/keeper.hpp"

namespace pastor {

KeeperProcess spawn_keeper(const fs::path& claims, const StringMap& environment,
                           bool on_head_machine) {
    constexpr std::size_t kLongestPathInClaims = 100;
    const std::string room_for_title(claims.native().size() + kLongestPathInClaims, ' ');
    auto [ours, theirs] = make_socket_pair();
    const pid_t pid =
        spawn({{own_executable(), kSpareRole, on_head_machine ? "local" : "remote", room_for_title},
               environment,
               "/",
               {theirs.get(), -1, -1}});
    return {pid, std::move(ours)};
}

KeeperProcess start_keeper(const RoundFolder& folder, const Plan& plan,
                           const StringMap& environment, bool on_head_machine) {
    KeeperProcess keeper = spawn_keeper(folder.claims(), environment, on_head_machine);
    if (!send_assignment(keeper.socket.get(), folder, plan)) {
        throw Error("runtime_error", "its keeper ended as it began");
    }
    return keeper;
}

void serve_as_keeper(Title title, bool on_head_machine) {
    while (auto round = receive_assignment(STDIN_FILENO)) {
        const RoundFolder folder = round->folder;
        try {
            title.set({"keep", folder.path});
            run_keeper(std::move(*round), on_head_machine);
        } catch (const std::exception& failure) {
            write_file(folder.log(), failure.what());
            throw;
        }
        title.set({kSpareRole});
        ::send(STDIN_FILENO, "\n", 1, MSG_NOSIGNAL);
    }
}

}  // namespace pastor
