#pragma once

#include "core/protocol/picture.hpp"
#include "runner/terminal/escapes.hpp"

namespace pastor {

/// Applies a sequence that ends in `m`.
void apply_rendition(const ControlSequence& sequence, Style& style);

}  // namespace pastor
