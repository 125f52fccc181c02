#include "runner/sandbox/procfs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/base/ancestry.hpp"
#include "core/base/files.hpp"

namespace pastor {

std::vector<pid_t> family_of(pid_t process) {
    std::vector<pid_t> family{process};
    for (std::size_t next = 0; next < family.size(); ++next) {
        std::error_code gone;
        const pid_t parent = family[next];
        for (fs::directory_iterator thread(fmt::format("/proc/{}/task", parent), gone);
             thread != end(thread); thread.increment(gone)) {
            const std::string file =
                fmt::format("task/{}/children", thread->path().filename().string());
            for (const auto& child : split(process_file(parent, file.c_str()), ' ')) {
                family.push_back(std::stoi(child));
            }
        }
    }
    return family;
}

std::int64_t number_after(const std::string& text, std::string_view label) {
    const auto at = text.find(label);
    return at == std::string::npos ? 0
                                   : std::strtoll(text.c_str() + at + label.size(), nullptr, 10);
}

std::vector<NamelessFile> nameless_files_of(pid_t process) {
    std::vector<NamelessFile> files;
    std::error_code gone;
    for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", process), gone);
         entry != end(entry); entry.increment(gone)) {
        // Only then `stat`, which can wait for a file's server.
        const std::string target = fs::read_symlink(*entry, gone);
        struct stat facts {};
        if (target.ends_with(" (deleted)") && ::stat(entry->path().c_str(), &facts) == 0 &&
            S_ISREG(facts.st_mode) && facts.st_nlink == 0) {
            files.push_back({facts.st_dev, facts.st_ino, facts.st_blocks * S_BLKSIZE,
                             target.starts_with("/memfd:")});
        }
    }
    return files;
}

}  // namespace pastor
