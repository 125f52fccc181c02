#pragma once

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

// What the CLI and the head say to each other, with a header for each noun. An operation is a
// request struct with:
//
//   kName        its "op"
//   Reply        what its "ok" holds
//   Update       if it answers bit by bit, each message before that
//   kRequired    if there are any, the fields that a caller must give
//   kRepeatable  true if it may be sent again after the head died, though it has no "token"
//
// Programs depend on these fields: add to them, but never change one. A field that is absent or
// null reads as its default, so that two releases understand each other.
namespace pastor::api {

/// A field whose key is left out, where `std::optional` would write null.
template <typename T>
struct IfSet : std::optional<T> {
    using std::optional<T>::optional;
    using std::optional<T>::operator=;
};

template <typename T>
void to_json(Json& json, const IfSet<T>& value) {
    json = value ? Json(*value) : Json();
}

/// An enum in a reply. It is kept as text, since a later head may know more values.
template <typename Enum>
struct Name {
    Name() = default;
    Name(Enum value) : text(name_of(value)) {}  // NOLINT(google-explicit-constructor)

    bool operator==(const Name&) const = default;
    friend void to_json(Json& json, const Name& name) { json = name.text; }
    friend void from_json(const Json& json, Name& name) { json.get_to(name.text); }

    std::string text;
};

/// RFC 3339, as `format_time` writes it.
using Timestamp = std::string;

/// The reply that is null.
struct Nothing {};
PASTOR_JSON(Nothing);

/// The request with its "op", and without its nulls.
Json request_message(const char* op, Json fields);

}  // namespace pastor::api
