#include "agents/sessions/mcp.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor {

Strings mcp_command(const RoundContext& context, const std::string& name) {
    return {own_executable(), kMcpRole, context.folder, name};
}

bool is_mcp_command(const Strings& argv) {
    return argv.size() == 4 && argv[1] == kMcpRole && argv[0] == own_executable().native();
}

Json mcp_entry(const RoundContext& context, const std::string& name) {
    const Strings command = mcp_command(context, name);
    return {{"command", command[0]}, {"args", Strings(command.begin() + 1, command.end())}};
}

Strings names_in_json_file(const fs::path& file, const Strings& path) {
    constexpr std::size_t kMaxBytes = 64 << 20;
    std::error_code absent;
    if (!fs::is_regular_file(file, absent) || fs::file_size(file, absent) > kMaxBytes) {
        return {};
    }
    // Only the way to those keys is kept, so no nesting is too deep.
    const auto is_on_the_way = [&](int depth, Json::parse_event_t event, const Json& value) {
        return depth <= std::ssize(path) + 1 &&
               (event != Json::parse_event_t::key || depth > std::ssize(path) ||
                value == path[depth - 1]);
    };
    const Json all =
        Json::parse(read_file(file, kMaxBytes).value_or(""), is_on_the_way, false, true);
    const Json* inner = &all;
    for (const auto& key : path) {
        inner = &member(*inner, key.c_str());
    }
    return inner->is_object() ? keys_of(inner->get<Json::object_t>()) : Strings{};
}

}  // namespace pastor
