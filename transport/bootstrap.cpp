#include "transport/bootstrap.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxRunnerBytes = 256 << 20;

}  // namespace

RunnerImage::RunnerImage(const fs::path& file) : file_(open_file(file, O_RDONLY)) {
    const std::string content = bytes();
    const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
    size_ = content.size();
    hash_ = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string RunnerImage::bytes() const {
    ::lseek(file_.get(), 0, SEEK_SET);
    return read_all(file_.get(), kMaxRunnerBytes, "the runner");
}

Runners::Runners(const fs::path& own) {
    utsname system{};
    ::uname(&system);
    images_.try_emplace(system.machine, own);
    const std::string prefix = own.filename().string() + "-";
    for (const auto& entry : fs::directory_iterator(own.parent_path())) {
        if (const std::string name = entry.path().filename(); name.starts_with(prefix)) {
            images_.try_emplace(name.substr(prefix.size()), entry.path());
        }
    }
}

const RunnerImage& Runners::for_system(std::string_view system) const {
    constexpr std::string_view kLinux = "Linux ";
    if (!system.starts_with(kLinux)) {
        throw Error("unsupported", "it runs {:.40}, and pastor's machines must run Linux for now",
                    system);
    }
    const auto found = images_.find(system.substr(kLinux.size()));
    if (found == images_.end()) {
        throw Error("unsupported",
                    "it runs {:.40}, and this build has a runner only for {}; pastor's packages "
                    "have x86_64 and aarch64",
                    system, join(keys_of(images_), " and "));
    }
    return found->second;
}

Bootstrap::Bootstrap(const Runners& runners, Target target)
    : runners_(runners), target_(std::move(target)), marker_("pastor-" + random_hex(16) + " ") {}

std::string Bootstrap::say(std::string_view words) const {
    return fmt::format("printf '\\n%s\\n' \"{}{}\"", marker_, words);
}

std::string Bootstrap::opening() const { return say("system $(uname -sm)") + "\n"; }

std::string Bootstrap::root_script() const {
    if (!target_.runner_dir) {
        return "root=" + (target_.root.empty() ? R"("${HOME:?}"/)" + std::string(kRunnerFolder)
                                               : shell_quote(target_.root.string()));
    }
    // In a shared folder, another user could have made that name first.
    return fmt::format(R"sh(root={}/pastor-$(id -u); (umask 077 && mkdir -p "$root") || exit
[ -O "$root" ] && [ ! -L "$root" ] && chmod 700 "$root" ||
  {{ echo "$root is not this user's own folder; remove it, or change runner_dir" >&2; exit 1; }})sh",
                       shell_quote(*target_.runner_dir));
}

std::string Bootstrap::start_script() const {
    const bool local = !target_.root.empty();
    // One compound command, so that the shell has read all of it before `head` reads on. The
    // runner gets its name only when it is whole and on disk.
    return fmt::format(
        R"sh({{ {root}; bin="$root/bin/{hash}"; new="$bin/upload.$$"
if [ ! -x "$bin/pastor-runner" ]; then
  (umask 077 && mkdir -p "$bin") || exit
  {upload}
  head -c {size} >"$new" && [ "$(wc -c <"$new")" -eq {size} ] && chmod 700 "$new" &&
    {{ sync "$new" 2>/dev/null || :; }} && ln -sf pastor-runner "$bin/pastor" &&
    mv -f "$new" "$bin/pastor-runner" || {{ rm -f "$new"; exit 1; }}
fi
[ -x "$bin/pastor-runner" ] || {{ rm -f "$bin/pastor-runner"
  echo "no program can run in $root, as on a noexec mount; set this machine's runner_dir in" \
    "flock.toml to a folder of this user's where one can" >&2; exit 1; }}
{ready}
exec "$bin/pastor-runner" link "$root"/heads/{claims} {where}; }}
)sh",
        fmt::arg("root", root_script()), fmt::arg("hash", runner_->hash()),
        fmt::arg("size", runner_->size()), fmt::arg("upload", say("upload")),
        fmt::arg("ready", say("ready")), fmt::arg("claims", shell_quote(target_.claims)),
        fmt::arg("where", local ? "local" : "remote"));
}

std::string Bootstrap::on_line(std::string_view line) {
    if (!line.starts_with(marker_)) {
        return "";
    }
    line.remove_prefix(marker_.size());
    if (constexpr std::string_view kSystem = "system "; line.starts_with(kSystem)) {
        runner_ = &runners_.for_system(line.substr(kSystem.size()));
        return start_script();
    }
    done_ = line == "ready";
    return line == "upload" && runner_ != nullptr && !std::exchange(uploaded_, true)
               ? runner_->bytes()
               : "";
}

}  // namespace pastor
