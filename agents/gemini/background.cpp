#include "agents/gemini/background.hpp"

#include <fcntl.h>

#include "core/base/text.hpp"

namespace pastor::gemini {
namespace {

/// Empty for a process that has gone, or is another user's.
std::string process_file(const fs::path& file) {
    const Fd opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    return opened ? read_some(opened.get(), 1 << 18) : "";
}

}  // namespace

bool is_running(const std::string& pid, const fs::path& round_folder) {
    const std::string mark = "=" + round_folder.string() + '\0';
    std::error_code ignored;
    for (const auto& process : fs::directory_iterator("/proc", ignored)) {
        for (const std::string& line : split(process_file(process.path() / "status"), '\n')) {
            // The last of its ids is the one in its own namespace.
            if (line.starts_with("NSpid:") && line.ends_with("\t" + pid) &&
                process_file(process.path() / "environ").find(mark) != std::string::npos) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace pastor::gemini
