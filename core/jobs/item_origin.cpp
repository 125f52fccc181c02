#include "core/jobs/item_origin.hpp"

#include "core/base/json.hpp"

namespace pastor {

void to_json(Json& json, const ItemOrigin& value) {
    json = {{"connector", value.connector},
            {"config", parse_json(value.config)},
            {"comment", value.comment},
            {"stranger", value.stranger}};
}

void from_json(const Json& json, ItemOrigin& value) {
    read_field(json, "connector", value.connector);
    value.config = json_line(member(json, "config"));
    read_field(json, "comment", value.comment);
    if (value.connector != "clock") {
        value.stranger = "release 1.0.0 did not record its author's access";
    }
    read_field(json, "stranger", value.stranger);
}

std::optional<std::string> api_url_in(const std::string& config) {
    const Json table = parse_json(config);
    return table.contains("api_url") ? std::optional(text_at(table, "api_url")) : std::nullopt;
}

}  // namespace pastor
