#include "head/config/job_files.hpp"

#include <sys/stat.h>

#include "connectors/catalogue.hpp"

namespace pastor {
namespace {

/// A file system's clock moves in steps of up to two seconds, and two edits in one step can leave
/// the same stamp. So a file is read every time until its stamp is this old.
constexpr Seconds kStampSettles{3};

}  // namespace

JobFiles::Stamp JobFiles::stamp_of(const fs::path& file) {
    struct stat facts {};
    if (::stat(file.c_str(), &facts) != 0 && ::lstat(file.c_str(), &facts) != 0) {
        return {.size = -errno};
    }
    return {facts.st_dev, facts.st_ino, facts.st_size,
            Clock::time_point(Seconds(facts.st_ctim.tv_sec) +
                              std::chrono::nanoseconds(facts.st_ctim.tv_nsec))};
}

bool JobFiles::refresh(Clock::time_point now) {
    static const Strings built_in = keys_of(built_in_connectors());
    std::map<std::string, fs::path> jobs;
    std::map<std::string, fs::path> manifests;
    std::map<std::string, fs::path> env_files;
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(places_.jobs(), ignored)) {
        // Editors leave hidden files beside the one that is open.
        if (const std::string name = entry.stem();
            entry.extension() == ".toml" && !name.starts_with('.')) {
            jobs[name] = entry;
        }
    }
    for (const fs::path& entry : fs::directory_iterator(places_.connectors(), ignored)) {
        if (const std::string id = entry.filename(); !id.starts_with('.')) {
            manifests[id] = entry / kManifestFile;
            env_files[id] = places_.env_file(id);
        }
    }
    for (const auto& id : built_in) {
        env_files[id] = places_.env_file(id);
    }
    bool changed = !std::exchange(has_read_, true);
    changed = update(sources_.jobs, jobs, now) || changed;
    changed = update(sources_.manifests, manifests, now) || changed;
    return update(sources_.env_files, env_files, now) || changed;
}

bool JobFiles::update(FileTexts& texts, const std::map<std::string, fs::path>& paths,
                      Clock::time_point now) {
    bool changed =
        std::erase_if(texts, [&](const auto& text) { return !paths.contains(text.first); }) > 0;
    for (const auto& [name, path] : paths) {
        const Stamp stamp = stamp_of(path);  // Before the text, so that it is never the newer.
        const auto [known, is_new] = texts.try_emplace(name);
        if (const auto old = stamps_.find(path.native());
            !is_new && old != stamps_.end() && old->second == stamp) {
            continue;
        }
        FileText file;
        file.text = files_.read(path, file.problems);
        const bool is_final =
            file.problems.empty() && !files_.is_open(path) && !files_.time_to_settle();
        if (is_final && stamp.changed + kStampSettles < now) {
            stamps_[path] = stamp;
        } else {
            stamps_.erase(path);
        }
        changed = changed || is_new || file.text != known->second.text ||
                  file.problems.size() != known->second.problems.size();
        known->second = std::move(file);
    }
    return changed;
}

}  // namespace pastor
