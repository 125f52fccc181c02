#include "head/jobs/item_spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/protocol/frames.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostItems = 10'000;
/// A built-in connector's first run names every open issue.
constexpr std::size_t kMostBuiltInItems = 500'000;
constexpr std::size_t kMaxCursorBytes = 1 << 20;

}  // namespace

ItemSpool::ItemSpool(const Places& places, const Connector& connector)
    : lines_(kMaxRequestBytes), room_(connector.built_in() ? kMostBuiltInItems : kMostItems) {
    const fs::path file = places.state / ("spool-" + random_hex(8));
    writer_ = open_file(file, O_WRONLY | O_CREAT | O_APPEND);
    reader_ = open_file(file, O_RDONLY);
    fs::remove(file);
}

void ItemSpool::add(Json line) {
    const std::string type = text_at(line, "type");
    if (type == "cursor" && member(line, "value").is_string() &&
        text_at(line, "value").size() <= kMaxCursorBytes) {
        cursor_ = text_at(line, "value");
        return;
    }
    if (type == "complete") {
        complete_ = true;
        return;
    }
    if (type != "item" && type != "withdraw") {
        throw Error("protocol_error", "not an item, a cursor with a string value, or a log line");
    }
    const std::string text = json_line(line);
    item_from(std::move(line));
    if (++unread_ > room_) {
        throw Error("too_large", "it gave more than the limit of {} items in one run", room_);
    }
    write_all(writer_.get(), text);
}

std::optional<ItemUpdate> ItemSpool::next() {
    if (unread_ == 0) {
        if (::ftruncate(writer_.get(), 0) != 0 || ::lseek(reader_.get(), 0, SEEK_SET) != 0) {
            throw system_failure("empty a scratch file");
        }
        return std::nullopt;
    }
    --unread_;
    Json line = parse_json(read_line(reader_.get(), lines_).value());
    if (line["type"] == "withdraw") {
        return Withdrawal{text_at(line, "key")};
    }
    return item_from(std::move(line));
}

}  // namespace pastor
