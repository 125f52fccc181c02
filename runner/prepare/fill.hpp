#pragma once

#include "runner/prepare/cache.hpp"
#include "runner/workspace/check_out.hpp"
#include "runner/workspace/overlay.hpp"

namespace pastor {

/// Gives a new workspace the files of a prepared copy, and moves them on to its own commit. They
/// are copied unless `overlay` is given, which is then mounted.
void fill_from_prepared(NewWorkspace& workspace, const PreparedCopy& prepared,
                        const PreparedManifest& manifest, std::optional<Overlay>* overlay);

}  // namespace pastor
