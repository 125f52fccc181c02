#pragma once

#include "runner/round/journal.hpp"

namespace pastor {

constexpr const char* kOutVariable = "PASTOR_OUT";

/// Once the round's processes are gone: journals each plain file in `out`, and follows no link. The
/// folder is removed if all of it has been sent. Else a warning says where it will be.
void send_out_files(const RoundFolder& round, const fs::path& out, const Redactor& redactor,
                    Journal& journal);

}  // namespace pastor
