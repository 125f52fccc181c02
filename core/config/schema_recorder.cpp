#include "core/config/schema_recorder.hpp"

#include "core/base/files.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

thread_local SchemaRecorder* current_recorder = nullptr;

/// Types are alternatives; all else adds up.
void merge_into(Json& schema, Json shape) {
    if (const Json type = member(shape, "type"); schema.contains("type") && !type.is_null()) {
        Json types = schema["type"].is_array() ? schema["type"] : Json::array({schema["type"]});
        for (const Json& more : type) {
            if (!contains(types, more)) {
                types.push_back(more);
            }
        }
        shape["type"] = types.size() == 1 ? types[0] : types;
    }
    schema.merge_patch(shape);
}

}  // namespace

SchemaRecorder::SchemaRecorder() { current_recorder = this; }
SchemaRecorder::~SchemaRecorder() { current_recorder = nullptr; }
bool SchemaRecorder::is_recording() { return current_recorder != nullptr; }

void SchemaRecorder::note(const std::string& file, const std::string& path,
                          std::string_view shape) {
    current_recorder->noted_[fs::path(file).filename()][path].emplace_back(shape);
}

Json SchemaRecorder::schema(const std::string& file) const {
    Json root{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"type", "object"}};
    for (const auto& [path, pieces] : noted_.at(file)) {
        Json* schema = &root;
        const auto own_table = [&] {
            return member(member(*schema, "items"), "type") == "object" ? &(*schema)["items"]
                                                                        : schema;
        };
        for (const auto& key : split(path, '.')) {
            Json& table = *own_table();
            schema = key == kAnyName ? &table["additionalProperties"] : &table["properties"][key];
        }
        for (const auto& shape : pieces) {
            const Json piece = parse_json(shape);
            merge_into(piece.contains("additionalProperties") ? *own_table() : *schema, piece);
        }
    }
    return root;
}

}  // namespace pastor
