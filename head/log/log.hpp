#pragma once

#include <functional>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// A dated line on stderr, which is serve.log for a head in the background.
void log_line(std::string_view text);

/// Adds to events.jsonl, which moves to `.1` at 10 MiB. It is a copy for `tail -f`; the database
/// has them all, so a failure here is only logged.
void append_events(const fs::path& file, const Strings& records);

/// Puts each record of events.jsonl and its `.1` through `change`. Throws if it cannot.
void rewrite_events(const fs::path& file,
                    const std::function<std::string(const std::string&)>& change);

}  // namespace pastor
