#include "core/api/fields.hpp"

namespace pastor::api {

void to_json(Json& json, const Nothing& /*value*/) { json = nullptr; }
void from_json(const Json& /*json*/, Nothing& /*value*/) {}

Json request_message(const char* op, Json fields) {
    Json message{{"op", op}};
    for (auto field = fields.begin(); field != fields.end(); ++field) {
        if (!field->is_null()) {
            message[field.key()] = std::move(*field);
        }
    }
    return message;
}

FieldReader::FieldReader(const Json& json, std::span<const char* const> required)
    : json_(&json), required_(required) {
    for (const char* key : required) {
        if (member(json, key).is_null()) {
            throw Error("usage_error", "the request lacks \"{}\"", key);
        }
    }
}

void FieldReader::read(const char* key, bool& field) const {
    if (member(*json_, key).is_boolean() || is_required(key)) {
        read<bool>(key, field);
    }
}

void FieldReader::read(const char* key, std::string& field) const {
    if (member(*json_, key).is_string() || is_required(key)) {
        read<std::string>(key, field);
    }
}

void FieldReader::reject(const char* key) {
    throw Error("usage_error", "the request has a value of the wrong type in \"{}\"", key);
}

bool FieldReader::is_required(std::string_view key) const {
    return std::find(required_.begin(), required_.end(), key) != required_.end();
}

}  // namespace pastor::api
