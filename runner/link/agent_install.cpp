#include "runner/link/agent_install.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/round/launch.hpp"

namespace pastor {
namespace {

constexpr Seconds kInstallTimeout = std::chrono::minutes(12);

std::string end_of(const Captured& run) {
    const std::string said = join(split(last_lines(trim(run.output), 6), '\n'), " ");
    return said.empty() ? "it did not end in time" : clip(replace_all(said, "; ", ", "), 700);
}

/// In one step, so that a task finds the old one or the new.
void point(const fs::path& link, const fs::path& target) {
    const fs::path draft = link.string() + ".new";
    fs::create_directories(link.parent_path());
    fs::remove(draft);
    fs::create_symlink(target, draft);
    fs::rename(draft, link);
}

}  // namespace

Check install_agent(const std::string& kind, const StringMap& environment) {
    const Traits& traits = adapter_for(kind).traits;
    const std::string home = variable(environment, "HOME");
    const fs::path agents = expand_home(kInstalledAgents, home);
    const fs::path prefix = agents / fmt::format("{}-{}", kind, traits.tested_version);
    const fs::path program = prefix / "node_modules/.bin" / kind;
    const fs::path link = agents / "bin" / kind;
    fs::create_directories(prefix);
    const Fd lock = open_file(prefix, O_RDONLY);
    ::flock(lock.get(), LOCK_EX);

    const auto ask_version = [&] {
        return fs::exists(program)
                   ? capture({{program, "--version"}, environment, prefix}, Seconds(60))
                   : Captured{false, "it has no program of that name"};
    };
    const auto runs = [&](const Captured& answer) {
        return answer.succeeded && answer.output.find(traits.tested_version) != std::string::npos;
    };
    const bool was_there =
        fs::is_symlink(link) && fs::read_symlink(link) == program && runs(ask_version());
    if (!was_there) {
        if (!find_program("npm", variable(environment, "PATH"))) {
            return {kind, Check::Result::problem, "npm is not on the login PATH",
                    "install Node.js 20 or later there, which nvm and mise do with no sudo"};
        }
        const std::string package = fmt::format("{}@{}", traits.package, traits.tested_version);
        const Captured npm = capture({{"npm", "install", "--prefix", prefix, "--no-audit",
                                       "--no-fund", "--no-global", "--loglevel=error", package},
                                      environment,
                                      prefix},
                                     kInstallTimeout);
        if (!npm.succeeded) {
            return {kind, Check::Result::problem,
                    fmt::format("npm could not install {}: {}", package, end_of(npm)),
                    "see that npm reaches its registry there"};
        }
        if (const Captured answer = ask_version(); !runs(answer)) {
            return {kind, Check::Result::problem,
                    fmt::format("{} does not run: {}", package, end_of(answer)),
                    "see that Node.js there is 20 or later, and that npm may run install scripts"};
        }
        point(link, program);
    }
    // For logging in by hand.
    if (const fs::path usual = fs::path(home) / ".local/bin" / kind;
        !find_program(kind, variable(environment, "PATH")) &&
        !fs::exists(fs::symlink_status(usual))) {
        point(usual, link);
    }
    return {kind, Check::Result::ok,
            fmt::format("{} {} as {}", traits.tested_version,
                        was_there ? "was there already," : "is installed,", link.string())};
}

}  // namespace pastor
