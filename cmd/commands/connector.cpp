#include <unistd.h>

#include "cmd/cli/editing.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "core/config/values.hpp"

namespace pastor::cli {
namespace {

constexpr Option kConnector{"ID", "The connector"};
constexpr Seconds kGitPatience{300};

void list(const Invocation& call) {
    const Json connectors = call.head.call({{"op", "connector.list"}}, IfDown::read_store);
    if (call.json()) {
        return print_json(connectors);
    }
    print_table(
        {{"ID", "id"},
         {"VERSION", "version"},
         {"SOURCE", "source"},
         {"MODE", "mode"},
         {"DESCRIPTION",
          [](const Json& row) { return text_of(row, "error") + text_of(row, "description"); }}},
        connectors);
}

Fields fields_of(const Json& connector) {
    Fields fields;
    for (const char* key : {"id", "version", "description", "mode", "events"}) {
        fields.add(key, text_of(connector, key));
    }
    for (const auto& step : connector["commands"].items()) {
        for (const Json& command : step.value()) {
            fields.add("runs",
                       fmt::format("{} (for {})", join(command.get<Strings>(), " "), step.key()));
        }
    }
    for (const auto& key : connector["config"].items()) {
        fields.add("key", fmt::format("{}{}: {}", key.key(),
                                      key.value()["required"] == true ? " (required)" : "",
                                      text_of(key.value(), "description")));
    }
    for (const auto& secret : connector["secrets"].items()) {
        const bool is_set = contains(member(connector, "secrets_set"), secret.key());
        fields.add("secret", fmt::format("{}{}: {}", secret.key(), is_set ? " (set)" : "",
                                         text_of(secret.value())));
    }
    return fields;
}

void describe(const Invocation& call) {
    const Json connector = call.head.call(
        {{"op", "connector.describe"}, {"name", call.value("ID")}}, IfDown::read_store);
    Fields fields = fields_of(connector);
    fields.add("source",
               fmt::format("{} {}", text_of(connector, "source"), text_of(connector, "folder")));
    fields.add("env file", text_of(connector, "env_file"));
    call.json() ? print_json(connector) : fields.print();
}

void try_out(const Invocation& call) {
    const Json found = call.head.call({{"op", "connector.try"},
                                       {"name", call.value("ID")},
                                       {"job", call.value("--job")},
                                       {"since", call.duration("--since")}},
                                      IfDown::read_store);
    if (call.json()) {
        return print_json(found);
    }
    for (const Json& item : found["items"]) {
        print_json_line(item);
    }
    if (const std::string log = text_of(found, "log"); !log.empty()) {
        notify(trim(log));
    }
    const std::string warning = text_of(found, "warning");
    notify(fmt::format("{} items{}{}; nothing was stored", text_of(found, "count"),
                       warning.empty() ? "" : ", ", warning));
}

/// Checks the manifest in `folder`, and returns it with the place where it is to go.
std::pair<Json, fs::path> inspect(const Invocation& call, const fs::path& folder) {
    Json connector = call.head.call({{"op", "connector.inspect"}, {"folder", folder.string()}},
                                    IfDown::read_store);
    fs::path place = Places::from_environment().connectors() / text_of(connector, "id");
    if (fs::exists(fs::symlink_status(place))) {
        throw Error("runtime_error",
                    "{0} is there already; first run `pastor connector uninstall {0}`",
                    text_of(connector, "id"));
    }
    make_private_folder(place.parent_path());
    return {std::move(connector), std::move(place)};
}

void link(const Invocation& call) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(call.value("FOLDER").value()));
    const auto [connector, place] = inspect(call, folder);
    fs::create_directory_symlink(folder, place);
    print(fmt::format("{} is linked to {}\n", text_of(connector, "id"), folder.string()));
}

void fetch(const std::string& url, const std::string& ref, const fs::path& checkout) {
    for (const Strings& arguments : {Strings{"init", "-q"},
                                     {"fetch", "-q", "--depth=1", "--", url, ref},
                                     {"checkout", "-q", "FETCH_HEAD"}}) {
        Spawn git{{"git", "-C", checkout}};
        git.argv.insert(git.argv.end(), arguments.begin(), arguments.end());
        if (const Captured result = capture(git, kGitPatience); !result.succeeded) {
            throw Error("runtime_error", "cannot fetch {}: {}", url, first_line(result.output));
        }
    }
}

void require_consent(const Json& connector) {
    fields_of(connector).print();
    if (::isatty(STDIN_FILENO) == 0) {
        throw Error("not_confirmed",
                    "these commands would run as you, on the head; add --yes to install it");
    }
    if (!confirm("These commands would run as you, on the head. Install it?")) {
        throw Error("not_confirmed", "nothing was installed");
    }
}

void install(const Invocation& call) {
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

    fetch(fmt::format("{}/{}/{}", base.empty() ? "https://github.com" : base, parts[0], parts[1]),
          call.value("--ref").value_or("HEAD"), checkout);
    const fs::path folder =
        fs::weakly_canonical(checkout / join({parts.begin() + 2, parts.end()}, "/"));
    if (!lies_within(folder, checkout)) {
        throw Error("connector_not_found", "that folder is a link out of the repository");
    }
    const auto [connector, place] = inspect(call, folder);
    if (!call.has("--yes")) {
        require_consent(connector);
    }
    fs::rename(folder, place);
    print(fmt::format("{} {} is installed\n", text_of(connector, "id"),
                      text_of(connector, "version")));
}

void remove(const Invocation& call, bool only_a_link) {
    const std::string id = call.value("ID").value();
    const fs::path place = Places::from_environment().connectors() / id;
    if (Endpoint::current_task()) {
        throw Error("agent_refused", "inside a task, pastor removes nothing");
    }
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
              list},
             {"describe",
              "Show a connector's keys, secrets and commands",
              "pastor connector describe github-issues",
              {kConnector, kJson},
              describe},
             {"try",
              "Run a connector once, print its items, and store nothing",
              "pastor connector try github-issues --job new-issues",
              {kConnector,
               {"--job NAME", "Use this job's settings"},
               {"--since DURATION", "Ask for what happened in this last while"},
               kJson},
              try_out},
             {"install",
              "Fetch a connector from a git repository",
              "pastor connector install owner/connectors/notify --ref v1",
              {{"SOURCE", "OWNER/REPO or OWNER/REPO/FOLDER"},
               {"--ref REF", "A branch, tag or commit"},
               {"-y,--yes", "Do not ask"}},
              on_heads_computer(install)},
             {"uninstall",
              "Remove a connector",
              "pastor connector uninstall notify",
              {kConnector},
              on_heads_computer([](const Invocation& call) { remove(call, false); })},
             {"link",
              "Use a connector from a folder, in place",
              "pastor connector link examples/connectors/notify",
              {{"FOLDER", "The folder with its pastor-connector.toml"}},
              on_heads_computer(link)},
             {"unlink",
              "Stop using a linked connector; its folder stays",
              "pastor connector unlink notify",
              {kConnector},
              on_heads_computer([](const Invocation& call) { remove(call, true); })}}};
}

}  // namespace pastor::cli
