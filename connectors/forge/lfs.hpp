#pragma once

#include "connectors/forge/mirror.hpp"

namespace pastor::connectors {

/// Sees that the forge has the object of each Git LFS pointer that `tip` would bring it, and
/// throws if it cannot. `objects` is a commit with a file for each object that came along, named by
/// its id; it is empty if none did.
void upload_lfs_objects(const Mirror& mirror, const std::string& token, const std::string& tip,
                        const std::string& branch, const std::string& objects);

}  // namespace pastor::connectors
