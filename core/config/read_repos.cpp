#include "core/base/files.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"
#include "core/protocol/check_run.hpp"

namespace pastor {
namespace {

std::optional<std::string> read_script(Table& table, const std::string& key) {
    auto script = table.text(key);
    if (script && trim(*script).empty()) {
        table.error(key, "is empty", "write a command, or remove the key");
    }
    return script;
}

std::optional<Strings> read_paths_in_repo(Table& table, const std::string& key) {
    auto paths = table.texts(key);
    for (const auto& path : paths.value_or(Strings{})) {
        if (path.empty() || path.starts_with('/') || path.starts_with('~') ||
            contains(split(path, '/'), "..") || printable_line(path) != path) {
            table.error(key, fmt::format("\"{}\" is not a path in the repo", clip(path, 80)),
                        "begin at the repo, and use no ..");
        }
    }
    return paths;
}

Service read_service(Table& table) {
    check_name(table, "", table.name(), false);
    if (!table.has("command")) {
        table.error("", "a service needs a `command`", R"(write command = "npm run dev")");
    }
    Service service{read_script(table, "command").value_or(""), read_script(table, "ready")};
    service.ready_timeout = table.duration("ready_timeout").value_or(service.ready_timeout);
    table.finish();
    return service;
}

Recipe read_recipe_keys(Table& table) {
    Recipe recipe{read_script(table, "setup"), read_paths_in_repo(table, "cache_key"), {}};
    recipe.checks = read_checks(table).value_or(Strings{});
    recipe.tests = read_paths_in_repo(table, "tests").value_or(Strings{});
    if (recipe.tests.size() > kMostChecks) {
        table.error("tests", fmt::format("has more than {} patterns", kMostChecks),
                    "cover several with one, such as \"**/*.test.*\"");
    }
    for (auto& service : table.named_tables("services")) {
        recipe.services[service.name()] = read_service(service);
    }
    if (recipe.services.size() > kMostServices) {
        table.error("services", fmt::format("there are more than {}", kMostServices),
                    "start several with one command");
    }
    return recipe;
}

/// For a list that is checked as a setting of the same type is.
Strings read_list(Table& table, const char* key, const settings::Type& type,
                  const Context& context) {
    const Json list = type.read(
        {{settings::kDefaults, context.config, context.agent_kinds, true}, table, key, type});
    return list.is_null() ? Strings{} : list.get<Strings>();
}

std::string read_repo_path(Table& table, const Config& config) {
    std::string path = table.text("path").value_or("");
    path.erase(std::min(path.size(), std::max<std::size_t>(path.find_last_not_of('/') + 1, 1)));
    if (!path.starts_with('/') && !path.starts_with("~/") && !is_web_address(path)) {
        table.error("path", "must begin with /, ~/ or https://, and hold no password",
                    R"(write path = "~/src/app")");
    } else if (const RepoConfig* other = config.repo_at(path)) {
        table.error("path", "is that of repos." + other->name + " too", "keep one of the tables");
    }
    return path;
}

RepoConfig read_repo(Table& table, const Context& context) {
    check_name(table, "", table.name(), true);
    RepoConfig repo;
    repo.name = table.name();
    repo.path = read_repo_path(table, context.config);
    repo.recipe = read_recipe_keys(table);
    repo.setup_network = read_list(table, "setup_network", settings::kHosts, context);
    repo.setup_env = read_list(table, "setup_env", settings::kVariableNames, context);
    repo.setup_timeout = table.duration("setup_timeout").value_or(repo.setup_timeout);
    repo.copy = read_paths_in_repo(table, "copy").value_or(Strings{});
    repo.forward = table.numbers("forward", 1024, 65535).value_or(std::vector<int>{});
    repo.env = read_env(table, false);
    repo.submodules = table.flag("submodules").value_or(false);
    repo.toolchains = read_list(table, "toolchains", settings::kRootedPaths, context);
    repo.overlay = table.flag("overlay").value_or(true);
    table.unused({"load"}, kNotSupported);
    table.finish();
    return repo;
}

}  // namespace

void read_repos(Table& settings, Context& context) {
    for (auto& table : settings.named_tables("repos")) {
        if (table.has("path") || (is_name(table.name(), true) && !table.has("load"))) {
            RepoConfig repo = read_repo(table, context);
            context.config.repos[table.name()] = std::move(repo);
        } else {  // pastor 0.9 named a table by its path.
            table.warning("", "has no effect without a `path`",
                          "give it a short name and a `path`, or remove it");
        }
    }
}

Recipe read_recipe(std::string_view text, Problems& problems) {
    auto table = Table::parse(kRecipeFile, text, problems);
    if (!table) {
        return {};
    }
    Recipe recipe = read_recipe_keys(*table);
    table->belong({"path", "setup_network", "setup_env", "setup_timeout", "copy", "forward", "env",
                   "submodules", "toolchains", "overlay"},
                  "under [repos.NAME] in pastor.toml; a repo grants itself nothing");
    table->finish();
    return recipe;
}

}  // namespace pastor
