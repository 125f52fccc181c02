#include "runner/workspace/file_tree.hpp"

#include <fts.h>
#include <sys/stat.h>

#include <functional>
#include <memory>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

/// `visit` says whether to enter a folder.
void walk(const fs::path& root, int options, const std::function<bool(const FTSENT&)>& visit) {
    const Strings roots{root};
    const std::unique_ptr<FTS, decltype(&fts_close)> tree(
        ::fts_open(c_strings(roots).data(), FTS_PHYSICAL | options, nullptr), fts_close);
    if (!tree) {
        throw system_failure("read " + root.string());
    }
    while (FTSENT* entry = ::fts_read(tree.get())) {
        if (entry->fts_info != FTS_DP && !visit(*entry)) {
            ::fts_set(tree.get(), entry, FTS_SKIP);
        }
    }
}

}  // namespace

bool is_present(const fs::path& path) {
    std::error_code absent;
    return fs::exists(fs::symlink_status(path, absent));
}

bool is_plain_file(const fs::path& path) {
    std::error_code absent;
    return fs::is_regular_file(path, absent) && fs::canonical(path, absent) == path;
}

std::int64_t disk_bytes_of(const fs::path& folder) {
    constexpr std::int64_t kBlock = 512;
    std::int64_t bytes = 0;
    walk(folder, 0, [&](const FTSENT& entry) {
        bytes += entry.fts_info == FTS_NS ? 0 : entry.fts_statp->st_blocks * kBlock;
        return true;
    });
    return bytes;
}

void for_each_file(const fs::path& root,
                   const std::function<void(const fs::path&, fs::file_type)>& visit) {
    walk(root, FTS_NOCHDIR, [&](const FTSENT& entry) {
        if (entry.fts_info != FTS_D) {
            visit(entry.fts_path, entry.fts_info == FTS_F    ? fs::file_type::regular
                                  : entry.fts_info == FTS_SL ? fs::file_type::symlink
                                                             : fs::file_type::unknown);
        }
        return true;
    });
}

Strings folders_with(const fs::path& root, std::string_view name) {
    Strings folders;
    walk(root, FTS_NOSTAT, [&](const FTSENT& entry) {
        const bool is_wanted = std::string_view(entry.fts_name, entry.fts_namelen) == name;
        if (is_wanted) {
            folders.push_back(fs::path(entry.fts_path).parent_path());
        }
        return !is_wanted;
    });
    return folders;
}

void remove_tree(const fs::path& path) {
    std::error_code failure;
    if (fs::remove_all(path, failure); !failure) {
        return;
    }
    fs::permissions(path, fs::perms::owner_all, failure);
    for (fs::recursive_directory_iterator entry(path, failure); entry != end(entry);
         entry.increment(failure)) {
        if (fs::is_directory(entry->symlink_status(failure))) {
            fs::permissions(*entry, fs::perms::owner_all, failure);
        }
    }
    fs::remove_all(path);
}

}  // namespace pastor
