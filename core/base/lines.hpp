#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pastor {

/// Cuts a byte stream into lines, holding no more than one line of `limit` bytes.
class LineBuffer {
public:
    explicit LineBuffer(std::size_t limit) : limit_(limit) {}

    void append(std::string_view bytes);

    /// The next whole line without its newline, valid until the next call. Throws when a line
    /// passes the limit.
    std::optional<std::string_view> next();

    /// What has come since the last whole line.
    std::string_view rest() const { return std::string_view(bytes_).substr(start_); }

private:
    std::size_t limit_;
    std::string bytes_;
    std::size_t start_ = 0;
    std::size_t searched_ = 0;
};

/// Blocks for the next line of `fd`. A last line needs no newline.
std::optional<std::string_view> read_line(int fd, LineBuffer& buffer);

}  // namespace pastor
