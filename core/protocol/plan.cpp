#include "core/protocol/plan.hpp"

#include <charconv>

#include "core/base/json.hpp"
#include "core/base/random.hpp"

namespace pastor {

namespace own_fields {
PASTOR_JSON_SET_FIELDS(Plan, launch, task, round, kind, argv, repo, branch, ref, mode, guarded,
                       head_folders, age, read_fleet, about, continues, api, token, allowance,
                       used_before, prices, interactive, visit, hosts_kind, hosts_env,
                       repo_from_head, commit, trusts_repo, preparation, sets_up, mcp_servers,
                       command, change, earlier_checkout, is_scratch, check, will_be_checked,
                       reviews, saves_conversation, has_saved_conversation, briefing, kept_tip)
}  // namespace own_fields

void to_json(Json& json, const Plan& value) {
    own_fields::to_json(json, value);
    write_fields(json, value);
}

void from_json(const Json& json, Plan& value) {
    own_fields::from_json(json, value);
    read_fields(json, value);
}

PASTOR_JSON_FIELDS(Visit, host, host_is_live, hosts_agent)

bool Plan::is_heads_tool(std::string_view tool) const {
    const std::string name = replace_all(tool, "__", "_") + "_";
    return std::any_of(mcp_servers.begin(), mcp_servers.end(), [&](const auto& server) {
        return server.second.on == McpServer::Place::head &&
               name.starts_with("mcp_" + server.first + "_");
    });
}

std::string new_launch_id(TaskId task, int round) {
    return fmt::format("t{}-r{}-{}", task, round, random_hex(16));
}

std::optional<TaskId> task_of_launch(std::string_view launch) {
    if (!launch.starts_with('t') || launch.size() > 64 ||
        launch.find_first_not_of("0123456789abcdefrt-") != std::string_view::npos) {
        return std::nullopt;
    }
    return parse_task_name(launch.substr(1, launch.find('-') - 1));
}

std::string task_name(TaskId id) { return fmt::format("t-{}", id); }

std::string some_tasks(const std::vector<TaskId>& ids) {
    Strings all;
    std::transform(ids.begin(), ids.end(), std::back_inserter(all), task_name);
    return some_of(all);
}

std::string default_branch_of(TaskId id) { return "pastor/" + task_name(id); }

std::optional<TaskId> parse_task_name(std::string_view text) {
    text.remove_prefix(text.starts_with("t-") ? 2 : 0);
    TaskId id = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), id);
    if (failure != std::errc() || end != text.data() + text.size() || id < 1) {
        return std::nullopt;
    }
    return id;
}

}  // namespace pastor
