#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/memory_file.hpp"

namespace pastor {

Fd file_in_memory(std::string_view bytes) {
    Fd file(::memfd_create("pastor", MFD_CLOEXEC));
    if (!file) {
        throw system_failure("make a file in memory");
    }
    write_all(file.get(), bytes);
    ::lseek(file.get(), 0, SEEK_SET);
    return file;
}

}  // namespace pastor
