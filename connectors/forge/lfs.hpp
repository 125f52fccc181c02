#pragma once

#include "connectors/forge/mirror.hpp"

namespace pastor::connectors {

struct LfsPointer {
    std::int64_t size = 0;
    std::string path;
};
/// By the object's id.
using LfsPointers = std::map<std::string, LfsPointer>;

/// `text` is that of the file at `path`.
void add_if_pointer(std::string_view text, const std::string& path, LfsPointers& pointers);

/// Sees that the forge has the object of each Git LFS pointer that `tip` would bring it, and
/// throws if it cannot. `objects` is a commit with a file for each object that came along, named by
/// its id; it is empty if none did.
void upload_lfs_objects(const Mirror& mirror, const std::string& token, const std::string& tip,
                        const std::string& branch, const std::string& objects);

}  // namespace pastor::connectors
