#include "transport/pools/folder.hpp"

#include "core/base/json.hpp"

namespace pastor::pools {

void Folder::lay_out(const Lease& lease) const {
    make_private_folder(path);
    // Not synced: the head writes it again before each use.
    write_file(path / "draft", json_line(lease));
    fs::rename(path / "draft", record());
}

Lease Folder::load() const {
    const auto text = read_file(record(), 1 << 20);
    return text ? parse_json(*text).get<Lease>() : throw Error("gone", "it has been destroyed");
}

}  // namespace pastor::pools
