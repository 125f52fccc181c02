#include "runner/link/keeper_start.hpp"

#include <fcntl.h>

#include "core/base/json.hpp"
#include "core/base/memory_file.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/keeper/keeper.hpp"

namespace pastor {

constexpr int kKeeperPlan = 4;

Fd sync_claim(const RoundFolder& folder, Worker& syncer) {
    Pipe synced = make_pipe();
    syncer.post(
        [rounds = folder.path.parent_path(), word = std::make_shared<Fd>(std::move(synced.write))] {
            try {
                sync_folder(rounds);
                write_all(word->get(), "\n");
            } catch (const Error&) {
                // The keeper tries it again, and reports what comes of it.
            }
        });
    return std::move(synced.read);
}

/// The socket listens before the keeper exists, so a keeper that lives always answers.
pid_t start_keeper(const RoundFolder& folder, const Plan& plan, const StringMap& environment,
                   bool on_head_machine, const Fd& synced) {
    const Fd listener = listen_at(folder.socket());
    const Fd log = open_file(folder.log(), O_WRONLY | O_CREAT | O_APPEND);
    const Fd in_memory = file_in_memory(json_line(plan));
    static_assert(kKeeperSocket == 3 && kKeeperPlan == 4);
    return spawn({{own_executable(), "keep", folder.path, on_head_machine ? "local" : "remote"},
                  environment,
                  "/",
                  {synced.get(), -1, log.get(), listener.get(), in_memory.get()}});
}

Plan take_plan() {
    const Fd in_memory(kKeeperPlan);
    return parse_json(read_all(in_memory.get(), kMaxRequestBytes, "the plan")).get<Plan>();
}

}  // namespace pastor
