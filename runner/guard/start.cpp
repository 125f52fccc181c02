#include "runner/guard/start.hpp"

namespace pastor {

int Start::read() {
    path = caller.text_at(notice.path);
    if (path.empty() && notice.folder == AT_FDCWD) {
        return ENOENT;
    }
    // A missing file is never left to the kernel, by when it could be there.
    Fd found = caller.open(path, notice.folder);
    if (!found) {
        return errno;
    }
    if (file = ProgramFile::of(std::move(found)); !file || !file->is_executable) {
        return EACCES;
    }
    argv = caller.texts_at(notice.argv);
    return 0;
}

Strings Start::words() const {
    Strings shown = argv.empty() ? Strings{""} : argv;
    if (path.empty() || !path.ends_with("/" + shown[0])) {
        shown[0] = path.empty() ? path_of(file.value().fd).string() : path;
    }
    return shown;
}

StringMap Start::environment() {
    StringMap variables;
    for (const auto& entry : caller.texts_at(notice.environment)) {
        const auto equals = std::min(entry.find('='), entry.size());
        const std::string value = entry.substr(std::min(equals + 1, entry.size()));
        // Readers differ over which of two wins, so a doubled one counts as both.
        const auto [place, is_new] = variables.emplace(entry.substr(0, equals), value);
        place->second += is_new ? "" : ":" + value;
    }
    return variables;
}

}  // namespace pastor
