#include "core/protocol/task_files.hpp"

#include <set>

#include "core/base/json.hpp"
#include "core/config/sandbox.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Attachment, name, bytes)

void check_attachments(const std::vector<Attachment>& files) {
    std::set<std::string> names;
    std::size_t bytes = 0;
    for (const Attachment& file : files) {
        if (!is_inner_path(file.name) || contains(file.name, '/')) {
            throw Error("usage_error", "\"{}\" is not a plain file's name; rename the file",
                        clip(file.name, 80));
        }
        if (!names.insert(file.name).second) {
            throw Error("usage_error", "two attachments are called {}; rename one", file.name);
        }
        bytes += from_hex(file.bytes).size();
    }
    if (bytes > kMaxAttachedBytes || files.size() > kMostAttachments) {
        throw Error("too_large", "a task takes at most {} attachments, of {} together",
                    kMostAttachments, format_size(kMaxAttachedBytes));
    }
}

bool is_inner_path(std::string_view name) {
    const Strings parts = split(name, '/');
    return !name.empty() && name.size() <= 1024 && printable_line(name) == name &&
           join(parts, "/") == name &&
           std::none_of(parts.begin(), parts.end(), [](const std::string& part) {
               return part == "." || part == ".." || lower(part) == ".git" || part.size() > 255;
           });
}

}  // namespace pastor
