#pragma once

#include <sys/types.h>

#include <cstdint>

#include "core/base/text.hpp"

// What /proc says of a sandbox's processes.
namespace pastor {

/// A process, and then all its descendants.
std::vector<pid_t> family_of(pid_t process);

/// Zero if `text` lacks the label.
std::int64_t number_after(const std::string& text, std::string_view label);

/// A file that is open and lies in no folder.
struct NamelessFile {
    dev_t device = 0;
    ino_t inode = 0;
    std::int64_t bytes = 0;
    bool is_memfd = false;
};
std::vector<NamelessFile> nameless_files_of(pid_t process);

}  // namespace pastor
