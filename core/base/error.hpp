#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace pastor {

/// A failure to show to the user: a stable code for programs, and a sentence that gives the
/// subject, the cause and the next step.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    Error(std::string code, fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)),
          code_(std::move(code)) {}

    const std::string& code() const { return code_; }

private:
    std::string code_;
};

/// The failure of a system call, from `errno`. `action` completes "cannot …".
Error system_failure(std::string_view action);

/// The code of any exception: its own if it is an `Error`, else `runtime_error`.
std::string code_of(const std::exception& failure);

}  // namespace pastor
