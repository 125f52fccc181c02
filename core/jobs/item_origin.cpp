#include "core/jobs/item_origin.hpp"

#include "core/base/json.hpp"
#include "core/config/values.hpp"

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

ForgeRepo forge_repo_in(const std::string& config) {
    const Json table = parse_json(config);
    const std::string api =
        table.contains("api_url") ? text_at(table, "api_url") : "https://api.github.com";
    return {fmt::format("{}/{}", web_root_of(api), text_at(table, "repo")), api};
}

}  // namespace pastor
