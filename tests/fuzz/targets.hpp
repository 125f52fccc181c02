#pragma once

#include <map>

#include "core/base/text.hpp"

namespace pastor::fuzz {

/// One parser, with all that reads its result. Bad input may be refused, and nothing else: `run`
/// throws if the parser breaks a rule of its own.
struct Target {
    void (*run)(std::string_view input);
    /// Well-formed input to start from.
    Strings samples;
};

const std::map<std::string, Target>& targets();

}  // namespace pastor::fuzz
