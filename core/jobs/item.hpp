#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"

namespace pastor {

/// One of an issue's comments.
struct ItemComment {
    std::string author;
    std::string text;
    bool by_stranger = true;
    /// It was there, as it is now, when a writer vouched for the item.
    bool vouched = false;
};
PASTOR_JSON(ItemComment);

/// What a connector knows of an item, beside its fields: the `pastor` member of an item line.
struct ItemFacts {
    /// It was there before the job began, and is taken only if a person re-arms it.
    bool older = false;
    /// Why its author counts as a stranger; nothing if they do not.
    std::optional<std::string> stranger = {};
    /// A writer applied the job's label to this very text.
    bool vouched = false;
    /// Lower ranks are taken first.
    std::int64_t rank = 0;
    /// Untaken items whose keys begin with this are out of date.
    std::optional<std::string> replaces;
    /// For `item.comments`, if the job uses that. The head decides which of them a task gets.
    std::optional<std::vector<ItemComment>> comments = {};
};
PASTOR_JSON(ItemFacts);

struct Item {
    std::string key;
    /// A JSON object, for templates.
    std::string fields;
    ItemFacts facts;
};

/// An item that its connector no longer offers.
struct Withdrawal {
    std::string key;
};
using ItemUpdate = std::variant<Item, Withdrawal>;

/// An item that cannot become a task for now.
struct HeldItem {
    std::string key;
    std::string title;
    std::string reason;
};
PASTOR_JSON(HeldItem);

enum class ItemState { waiting, left, taken };
constexpr auto names(ItemState) { return std::array{"waiting", "left", "taken"}; }

/// Reads an item line. Throws an `Error` if it has no usable key.
Item item_from(Json line);

}  // namespace pastor
