#include "cmd/cli/confirm.hpp"

#include <unistd.h>

namespace pastor::cli {

bool confirm(std::string_view question) {
    write_all(STDERR_FILENO, printable(question) + " [y/N] ");
    return lower(trim(read_some(STDIN_FILENO, 100))).starts_with('y');
}

bool is_confirmed(const Invocation& call, std::string_view question) {
    return call.has("--yes") || (::isatty(STDIN_FILENO) != 0 && confirm(question));
}

}  // namespace pastor::cli
