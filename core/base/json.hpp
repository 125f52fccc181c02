#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/base/error.hpp"
#include "core/base/for_each.hpp"
#include "core/base/json_fwd.hpp"
#include "core/base/names.hpp"
#include "core/base/shared.hpp"

namespace pastor {

constexpr int kMaxJsonDepth = 64;

/// Throws an `Error` on malformed text, and on nesting deep enough to endanger the stack.
Json parse_json(std::string_view text);

/// One line of JSON with its newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const Json& json);

/// `{"error": {"code", "message"}}`, which is how a request is refused.
Json error_message(const std::exception& failure);

/// Throws the `Error` that such a message stands for, if it is one.
void throw_if_error(const Json& message);

/// The string at `key`, or "" when `json` has none there.
std::string text_at(const Json& json, const char* key);

/// The count at `key`, small enough to add up, or 0 when `json` has none there.
std::int64_t count_at(const Json& json, const char* key);

/// The value at `key`, or null when `json` has none there.
const Json& member(const Json& json, const char* key);

/// The value at `key`, which may be a JSON null, or no pointer when `json` has no such key.
const Json* find_member(const Json& json, const char* key);

void set_member(Json& json, const char* key, Json value);

/// Throws the `Error` for a value that is none of `known`.
[[noreturn]] void reject_name(const Json& value, const std::string& known);

// These two are compiled once for each type of field, and not once for each field.

/// Leaves `field` alone when `key` is absent, so that a record from an older release loads.
template <typename T>
[[gnu::noinline]] void read_field(const Json& json, const char* key, T& field) {
    if (const Json* found = find_member(json, key)) {
        field = found->template get<T>();
    }
}

template <typename T>
[[gnu::noinline]] void write_field(Json& json, const char* key, const T& field) {
    set_member(json, key, field);
}

/// Specialize this for a member whose key in JSON is not its name. A key is never renamed.
template <auto Member>
inline constexpr const char* kJsonKey = nullptr;

template <auto Member>
constexpr const char* json_key(const char* name) {
    return kJsonKey<Member> != nullptr ? kJsonKey<Member> : name;
}

template <typename T>
bool is_empty(const std::optional<T>& field) {
    return !field;
}
template <typename T>
bool is_empty(const T& field) {
    if constexpr (requires { field.empty(); }) {
        return field.empty();
    } else {
        return false;
    }
}

}  // namespace pastor

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PASTOR_JSON_KEY(field) pastor::json_key<&std::decay_t<decltype(value)>::field>(#field)
#define PASTOR_JSON_WRITE(field) pastor::write_field(json, PASTOR_JSON_KEY(field), value.field);
#define PASTOR_JSON_WRITE_IF_SET(field)                                     \
    if (!pastor::is_empty(value.field) || !pastor::is_empty(fresh.field)) { \
        PASTOR_JSON_WRITE(field)                                            \
    }
#define PASTOR_JSON_READ(field) read_field(json, PASTOR_JSON_KEY(field), value.field);
#define PASTOR_JSON_READER(Type, ...) \
    void from_json(const Json& json, Type& value) { PASTOR_FOR_EACH(PASTOR_JSON_READ, __VA_ARGS__) }
#define PASTOR_JSON_WRITER(Type, ...) \
    void to_json(Json& json, const Type& value) { PASTOR_FOR_EACH(PASTOR_JSON_WRITE, __VA_ARGS__) }

#define PASTOR_JSON_FIELDS(Type, ...)     \
    PASTOR_JSON_WRITER(Type, __VA_ARGS__) \
    PASTOR_JSON_READER(Type, __VA_ARGS__)

/// Leaves out the fields that were never set. For large records that no user sees as they are.
#define PASTOR_JSON_SET_FIELDS(Type, ...)                      \
    void to_json(Json& json, const Type& value) {              \
        static const Type fresh{};                             \
        json = Json::object();                                 \
        PASTOR_FOR_EACH(PASTOR_JSON_WRITE_IF_SET, __VA_ARGS__) \
    }                                                          \
    PASTOR_JSON_READER(Type, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
    static void to_json(json& out, const std::optional<T>& value) {
        out = value ? json(*value) : json();
    }
    static void from_json(const json& in, std::optional<T>& value) {
        value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
    }
};

template <typename Rep, typename Period>
struct adl_serializer<std::chrono::duration<Rep, Period>> {
    using Duration = std::chrono::duration<Rep, Period>;
    static void to_json(json& out, Duration value) { out = value.count(); }
    static void from_json(const json& in, Duration& value) { value = Duration(in.get<Rep>()); }
};

template <typename Clock, typename Duration>
struct adl_serializer<std::chrono::time_point<Clock, Duration>> {
    using Point = std::chrono::time_point<Clock, Duration>;
    static void to_json(json& out, Point value) { out = value.time_since_epoch(); }
    static void from_json(const json& in, Point& value) { value = Point(in.get<Duration>()); }
};

template <typename T>
struct adl_serializer<pastor::Shared<T>> {
    static void to_json(json& out, const pastor::Shared<T>& value) { out = *value; }
    static void from_json(const json& in, pastor::Shared<T>& value) {
        value = pastor::Shared<T>(in.get<T>());
    }
};

template <pastor::NamedEnum Enum>
struct adl_serializer<Enum> {
    static void to_json(json& out, Enum value) { out = pastor::name_of(value); }
    static void from_json(const json& in, Enum& value) {
        const auto found = pastor::from_name<Enum>(in.get<std::string>());
        if (!found) {
            pastor::reject_name(in, pastor::all_names<Enum>());
        }
        value = *found;
    }
};

/// A variant is its case's own fields, plus that case's `kType` under "type".
template <typename... Cases>
struct adl_serializer<std::variant<Cases...>> {
    static void to_json(json& out, const std::variant<Cases...>& value) {
        std::visit(
            [&]<typename Case>(const Case& held) {
                if constexpr (!std::is_empty_v<Case>) {
                    out = held;
                }
                out["type"] = Case::kType;
            },
            value);
    }
    static void from_json(const json& in, std::variant<Cases...>& value) {
        const std::string type = pastor::text_at(in, "type");
        if (!((type == Cases::kType && (value = read<Cases>(in), true)) || ...)) {
            throw pastor::Error("protocol_error", "unknown message type \"{:.40}\"", type);
        }
    }

private:
    template <typename Case>
    static Case read(const json& in) {
        if constexpr (std::is_empty_v<Case>) {
            return {};
        } else {
            return in.get<Case>();
        }
    }
};

}  // namespace nlohmann
