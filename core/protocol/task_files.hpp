#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json_fwd.hpp"

// The files that go to a task with its prompt, and those that it sends back.
namespace pastor {

/// For all of a task's attachments together, and for all that one round leaves in `$PASTOR_OUT`.
constexpr std::size_t kMaxAttachedBytes = 8 << 20;
constexpr std::size_t kMostAttachments = 20;
constexpr std::int64_t kMaxOutBytes = 16 << 20;
constexpr std::size_t kMostOutFiles = 200;

struct Attachment {
    std::string name;
    /// In hexadecimal.
    std::string bytes;
};
PASTOR_JSON(Attachment);

/// Throws an `Error` unless they are within the limits, and each has a name of its own.
void check_attachments(const std::vector<Attachment>& files);

/// Whether it is a printable path that stays below any folder that it is joined to.
bool is_inner_path(std::string_view name);

}  // namespace pastor
