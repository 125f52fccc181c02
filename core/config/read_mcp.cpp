#include "core/base/json.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

/// Each agent joins it to a tool's name in its own way, and Gemini cuts the result at 63.
bool is_server_name(std::string_view name) {
    return !name.empty() && name.size() <= 24 &&
           std::all_of(name.begin(), name.end(),
                       [](unsigned char c) { return std::isalnum(c) != 0; });
}

void check_mcp_server(Table& table, const McpServer& server) {
    if (!is_server_name(table.name())) {
        table.error("", "is not a name that every agent takes", "use up to 24 letters and digits");
    }
    if (table.has("command") == table.has("url")) {
        table.error("", "needs either a `command` or a `url`",
                    R"(write command = ["program", "--flag"], or url = "https://…")");
    }
    if (server.url && !is_web_address(*server.url)) {
        table.error("url", "must be an http or https address with no password in it",
                    "name the variable that holds its key in `key_env`");
    }
    const bool is_on_machine = server.on == McpServer::Place::machine;
    for (const char* key : {"url", "pass_env"}) {
        if (is_on_machine && table.has(key)) {
            table.error(key, "is only for a server on the head", "remove it, or remove `on`");
        }
    }
    for (const std::string key : {"env", "pass_env", "key_env", "key_header"}) {
        if (const char* needed = key.starts_with("key") ? "url" : "command";
            table.has(key) && !table.has(needed)) {
            table.error(key, fmt::format("is only for a server with a `{}`", needed), "remove it");
        }
    }
}

}  // namespace

PASTOR_JSON_FIELDS(McpServer, on, command, env)

McpServer read_mcp_server(Table& table) {
    McpServer server;
    server.on = table.choice<McpServer::Place>("on").value_or(server.on);
    server.command = read_command(table);
    server.env = read_env(table, server.on == McpServer::Place::head);
    server.pass_env = table.texts("pass_env").value_or(Strings{});
    check_variable_names(table, "pass_env", server.pass_env);
    server.url = table.text("url");
    server.key_env = table.text("key_env");
    check_variable_names(table, "key_env", server.key_env ? Strings{*server.key_env} : Strings{});
    server.key_header = table.text("key_header");
    if (server.key_header && !is_name(*server.key_header, true)) {
        table.error("key_header", "is not a header's name", R"(write one such as "X-API-Key")");
    }
    table.belong({"args"}, R"(in `command`, as in command = ["program", "--flag"])");
    check_mcp_server(table, server);
    table.finish();
    return server;
}

}  // namespace pastor
