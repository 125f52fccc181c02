#pragma once

#include "runner/workspace/view.hpp"

namespace pastor {

/// By its id, the file of each Git LFS object that the collected commits point at and the base does
/// not. One that the workspace never had is left out.
std::map<std::string, fs::path> new_lfs_objects(const View& view);

}  // namespace pastor
