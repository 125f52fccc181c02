#pragma once

#include <string>

namespace pastor::connectors {

/// The part of a failed job's log that says why, as plain text of a few thousand characters.
std::string excerpt_of_log(std::string_view log);

/// Whether each error in the first excerpt is in the second too, apart from times and counts. If
/// no line looks like an error, each of them counts.
bool fails_alike(std::string_view excerpt, std::string_view on_base);

}  // namespace pastor::connectors
