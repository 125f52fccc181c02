#include "runner/workspace/lfs.hpp"

#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

std::vector<fs::path> lfs_stores(const View& view) {
    const WorkspaceRecord& record = view.record();
    std::vector<fs::path> stores{fs::canonical(view.folder().repository()) / "lfs"};
    const std::string chosen = record.is_enclosed ? "" : view.users().value("lfs.storage");
    const fs::path tasks = fs::path(record.is_worktree() ? record.source : record.git_dir) /
                           (chosen.empty() ? "lfs" : chosen);
    stores.push_back(record.is_enclosed ? tasks : fs::weakly_canonical(tasks));
    if (!record.foundation.empty()) {
        stores.push_back(fs::path(record.outer) / "lfs");
    }
    std::erase_if(stores, [](const fs::path& store) { return !fs::exists(store / "objects"); });
    return stores;
}

}  // namespace

std::map<std::string, fs::path> new_lfs_objects(const View& view) {
    constexpr std::string_view kField = "\noid sha256:";
    constexpr std::size_t kDigits = 64;
    const auto stores = view.record().base.empty() ? std::vector<fs::path>{} : lfs_stores(view);
    if (stores.empty()) {
        return {};
    }
    // A pointer is a blob of under a kilobyte.
    const std::string small = view.own()({"rev-list", "--objects", "--no-object-names",
                                          "--filter=combine:blob:limit=1024+object:type=blob",
                                          kTipRef, "^" + view.record().known_commit()}) +
                              "\n";
    const std::string text =
        view.own().reading(std::string_view(small)).require({"cat-file", "--batch"}).output;
    std::map<std::string, fs::path> objects;
    for (auto at = text.find(kField); at != std::string::npos; at = text.find(kField, at + 1)) {
        const std::string id = text.substr(at + kField.size(), kDigits);
        if (id.size() != kDigits || id.find_first_not_of("0123456789abcdef") != std::string::npos) {
            continue;
        }
        for (const fs::path& store : stores) {
            if (const fs::path file = store / "objects" / id.substr(0, 2) / id.substr(2, 2) / id;
                is_plain_file(file)) {
                objects.emplace(id, file);
            }
        }
    }
    return objects;
}

}  // namespace pastor
