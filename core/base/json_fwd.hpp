#pragma once

#include <nlohmann/json_fwd.hpp>

namespace pastor {
using Json = nlohmann::json;
}

/// Declares the JSON form of a type, which `PASTOR_JSON_FIELDS` then defines in a source file.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PASTOR_JSON(Type)                        \
    void to_json(Json& json, const Type& value); \
    void from_json(const Json& json, Type& value)
// NOLINTEND(bugprone-macro-parentheses)
