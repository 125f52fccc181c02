#include "runner/prepare/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/base/json.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// Empty unless it is locked, and has not been removed meanwhile.
Fd try_flock(const fs::path& folder, int kind) {
    Fd descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat facts {};
    const bool is_held = descriptor && ::flock(descriptor.get(), kind | LOCK_NB) == 0 &&
                         ::fstat(descriptor.get(), &facts) == 0 && facts.st_nlink > 0;
    return is_held ? std::move(descriptor) : Fd();
}

}  // namespace

PASTOR_JSON_FIELDS(PreparedManifest, about, made_in, files, made, made_paths, made_at, hooks_path,
                   warnings)

std::optional<PreparedManifest> load_manifest(const PreparedCopy& folder) {
    const auto text = read_file(folder.manifest(), 64 << 20);
    return text ? std::optional(parse_json(*text).get<PreparedManifest>()) : std::nullopt;
}

std::optional<PreparedCache::Lock> PreparedCache::try_lock(const std::string& key) const {
    const PreparedCopy folder{root_ / key};
    fs::create_directories(folder.path);
    const bool is_made = has(key);
    Fd descriptor = try_flock(folder.path, is_made ? LOCK_SH : LOCK_EX);
    if (!descriptor || has(key) != is_made) {
        return std::nullopt;
    }
    if (is_made) {
        fs::last_write_time(folder.manifest(), fs::file_time_type::clock::now());
    } else {
        std::for_each(fs::directory_iterator(folder.path), {}, remove_tree);
    }
    return Lock{folder, std::move(descriptor), is_made};
}

int PreparedCache::count_users(const PreparedCopy& folder) const {
    int count = 0;
    std::error_code absent;
    for (const auto& user : fs::directory_iterator(folder.users(), absent)) {
        if (fs::exists(work_ / user.path().filename())) {
            ++count;
        }
    }
    return count;
}

std::vector<CacheEntry> PreparedCache::list(const std::string& repo) const {
    std::vector<CacheEntry> entries;
    std::error_code gone;
    for (const auto& found : fs::directory_iterator(root_, gone)) {
        const PreparedCopy folder{found.path()};
        const auto used = fs::last_write_time(folder.manifest(), gone);
        if (auto manifest = gone ? std::nullopt : load_manifest(folder);
            manifest && (repo.empty() || manifest->about.repo == repo)) {
            CacheEntry& entry = entries.emplace_back(std::move(manifest->about));
            entry.key = found.path().filename();
            entry.used_at =
                std::chrono::floor<Time::duration>(std::chrono::file_clock::to_sys(used));
            entry.users = count_users(folder);
        }
    }
    std::sort(entries.begin(), entries.end(),
              [](const CacheEntry& a, const CacheEntry& b) { return a.used_at > b.used_at; });
    return entries;
}

bool PreparedCache::try_remove(const std::string& key) const {
    const PreparedCopy folder{root_ / key};
    const Fd lock = try_flock(folder.path, LOCK_EX);
    if (!lock || count_users(folder) > 0) {
        return false;
    }
    fs::remove(folder.manifest());
    remove_tree(folder.path);
    return true;
}

std::vector<CacheEntry> PreparedCache::clean(const std::string& repo) const {
    std::vector<CacheEntry> entries = list(repo);
    for (CacheEntry& entry : entries) {
        entry.removed = try_remove(entry.key);
    }
    shrink_to(std::numeric_limits<std::int64_t>::max());
    return entries;
}

std::int64_t PreparedCache::shrink_to(std::int64_t bytes) const {
    std::error_code absent;
    for (const auto& found : fs::directory_iterator(root_, absent)) {
        const Fd lock = has(found.path().filename()) ? Fd() : try_flock(found, LOCK_EX);
        if (lock && !has(found.path().filename())) {  // Its maker has failed, or was killed.
            remove_tree(found);
        }
    }
    const std::vector<CacheEntry> entries = list("");
    std::int64_t total = 0;
    for (const CacheEntry& entry : entries) {
        total += entry.bytes;
    }
    for (auto entry = entries.rbegin(); entry != entries.rend() && total > bytes; ++entry) {
        total -= try_remove(entry->key) ? entry->bytes : 0;
    }
    return total;
}

}  // namespace pastor
