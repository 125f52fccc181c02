#include "runner/walls/stage.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/sandbox/inside.hpp"
#include "runner/walls/landlock.hpp"
#include "runner/walls/layout.hpp"
#include "runner/walls/seccomp.hpp"

namespace pastor {
namespace {

/// Why `raise` cannot be done on this machine. Any other failure ends the round.
template <typename Raise>
std::optional<std::string> why_unsupported(Raise raise) {
    try {
        raise();
        return std::nullopt;
    } catch (const Error& failure) {
        return failure.code() == "unsupported" ? std::optional<std::string>(failure.what()) : throw;
    }
}

/// Landlock grants only what exists, and a repo that has never fetched lacks these two. They are
/// made only for a command that may fetch, so that any other leaves the repo just as it was.
void limit_writes_for(std::string_view command, const Strings& writable, const Layout& layout) {
    for (const fs::path path :
         command.find("fetch") != std::string_view::npos ? writable : Strings{}) {
        std::error_code ignored;
        if (path.filename() == "FETCH_HEAD") {
            const Fd made(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
        } else if (path.filename() == "logs") {
            fs::create_directory(path, ignored);
        }
    }
    if (!layout.by_mounts) {
        limit_writes(writable);
    } else if (!layout.inside) {
        limit_writes_by_mounts(writable, !layout.per_command);
    }
}

/// Throws what the limits of a command would.
void require_limits_for_commands(const Layout& layout) {
    if (!layout.by_mounts) {
        require_write_limits();
    } else if (!layout.inside) {
        require_mount_namespace();
    }
}

}  // namespace

void become(const Strings& argv) {
    (void)std::signal(SIGPIPE, SIG_DFL);
    ::execveat(AT_FDCWD, argv.at(0).c_str(), c_strings(argv).data(), environ, 0);
    throw system_failure("start " + argv[0]);
}

Layout layout_of(const RoundFolder& folder) {
    return parse_json(read_file(folder.layout(), kMaxRequestBytes).value()).get<Layout>();
}

void raise_walls(const RoundFolder& folder, const Strings& argv) {
    const Layout layout = layout_of(folder);
    Fd keeper = layout.inside ? set_up_inside(folder, *layout.inside) : Fd(kStageSocket);
    Walls walls;
    if (!layout.inside) {
        walls.no_mounts = why_unsupported([&] {
            require_mount_namespace();
            apply_covers(layout.covers);
        });
    }
    if (layout.by_mounts && !layout.inside) {
        freeze_mounts();
    }
    walls.writes_by_mounts = layout.by_mounts;
    const bool uses_landlock = layout.writable && !layout.by_mounts;
    if (layout.writable) {
        walls.no_write_limits = why_unsupported([&] {
            if (layout.per_command) {
                require_limits_for_commands(layout);
            } else {
                limit_writes_for(read_file(folder.prompt(), kMaxPromptBytes).value(),
                                 *layout.writable, layout);
            }
        });
        if (walls.no_write_limits && !layout.inside) {
            *walls.no_write_limits +=
                ", and " +
                walls.no_mounts.value_or("mounts do not hold root; log in as an ordinary user");
        }
    }
    walls.no_signal_limits = why_unsupported([&] { limit_signals(uses_landlock); });
    Fd listener;
    if (layout.guarded) {
        walls.no_guard = why_unsupported(
            [&] { listener = report_program_starts(uses_landlock && misses_truncation()); });
    }

    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    send_packet(keeper.get(), {json_line(walls), std::move(listener)});
    LineBuffer answer(kMaxRequestBytes);
    const auto variables = read_line(keeper.get(), answer);
    if (!variables) {
        ::_exit(1);
    }
    if (layout.inside) {
        // An image has a PATH of its own, which lacks the `pastor` that a task is to find.
        ::setenv(
            "PATH",
            fmt::format("{}:{}", own_executable().parent_path().string(), variable("PATH")).c_str(),
            1);
    }
    for (const auto& [name, value] : parse_json(*variables).get<StringMap>()) {
        ::setenv(name.c_str(), value.c_str(), 1);
    }
    keeper = Fd();
    become(argv);
}

void limit_writes_as_command(const RoundFolder& folder, std::string_view command) {
    const Layout layout = fs::exists(folder.layout()) ? layout_of(folder) : Layout{};
    if (!layout.writable || !layout.per_command) {
        return;
    }
    // None had a link in it when the round began, so one that has is an earlier command's doing.
    Strings writable = *layout.writable;
    std::erase_if(writable, [](const std::string& path) {
        std::error_code absent;
        return !begins_with(fs::weakly_canonical(path, absent), path);
    });
    // The round's `Walls` have said so already if this machine cannot limit writes.
    why_unsupported([&] { limit_writes_for(command, writable, layout); });
}

void confine_command(const RoundFolder& folder, const std::string& command) {
    if (!layout_of(folder).writable) {
        throw Error("runtime_error", "this round has no limits on writes");
    }
    limit_writes_as_command(folder, command);
    const fs::path shell = variable("SHELL");
    const auto program = find_program(shell.filename() == "zsh" ? shell : "bash", variable("PATH"));
    become({program.value_or("/bin/bash"), "-c", command});
}

void run_sealed(const std::string& writable, const Strings& argv) {
    why_unsupported([&] {
        if (landlock_can_grant({writable})) {
            return limit_writes({"/dev/null", writable});
        }
        require_mount_namespace();
        limit_writes_by_mounts({writable}, false);
    });
    forbid_execve();
    become(argv);
}

}  // namespace pastor
