#pragma once

namespace pastor::simulation {

/// From now on, each new `Store` begins as a copy of one empty store. Running every migration anew
/// would take longer than most histories do.
void copy_new_stores();

}  // namespace pastor::simulation
