#include "core/base/json.hpp"

namespace pastor {
namespace {

// The parser itself keeps no stack, but copying and printing what it returns both recurse.
bool nests_too_deep(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size() && depth <= kMaxJsonDepth; ++at) {
        const char c = text[at];
        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += c == '\\' ? 1 : 0;
        } else if (c == '[' || c == '{') {
            ++depth;
        } else if (c == ']' || c == '}') {
            --depth;
        }
    }
    return depth > kMaxJsonDepth;
}

}  // namespace

Json parse_json(std::string_view text) {
    if (nests_too_deep(text)) {
        throw Error("protocol_error", "JSON is nested more than {} levels deep", kMaxJsonDepth);
    }
    Json json = Json::parse(text, nullptr, false);
    if (json.is_discarded()) {
        throw Error("protocol_error", "not valid JSON: {:.60}", text);
    }
    return json;
}

std::string json_line(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json error_message(const std::exception& failure) {
    return {{"error", {{"code", code_of(failure)}, {"message", failure.what()}}}};
}

void throw_if_error(const Json& message) {
    if (const Json& error = member(message, "error"); !error.is_null()) {
        throw Error(text_at(error, "code"), "{}", text_at(error, "message"));
    }
}

std::int64_t count_at(const Json& json, const char* key) {
    const Json& value = member(json, key);
    return value.is_number_integer()
               ? std::clamp<std::int64_t>(value.get<std::int64_t>(), 0, 1LL << 48U)
               : 0;
}

const Json* find_member(const Json& json, const char* key) {
    const auto found = json.find(std::string_view(key));
    return found != json.end() ? &*found : nullptr;
}

const Json& member(const Json& json, const char* key) {
    static const Json null;
    const Json* found = find_member(json, key);
    return found != nullptr ? *found : null;
}

void set_member(Json& json, const char* key, Json value) {
    json[std::string_view(key)] = std::move(value);
}

void reject_name(const Json& value, const std::string& known) {
    throw Error("usage_error", "{} is not one of: {}", value.dump(), known);
}

std::string text_at(const Json& json, const char* key) {
    const Json& value = member(json, key);
    return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace pastor
