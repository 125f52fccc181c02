#include "head/server/serve.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "core/base/sockets.hpp"
#include "head/config/config_watch.hpp"
#include "head/log/log.hpp"
#include "head/server/head.hpp"

namespace pastor {
namespace {

/// The lock is left open, so that the system releases it when this process is gone and no sooner.
void lock_state_folder(const Places& places) {
    Fd lock = open_file(places.lock(), O_RDWR | O_CREAT);
    // A head that holds the lock but does not listen is starting or stopping, which is brief.
    for (int attempt = 0; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
        if (attempt == 1000 || connect_to(places.socket())) {
            throw Error("head_running", "a head is already running for {}", places.state.string());
        }
        ::usleep(10'000);
    }
    lock.release();
}

/// SQLite gives its side files the mode of the database, so that one is made first.
void prepare_state_folder(const Places& places) {
    make_private_folder(places.state);
    // SQLite would take what is left for an empty database, and delete its log.
    constexpr std::uintmax_t kSmallestDatabase = 512;
    const auto size_of = [](const fs::path& file) {
        return fs::exists(file) ? fs::file_size(file) : 0;
    };
    const bool was_used = size_of(places.database().string() + "-wal") > 0 ||
                          (fs::exists(places.database()) && fs::exists(places.events()));
    if (const auto size = size_of(places.database());
        size < kSmallestDatabase && (size > 0 || was_used)) {
        throw Error("store_error",
                    "{0} is missing or cut short, and was left untouched; restore it from a "
                    "backup, or move {0}* away to start afresh",
                    places.database().string());
    }
    if (!fs::exists(places.database())) {
        open_file(places.database(), O_WRONLY | O_CREAT);
    }
}

}  // namespace

void serve(const Places& places, const Callback& ready) {
    prepare_state_folder(places);
    lock_state_folder(places);
    const Runners runners(sibling_program("pastor-runner"));

    Loop loop;
    Head head(loop, places, &runners);
    const ConfigWatch watch(loop, places, [&] { head.reload_config(); });
    const Signals termination(loop, {SIGTERM, SIGINT, SIGHUP}, [&] { head.shut_down(); });
    const Acceptor acceptor(loop, listen_at(places.socket()),
                            [&](Fd socket) { head.admit(std::move(socket)); });
    ready();
    log_line(fmt::format("head {} started as process {}", PASTOR_VERSION, ::getpid()));
    loop.run();
    fs::remove(places.socket());
    log_line("head stopped");
}

void serve_offline(const Places& places) {
    prepare_state_folder(places);
    Loop loop;
    Head head(loop, places, nullptr);
    head.admit(duplicate(STDIN_FILENO));
    loop.run();
}

}  // namespace pastor
