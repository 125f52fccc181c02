#include "core/jobs/item.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(ItemComment, author, text, by_stranger, vouched)
PASTOR_JSON_FIELDS(ItemFacts, older, stranger, vouched, rank, replaces, comments)
PASTOR_JSON_FIELDS(HeldItem, key, title, reason)

Item item_from(Json line) {
    constexpr std::size_t kMaxKeyBytes = 1024;
    Item item{text_at(line, "key"), "", member(line, "pastor").get<ItemFacts>()};
    if (item.key.empty() || item.key.size() > kMaxKeyBytes) {
        throw Error("protocol_error", "an item's key must be a string of 1 to {} bytes",
                    kMaxKeyBytes);
    }
    line.erase("type");
    line.erase("pastor");
    item.fields = json_line(line);
    return item;
}

}  // namespace pastor
