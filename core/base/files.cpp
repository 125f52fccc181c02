#include "core/base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "core/base/error.hpp"

namespace pastor {
namespace {

ssize_t read_into(int fd, std::string& bytes, std::size_t limit) {
    const std::size_t held = bytes.size();
    bytes.resize(held + limit);
    ssize_t count = 0;
    do {
        count = ::read(fd, bytes.data() + held, limit);
    } while (count < 0 && errno == EINTR);
    bytes.resize(held + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return count;
}

}  // namespace

Fd::~Fd() {
    if (fd_ >= 0) {
        ::close(fd_);
    }
}

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) {
        throw system_failure("make a pipe");
    }
    return {Fd(ends[0]), Fd(ends[1])};
}

Fd duplicate(int fd) {
    Fd copy(::fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!copy) {
        throw system_failure("copy a file descriptor");
    }
    return copy;
}

Fd open_file(const fs::path& path, int flags) {
    Fd file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600));
    if (!file) {
        throw system_failure("open " + path.string());
    }
    return file;
}

std::string read_some(int fd, std::size_t limit) {
    std::string bytes;
    read_into(fd, bytes, limit);
    return bytes;
}

std::string read_all(int fd, std::size_t limit, std::string_view what) {
    std::string bytes;
    if (struct stat facts{}; ::fstat(fd, &facts) == 0) {
        bytes.reserve(std::min<std::size_t>(facts.st_size, limit) + 8192);
    }
    while (const ssize_t count = read_into(fd, bytes, 8192)) {
        if (count < 0) {
            throw system_failure(fmt::format("read {}", what));
        }
        if (bytes.size() > limit) {
            throw Error("too_large", "{} is larger than the limit of {} MiB", what, limit >> 20U);
        }
    }
    return bytes;
}

std::optional<std::string> read_file(const fs::path& path, std::size_t limit) {
    // Non-blocking, so that a FIFO in a file's place cannot hold the reader.
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file) {
        return read_all(file.get(), limit, path.string());
    }
    if (errno == ENOENT || errno == ENOTDIR) {
        return std::nullopt;
    }
    throw system_failure("open " + path.string());
}

void write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(fd, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) {
            throw system_failure("write");
        }
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

void write_file(const fs::path& path, std::string_view bytes) {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes);
}

void replace_file(const fs::path& path, std::string_view bytes) {
    const fs::path draft = path.string() + ".new";
    write_file(draft, bytes);
    fs::rename(draft, path);
}

void save_file(const fs::path& path, std::string_view bytes) {
    const fs::path real = fs::weakly_canonical(fs::absolute(path));
    std::string draft = real.parent_path() / ("." + real.filename().string() + ".XXXXXX");
    Fd file(::mkostemp(draft.data(), O_CLOEXEC));
    if (!file) {
        throw system_failure("save " + path.string());
    }
    try {
        write_all(file.get(), bytes);
        if (const fs::file_status before = fs::status(real); fs::exists(before)) {
            fs::permissions(draft, before.permissions());
        }
        if (::fsync(file.get()) != 0) {
            throw system_failure("save " + path.string());
        }
        file = Fd();  // Or a reader would find it open for writing.
        fs::rename(draft, real);
    } catch (const std::exception&) {
        ::unlink(draft.c_str());
        throw;
    }
    sync_folder(real.parent_path());
}

void sync_folder(const fs::path& folder) {
    if (::fsync(open_file(folder, O_RDONLY | O_DIRECTORY).get()) != 0) {
        throw system_failure("sync " + folder.string());
    }
}

void make_private_folder(const fs::path& folder) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (!failure) {
        fs::permissions(folder, fs::perms::owner_all, failure);
    }
    if (failure) {
        throw Error("runtime_error", "cannot make {}: {}", folder.string(), failure.message());
    }
}

std::string expand_home(std::string_view text, std::string_view home) {
    if (text == "~" || text.starts_with("~/")) {
        return fmt::format("{}{}", home, text.substr(1));
    }
    return std::string(text);
}

bool begins_with(const fs::path& path, const fs::path& root) {
    const auto unmatched = std::mismatch(root.begin(), root.end(), path.begin(), path.end()).first;
    return !root.empty() && (unmatched == root.end() || unmatched->empty());  // A closing slash.
}

bool lies_within(const fs::path& path, const fs::path& root) {
    std::error_code failure;
    const fs::path real = fs::weakly_canonical(path, failure);
    // A link that is still there after that leads to a place that does not exist yet.
    if (failure || fs::is_symlink(real, failure)) {
        return false;
    }
    const fs::path real_root = fs::canonical(root, failure);
    return !failure && begins_with(real, real_root);
}

}  // namespace pastor
