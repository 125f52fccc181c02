#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/repo_survey.hpp"
#include "core/config/sandbox.hpp"

namespace pastor::cli {
namespace {

constexpr Option kRepoMachine{"--machine NAME", "Ask only this machine"};

/// One object for each prepared copy.
Json cache_rows(const std::vector<api::MachineRepos>& machines, const std::string& path = "") {
    Json rows = Json::array();
    for (const api::MachineRepos& machine : machines) {
        for (const CacheEntry& entry : machine.caches) {
            if (path.empty() || entry.repo == path) {
                Json& row = rows.emplace_back(entry);
                row.update({{"machine", machine.machine},
                            {"made_at", format_time(entry.made_at)},
                            {"used_at", format_time(entry.used_at)}});
            }
        }
    }
    return rows;
}

std::int64_t bytes_in(const Json& rows) {
    std::int64_t bytes = 0;
    for (const Json& row : rows) {
        bytes += count_at(row, "bytes");
    }
    return bytes;
}

void print_caches(const Json& rows) {
    Table table{"MACHINE", "KEY", "ISOLATION", "COMMIT", "DISK", "LAST USED", "WORKSPACES"};
    for (const Json& row : rows) {
        table.add({row["machine"], text_at(row, "key").substr(0, 12), row["isolation"],
                   text_at(row, "commit").substr(0, 12), format_size(count_at(row, "bytes")),
                   row["used_at"], row["users"]});
    }
    table.print();
}

void list_repos(const Invocation& call) {
    Json rows = call.head.call(api::RepoList{}).json;
    const auto machines = ask_machines(call, {RepoOrder::Action::list});
    // A repo with only a .pastor.toml has no table, and may still take room.
    for (const Json& cache : cache_rows(machines)) {
        if (std::none_of(rows.begin(), rows.end(),
                         [&](const Json& row) { return row["path"] == cache["repo"]; })) {
            rows.push_back({{"name", nullptr},
                            {"path", cache["repo"]},
                            {"settings", Json::object()},
                            {"trusted_on", Json::array()}});
        }
    }
    Table table{"NAME", "PATH", "PREPARED", "DISK", "SET-UP"};
    for (Json& row : rows) {
        const Json& caches = row["caches"] = cache_rows(machines, text_at(row, "path"));
        table.add({row["name"], row["path"], caches.size(),
                   caches.empty() ? "" : format_size(bytes_in(caches)),
                   text_at(row["settings"], "setup")});
    }
    if (call.json()) {
        return print_json(rows);
    }
    if (rows.empty()) {
        return notify("there is no repo yet; add one with `pastor repo add`");
    }
    table.print();
}

void describe_repo(const Invocation& call) {
    auto repo = find_repo(call, call.value("NAME").value());
    const Json& caches = repo.json["caches"] =
        cache_rows(ask_machines(call, {RepoOrder::Action::list, repo.path}));
    if (call.json()) {
        return print_json(repo);
    }
    Fields fields;
    fields.add("name", repo.name);
    fields.add("path", repo.path);
    fields.add("trusted on", repo.trusted_on);
    for (const char* key : {"setup", "setup_network", "setup_env", "cache_key", "check", "tests",
                            "copy", "forward", "submodules", "toolchains"}) {
        fields.add_if_any(key, member(repo.settings, key));
    }
    for (const auto& entry : member(repo.settings, "env").items()) {
        fields.add("env." + entry.key(), entry.value());
    }
    for (const auto& service : member(repo.settings, "services").items()) {
        fields.add("service " + service.key(), member(service.value(), "command"));
    }
    fields.print();
    if (!caches.empty()) {
        print("\n");
        print_caches(caches);
    }
}

void clean_repos(const Invocation& call) {
    const auto name = call.value("NAME");
    const auto machines =
        ask_machines(call, {RepoOrder::Action::clean, name ? find_repo(call, *name).path : ""});
    const Json rows = cache_rows(machines);
    Json removed = Json::array();
    Json left = Json::array();
    for (const Json& row : rows) {
        (row["removed"] == true ? removed : left).push_back(row);
    }
    if (call.json()) {
        print_json(rows);
    } else {
        print(fmt::format("removed {}, freeing {}\n", removed.size(),
                          format_size(bytes_in(removed))));
    }
    if (!call.json() && !left.empty()) {
        print("These stay while a task is starting from them, or waits to be kept or discarded:\n");
        print_caches(left);
    }
    if (std::any_of(machines.begin(), machines.end(),
                    [](const api::MachineRepos& machine) { return machine.error; })) {
        throw Error("machine_unreachable", "not every machine was cleaned");
    }
}

}  // namespace

Command repo_command() {
    return {"repo",
            "Have tasks start with a project's dependencies, services and toolchains",
            "pastor repo add ~/src/app",
            {},
            {},
            {repo_add_command(),
             {"list",
              "List the repos, and what machines have prepared for each",
              "pastor repo list",
              {kRepoMachine, kJson},
              list_repos},
             {"describe",
              "Show a repo's table, and each prepared copy of it",
              "pastor repo describe app",
              {{"NAME", "Its name or its path"}, kRepoMachine, kJson},
              describe_repo},
             {"clean",
              "Remove prepared copies, so that the next task runs the set-up again",
              "pastor repo clean app",
              {{"[NAME]", "Only this repo's"}, kRepoMachine, kJson},
              clean_repos}}};
}

}  // namespace pastor::cli
