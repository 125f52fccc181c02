#include "core/api/connector.hpp"

#include <unistd.h>

#include "cmd/cli/confirm.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "core/config/values.hpp"

namespace pastor::cli {
namespace {

constexpr Option kConnector{"ID", "The connector"};
constexpr Seconds kFetchTimeout{300};

void list_connectors(const Invocation& call) {
    const auto connectors = call.head.call(api::ConnectorList{}, IfDown::read_store);
    if (call.json()) {
        return print_json(connectors);
    }
    Table table{"ID", "VERSION", "SOURCE", "MODE", "DESCRIPTION"};
    for (const api::ConnectorRow& row : connectors) {
        table.add(
            {row.id, row.version, row.source, row.mode, row.error ? row.error : row.description});
    }
    table.print();
}

Fields connector_fields(const api::ConnectorRow& connector, const Strings& secrets_set) {
    Fields fields;
    fields.add("id", connector.id);
    fields.add("version", connector.version);
    fields.add("description", connector.description);
    fields.add("mode", connector.mode);
    fields.add("events", connector.events);
    for (const auto& [step, commands] : connector.commands) {
        for (const Strings& command : commands) {
            fields.add("runs", fmt::format("{} (for {})", join(command, " "), step));
        }
    }
    for (const auto& [name, key] : connector.config) {
        fields.add("key", fmt::format("{}{}: {}", name, key.required ? " (required)" : "",
                                      key.description));
    }
    for (const auto& [name, description] : connector.secrets) {
        fields.add("secret", fmt::format("{}{}: {}", name,
                                         contains(secrets_set, name) ? " (set)" : "", description));
    }
    return fields;
}

void describe_connector(const Invocation& call) {
    const auto connector =
        call.head.call(api::ConnectorDescribe{call.value("ID").value()}, IfDown::read_store);
    if (call.json()) {
        return print_json(connector);
    }
    Fields fields = connector_fields(connector, connector.secrets_set);
    fields.add("source", connector.source + " " + connector.folder.value_or(""));
    fields.add("env file", connector.env_file);
    fields.print();
}

void try_connector(const Invocation& call) {
    const auto trial = call.head.call(
        api::ConnectorTry{call.value("ID").value(), call.value("--job"), call.duration("--since")},
        IfDown::read_store);
    if (call.json()) {
        return print_json(trial);
    }
    for (const Json& item : trial.items) {
        print_json_line(item);
    }
    if (!trial.log.empty()) {
        notify(trim(trial.log));
    }
    const std::string warning = trial.warning.value_or("");
    notify(fmt::format("{} items{}{}; nothing was stored", trial.count, warning.empty() ? "" : ", ",
                       warning));
}

/// Checks the manifest in `folder`, and returns it with the place where it is to go.
std::pair<api::ConnectorRow, fs::path> inspect_connector(const Invocation& call,
                                                         const fs::path& folder) {
    const auto connector = call.head.call(api::ConnectorInspect{folder}, IfDown::read_store);
    fs::path place = Places::from_environment().connectors() / connector.id;
    if (fs::exists(fs::symlink_status(place))) {
        throw Error("runtime_error",
                    "{0} is there already; first run `pastor connector uninstall {0}`",
                    connector.id);
    }
    make_private_folder(place.parent_path());
    return {connector, std::move(place)};
}

void link_connector(const Invocation& call) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(call.value("FOLDER").value()));
    const auto [connector, place] = inspect_connector(call, folder);
    fs::create_directory_symlink(folder, place);
    print(fmt::format("{} is linked to {}\n", connector.id, folder.string()));
}

void fetch_checkout(const std::string& url, const std::string& ref, const fs::path& checkout) {
    for (const Strings& arguments : {Strings{"init", "-q"},
                                     {"fetch", "-q", "--depth=1", "--", url, ref},
                                     {"checkout", "-q", "FETCH_HEAD"}}) {
        Spawn git{{"git", "-C", checkout}};
        git.argv.insert(git.argv.end(), arguments.begin(), arguments.end());
        if (const Captured result = capture(git, kFetchTimeout); !result.succeeded) {
            throw Error("runtime_error", "cannot fetch {}: {}", url, first_line(result.output));
        }
    }
}

void require_consent(const api::ConnectorRow& connector) {
    connector_fields(connector, {}).print();
    if (::isatty(STDIN_FILENO) == 0) {
        throw Error("not_confirmed",
                    "these commands would run as you, on the head; add --yes to install it");
    }
    if (!confirm("These commands would run as you, on the head. Install it?")) {
        throw Error("not_confirmed", "nothing was installed");
    }
}

void install_connector(const Invocation& call) {
    const Strings parts = split(call.value("SOURCE").value(), '/');
    if (parts.size() < 2 || !std::all_of(parts.begin(), parts.end(),
                                         [](const auto& part) { return is_name(part, true); })) {
        throw UsageError("write OWNER/REPO, or OWNER/REPO/FOLDER");
    }
    require_person("installs nothing");
    const std::string base = variable("PASTOR_CONNECTOR_GIT_BASE");
    const fs::path checkout = Places::from_environment().connectors() / (".fetch-" + random_hex(8));
    make_private_folder(checkout);
    const auto tidy = [](const fs::path* folder) { fs::remove_all(*folder); };
    const std::unique_ptr<const fs::path, decltype(tidy)> removed_at_the_end(&checkout);

    fetch_checkout(
        fmt::format("{}/{}/{}", base.empty() ? "https://github.com" : base, parts[0], parts[1]),
        call.value("--ref").value_or("HEAD"), checkout);
    const fs::path folder =
        fs::weakly_canonical(checkout / join({parts.begin() + 2, parts.end()}, "/"));
    if (!lies_within(folder, checkout)) {
        throw Error("connector_not_found", "that folder is a link out of the repository");
    }
    const auto [connector, place] = inspect_connector(call, folder);
    if (!call.has("--yes")) {
        require_consent(connector);
    }
    fs::rename(folder, place);
    print(fmt::format("{} {} is installed\n", connector.id, connector.version));
}

void remove_connector(const Invocation& call, bool only_a_link) {
    const std::string id = call.value("ID").value();
    const fs::path place = Places::from_environment().connectors() / id;
    require_person("removes nothing");
    if (!is_name(id, false) || !fs::exists(fs::symlink_status(place))) {
        throw Error("connector_not_found",
                    "no connector \"{}\" is installed; see `pastor connector list`", clip(id, 80));
    }
    if (only_a_link && !fs::is_symlink(place)) {
        throw Error("runtime_error",
                    "{0} is a copy, not a link; remove it with `pastor connector uninstall {0}`",
                    id);
    }
    fs::remove_all(place);  // Of a link, only the link.
    print(id + " is removed; its .env is kept\n");
}

}  // namespace

Command connector_command() {
    return {"connector",
            "Connectors, which find items for jobs and hear of events",
            "pastor connector list",
            {},
            {},
            {{"list",
              "List the built-in and installed connectors",
              "pastor connector list",
              {kJson},
              list_connectors},
             {"describe",
              "Show a connector's keys, secrets and commands",
              "pastor connector describe github-issues",
              {kConnector, kJson},
              describe_connector},
             {"try",
              "Run a connector once, print its items, and store nothing",
              "pastor connector try github-issues --job new-issues",
              {kConnector,
               {"--job NAME", "Use this job's settings"},
               {"--since DURATION", "Ask for what happened in this last while"},
               kJson},
              try_connector},
             {"install",
              "Fetch a connector from a git repository",
              "pastor connector install owner/connectors/notify --ref v1",
              {{"SOURCE", "OWNER/REPO or OWNER/REPO/FOLDER"},
               {"--ref REF", "A branch, tag or commit"},
               {"-y,--yes", "Do not ask"}},
              on_heads_computer(install_connector)},
             {"uninstall",
              "Remove a connector",
              "pastor connector uninstall notify",
              {kConnector},
              on_heads_computer([](const Invocation& call) { remove_connector(call, false); })},
             {"link",
              "Use a connector from a folder, in place",
              "pastor connector link examples/connectors/notify",
              {{"FOLDER", "The folder with its pastor-connector.toml"}},
              on_heads_computer(link_connector)},
             {"unlink",
              "Stop using a linked connector; its folder stays",
              "pastor connector unlink notify",
              {kConnector},
              on_heads_computer([](const Invocation& call) { remove_connector(call, true); })}}};
}

}  // namespace pastor::cli
