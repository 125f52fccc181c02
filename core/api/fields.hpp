#pragma once

#include <span>

#include "core/api/wire.hpp"

// Defines the conversions that a header of the API declares with `PASTOR_JSON`. For source files.
namespace pastor::api {

class FieldReader {
public:
    /// Throws if one of `required` is missing.
    FieldReader(const Json& json, std::span<const char* const> required);

    template <typename T>
    [[gnu::noinline]] void read(const char* key, T& field) const {
        try {
            if (const Json& value = member(*json_, key); !value.is_null()) {
                field = value.get<T>();
            }
        } catch (const Json::type_error&) {
            reject(key);
        }
    }
    template <typename T>
    void read(const char* key, IfSet<T>& field) const {
        read(key, static_cast<std::optional<T>&>(field));
    }
    /// Unless it is required, a flag or a text of another type counts as absent.
    void read(const char* key, bool& field) const;
    void read(const char* key, std::string& field) const;
    void read(const char* /*key*/, std::nullptr_t& /*field*/) const {}

private:
    [[noreturn]] static void reject(const char* key);
    bool is_required(std::string_view key) const;

    const Json* json_;
    std::span<const char* const> required_;
};

template <typename Type>
std::span<const char* const> required_fields() {
    if constexpr (requires { Type::kRequired; }) {
        return Type::kRequired;
    } else {
        return {};
    }
}

template <typename T>
void put_field(Json& json, const char* key, const T& field) {
    write_field(json, key, field);
}
template <typename T>
void put_field(Json& json, const char* key, const IfSet<T>& field) {
    if (field) {
        write_field(json, key, *field);
    }
}

}  // namespace pastor::api

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PASTOR_API_WRITE(field) pastor::api::put_field(json, PASTOR_JSON_KEY(field), value.field);
#define PASTOR_API_READ(field) reader.read(PASTOR_JSON_KEY(field), value.field);
#define PASTOR_API_CONVERSIONS(Type, write_first, read_first, ...)                         \
    void to_json(Json& json, const Type& value) {                                          \
        write_first;                                                                       \
        PASTOR_FOR_EACH(PASTOR_API_WRITE, __VA_ARGS__)                                     \
    }                                                                                      \
    void from_json(const Json& json, Type& value) {                                        \
        read_first;                                                                        \
        const pastor::api::FieldReader reader(json, pastor::api::required_fields<Type>()); \
        PASTOR_FOR_EACH(PASTOR_API_READ, __VA_ARGS__)                                      \
    }

/// Lists a struct's fields. One that has none needs no conversion.
#define PASTOR_API(Type, ...) PASTOR_API_CONVERSIONS(Type, json = Json::object(), , __VA_ARGS__)

/// For a struct that adds fields to those of its base.
#define PASTOR_API_EXTENDS(Type, Base, ...)                                      \
    PASTOR_API_CONVERSIONS(Type, to_json(json, static_cast<const Base&>(value)), \
                           from_json(json, static_cast<Base&>(value)), __VA_ARGS__)

/// An allow-list: copies the named fields of `whole` to `shown`, whose others keep their defaults.
#define PASTOR_API_SHOW(...) PASTOR_FOR_EACH(PASTOR_API_COPY, __VA_ARGS__)
#define PASTOR_API_COPY(field) shown.field = whole.field;
// NOLINTEND(bugprone-macro-parentheses)
