#pragma once

#include "core/base/text.hpp"

// Reads what programs print when the system refuses them a file.
namespace pastor {

struct FileError {
    /// EACCES, EROFS or EBUSY.
    int number = 0;
    /// As they were printed, so a relative one is from a folder that is not known.
    Strings paths;
};

/// A quick test, which is true of any text in which `file_error_in` could find something.
bool may_hold_file_error(std::string_view text);

/// `before` is the lines above, where some programs put the path.
std::optional<FileError> file_error_in(std::string_view line, std::string_view before);

/// Without the escapes that colour it.
std::string without_colours(std::string_view text);

}  // namespace pastor
