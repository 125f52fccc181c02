#pragma once

#include <optional>

#include "core/base/text.hpp"

namespace pastor {

/// The options with which a command only reads what it is pointed at. Lists of what is safe, not
/// of what is not: git also takes any abbreviation of a long option, such as `--upload-p`.
struct Reader {
    std::string_view name;
    /// Letters that take no value and may be bundled. Digits are always fine, as in `-20`.
    std::string_view letters;
    /// Letters whose value, never a file's name, may follow in the same word.
    std::string_view valued_letters;
    /// Without their dashes, parted by spaces.
    std::string_view long_options;

    bool permits(std::string_view option) const;
};

/// By a name such as "cat" or "git log"; null for a command that is not known to only read.
const Reader* find_reader(std::string_view name);

Strings reader_programs();

}  // namespace pastor
