#pragma once

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace pastor {

struct Login {
    StringMap environment;
    /// Why it may lack something that a person who logs in has.
    std::optional<std::string> failure = {};
};

/// `inherited` with what the user's login shell adds to it. A command run by sshd gets no login
/// environment, and agents are usually installed where only that one's PATH looks. With
/// `keep_inherited`, the login shell only fills gaps.
Login read_login(const StringMap& inherited, bool keep_inherited);

constexpr const char* kFixForLogin =
    "make the shell's start-up files finish with no terminal, as with `[ -t 0 ] &&` before what "
    "needs one";

}  // namespace pastor
