#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace pastor {

namespace fs = std::filesystem;

/// The one owner of a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(other.release()) {}
    Fd& operator=(Fd other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd();

    int get() const { return fd_; }
    int release() { return std::exchange(fd_, -1); }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

struct Pipe {
    Fd read;
    Fd write;
};
Pipe make_pipe();

Fd duplicate(int fd);

/// Opens or throws. A file that it creates is private to the user.
Fd open_file(const fs::path& path, int flags);

/// One read of at most `limit` bytes; empty at the end, or on an error.
std::string read_some(int fd, std::size_t limit = 65536);

/// Everything up to the end. Throws, naming `what`, past `limit` bytes.
std::string read_all(int fd, std::size_t limit, std::string_view what);

/// The file's bytes, or nothing if it does not exist.
std::optional<std::string> read_file(const fs::path& path, std::size_t limit);

void write_all(int fd, std::string_view bytes);
void write_file(const fs::path& path, std::string_view bytes);

/// Readers see the old bytes or the new, never a part.
void replace_file(const fs::path& path, std::string_view bytes);

/// The same for a file of the user's, even if the power fails. It keeps its mode, and a link to it
/// stays a link. This waits for the disk.
void save_file(const fs::path& path, std::string_view bytes);

/// Waits until the entries of `folder` are on disk.
void sync_folder(const fs::path& folder);

/// Makes `folder`, with any parents, and closes it to other users.
void make_private_folder(const fs::path& folder);

/// Turns a leading `~` or `~/` into `home`.
std::string expand_home(std::string_view text, std::string_view home);

/// Whether `path` is `root` or lies below it, by their names alone.
bool begins_with(const fs::path& path, const fs::path& root);

/// Whether `path`, with its links followed, is `root` or lies below it.
bool lies_within(const fs::path& path, const fs::path& root);

}  // namespace pastor
