#include "core/base/lines.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace pastor {

void LineBuffer::append(std::string_view bytes) { bytes_ += bytes; }

std::optional<std::string_view> LineBuffer::next() {
    const std::size_t end = bytes_.find('\n', searched_);
    if (std::min(end, bytes_.size()) - start_ > limit_) {
        throw Error("too_large", "a line is longer than the limit of {} MiB", limit_ >> 20U);
    }
    if (end == std::string::npos) {
        if (start_ > 0) {
            // A fresh string, so that one long line does not keep its memory for good.
            std::string(rest()).swap(bytes_);
            start_ = 0;
        }
        searched_ = bytes_.size();
        return std::nullopt;
    }
    const auto line = std::string_view(bytes_).substr(start_, end - start_);
    start_ = searched_ = end + 1;
    return line;
}

std::optional<std::string_view> read_line(int fd, LineBuffer& buffer) {
    while (true) {
        if (const auto line = buffer.next()) {
            return line;
        }
        const std::string bytes = read_some(fd);
        if (bytes.empty() && buffer.rest().empty()) {
            return std::nullopt;
        }
        buffer.append(bytes.empty() ? std::string_view("\n") : bytes);
    }
}

}  // namespace pastor
