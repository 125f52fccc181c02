#include "runner/guard/caller.hpp"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <climits>

#include "core/base/error.hpp"

namespace pastor {
namespace {

/// Memory is read in pieces that cannot straddle a page, since the next may not be there.
constexpr std::uint64_t kPage = 4096;
/// Above the kernel's own limit for one program start.
constexpr std::size_t kMostBytes = 8 << 20;
constexpr int kMostLinks = 40;

std::string link_target(int folder, const char* name) {
    std::array<char, PATH_MAX> target;
    const ssize_t size = ::readlinkat(folder, name, target.data(), target.size());
    return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

bool same_file(const Fd& a, const Fd& b) {
    struct stat first {};
    struct stat second {};
    return ::fstat(a.get(), &first) == 0 && ::fstat(b.get(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Fd open_resolving(const Fd& folder, const std::string& path, std::uint64_t how) {
    open_how request{O_PATH | O_CLOEXEC, 0, how};
    return Fd(static_cast<int>(
        ::syscall(SYS_openat2, folder.get(), path.c_str(), &request, sizeof request)));
}

std::string own_path_to(const Fd& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

fs::path path_of(const Fd& file) { return link_target(AT_FDCWD, own_path_to(file).c_str()); }

std::string_view Caller::page_from(std::uint64_t address) {
    const std::uint64_t start = address - address % kPage;
    std::string& page = pages_[start];
    if (page.empty()) {
        page.resize(kPage);
        const iovec here{page.data(), kPage};
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const iovec there{reinterpret_cast<void*>(start), kPage};
        if (::process_vm_readv(thread_, &here, 1, &there, 1, 0) != kPage) {
            throw system_failure("read the command");
        }
        if (pages_.size() > 4 * kMostBytes / kPage) {
            throw Error("too_large", "the command is too long to read");
        }
    }
    return std::string_view(page).substr(address - start);
}

std::string Caller::text_at(std::uint64_t address) {
    std::string text;
    while (true) {
        const std::string_view bytes = page_from(address + text.size());
        const auto end = bytes.find('\0');
        text += bytes.substr(0, end);
        if (end != std::string_view::npos) {
            return text;
        }
    }
}

Strings Caller::texts_at(std::uint64_t address) {
    Strings texts;
    for (std::size_t bytes = 0; address != 0; address += sizeof address) {
        std::array<char, sizeof address> raw{};
        for (std::size_t at = 0; at < raw.size();) {
            at += page_from(address + at).copy(&raw.at(at), raw.size() - at);
        }
        const auto pointer = std::bit_cast<std::uint64_t>(raw);
        if (pointer == 0) {
            break;
        }
        bytes += texts.emplace_back(text_at(pointer)).size() + sizeof pointer;
        if (bytes > kMostBytes) {
            throw Error("too_large", "the command is too long to read");
        }
    }
    return texts;
}

Fd Caller::entry(const std::string& name) const {
    return Fd(::open((proc_ + name).c_str(), O_PATH | O_CLOEXEC));
}

Fd Caller::open(const std::string& path, int folder) const {
    int links_left = kMostLinks;
    if (path.starts_with('/')) {
        // The usual case in one call. Whatever goes by way of /proc/self fails here, and is walked.
        Fd found = open_resolving(entry("root"), path, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
        return found ? std::move(found) : walk({}, path, links_left);
    }
    return walk(entry(folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder)), path, links_left);
}

/// The kernel would follow `/proc/self`, and any absolute link, as this process and not the caller.
Fd Caller::walk(Fd folder, std::string_view path, int& links_left) const {
    if (path.starts_with('/')) {
        folder = entry("root");
    }
    if (const auto start = path.find_first_not_of('/'); start != std::string_view::npos) {
        Fd found = open_resolving(folder, std::string(path.substr(start)),
                                  RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH);
        if (found || errno == ENOENT) {
            return found;
        }
    }
    for (const auto& name : split(path, '/')) {
        if (name == ".." && same_file(folder, entry("root"))) {
            continue;
        }
        Fd next(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        struct stat facts {};
        struct statfs system {};
        if (!next || ::fstat(next.get(), &facts) != 0) {
            return {};
        }
        if (!S_ISLNK(facts.st_mode)) {
            folder = std::move(next);
        } else if (--links_left < 0) {
            errno = ELOOP;
            return {};
        } else if (::fstatfs(next.get(), &system) != 0 || system.f_type != PROC_SUPER_MAGIC) {
            folder = walk(std::move(folder), link_target(next.get(), ""), links_left);
        } else if (name == "self" || name == "thread-self") {
            folder = entry("");
        } else {
            folder = Fd(::openat(folder.get(), name.c_str(), O_PATH | O_CLOEXEC));
        }
        if (!folder) {
            break;
        }
    }
    return folder;
}

fs::path Caller::locate(const std::string& path) const {
    const fs::path given = path;
    const bool is_entry =
        given.has_filename() && given.filename() != "." && given.filename() != "..";
    fs::path rest = is_entry ? given.filename() : "";
    for (fs::path start = is_entry ? given.parent_path() : given;; start = start.parent_path()) {
        if (const Fd found = open(start); found || !start.has_relative_path()) {
            const fs::path whole = ((found ? path_of(found) : "/") / rest).lexically_normal();
            return whole.has_filename() ? whole : whole.parent_path();
        }
        rest = start.filename() / rest;
    }
}

std::string Caller::cwd() const { return link_target(AT_FDCWD, (proc_ + "cwd").c_str()); }

const std::vector<Process>& Caller::lineage() {
    if (!lineage_) {
        const std::string status = process_file(thread_, "status");
        constexpr std::string_view kLabel = "\nTgid:";
        const auto label = status.find(kLabel);
        lineage_ = label == std::string::npos
                       ? std::nullopt
                       : pastor::lineage(std::stoi(status.substr(label + kLabel.size())));
        lineage_ = lineage_.value_or(std::vector<Process>{});
    }
    return *lineage_;
}

Fd Caller::pidfd() {
    return Fd(lineage().empty() ? -1
                                : static_cast<int>(::syscall(SYS_pidfd_open, lineage()[0].pid, 0)));
}

void Caller::tell(std::string_view text) {
    Fd errors(static_cast<int>(::syscall(SYS_pidfd_getfd, pidfd().get(), STDERR_FILENO, 0)));
    struct stat facts {};
    if (!errors || ::fstat(errors.get(), &facts) != 0 ||
        (::fcntl(errors.get(), F_GETFL) & O_ACCMODE) == O_RDONLY) {
        return;
    }
    if (S_ISSOCK(facts.st_mode)) {
        ::send(errors.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        return;
    }
    if (S_ISFIFO(facts.st_mode)) {
        // Opened anew, so that a full pipe cannot hold the keeper.
        errors = Fd(::open(own_path_to(errors).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    }
    if (S_ISFIFO(facts.st_mode) || S_ISREG(facts.st_mode)) {
        [[maybe_unused]] const auto written = ::write(errors.get(), text.data(), text.size());
    }
}

}  // namespace pastor
