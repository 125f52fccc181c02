#pragma once

#include "core/base/lines.hpp"
#include "core/base/places.hpp"
#include "core/jobs/connector.hpp"
#include "core/jobs/item.hpp"

namespace pastor {

/// What a connector printed, held on disk until its run is known to have succeeded.
class ItemSpool {
public:
    ItemSpool(const Places& places, const Connector& connector);

    /// Throws `protocol_error` for a bad line, and `too_large` past the limit on items.
    void add(Json line);

    /// Reads them back in order. What has been read takes no more room.
    std::optional<ItemUpdate> next();

    const std::optional<std::string>& cursor() const { return cursor_; }

    /// Whether the connector said that these are all the items there are.
    bool complete() const { return complete_; }

private:
    Fd writer_;
    Fd reader_;
    LineBuffer lines_;
    std::size_t room_;
    std::size_t unread_ = 0;
    bool complete_ = false;
    std::optional<std::string> cursor_;
};

}  // namespace pastor
