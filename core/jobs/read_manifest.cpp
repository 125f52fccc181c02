#include <fmt/core.h>

#include "core/config/sections.hpp"
#include "core/config/values.hpp"
#include "core/events/type.hpp"
#include "core/jobs/connector.hpp"

namespace pastor {
namespace {

std::optional<std::vector<long>> read_version(Table& table, const std::string& key,
                                              std::string_view text) {
    const Strings parts = split(text, '.');
    if (parts.size() != 3 || text.find_first_not_of("0123456789.") != std::string_view::npos) {
        table.error(key, "must be a version", fmt::format("write {} = \"1.0.0\"", key));
        return std::nullopt;
    }
    std::vector<long> numbers;
    for (const auto& part : parts) {
        numbers.push_back(std::strtol(part.c_str(), nullptr, 10));
    }
    return numbers;
}

Step read_step(Table& table) {
    Step step{table.texts("command").value_or(Strings{})};
    step.timeout = table.duration("timeout").value_or(step.timeout);
    if (step.command.empty()) {
        table.error("command", "is required", "write command = [\"./program\", \"argument\"]");
    }
    return step;
}

void read_source(Table& table, Connector& connector) {
    connector.source = read_step(table);
    connector.streams = table.one_of("mode", "mode", {"poll", "stream"}) == "stream";
    for (auto& key : table.named_tables("config")) {
        connector.config[key.name()] = {key.flag("required").value_or(false),
                                        key.text("description").value_or("")};
        key.finish();
    }
    table.finish();
}

Hook read_hook(Table& table) {
    Hook hook{read_step(table), table.texts("on").value_or(Strings{}),
              table.flag("only_own").value_or(false)};
    if (hook.on.empty()) {
        table.error("on", "is required", R"(write on = ["task.failed"])");
    }
    const auto all = names(EventType{});
    const Strings types(all.begin(), all.end());
    for (const auto& type : hook.on) {
        if (!contains(types, type)) {
            table.warning("on", fmt::format("\"{}\" never happens", clip(type, 60)),
                          suggest(type, types));
        }
    }
    table.finish();
    return hook;
}

void read_identity(Table& manifest, Connector& connector) {
    connector.id = manifest.text("id").value_or("");
    check_name(manifest, "id", connector.id, false);
    connector.version = manifest.text("version").value_or("");
    read_version(manifest, "version", connector.version);
    connector.description = manifest.text("description");
    if (const auto least = manifest.text("min_pastor_version");
        least && read_version(manifest, "min_pastor_version", *least) >
                     read_version(manifest, "", PASTOR_VERSION)) {
        manifest.error("min_pastor_version", "this is pastor " PASTOR_VERSION, "upgrade pastor");
    }
    for (const char* key : {"name", "homepage", "repository", "license"}) {
        manifest.text(key);
    }
    manifest.texts("authors");
}

}  // namespace

Connector read_manifest(const fs::path& folder, std::string_view text, Problems& problems) {
    Connector connector;
    connector.folder = folder;
    auto manifest = Table::parse(folder / kManifestFile, text, problems);
    if (!manifest) {
        return connector;
    }
    read_identity(*manifest, connector);
    if (auto source = manifest->table("connector")) {
        read_source(*source, connector);
    }
    for (auto& secret : manifest->named_tables("secrets")) {
        if (!is_variable_name(secret.name())) {
            secret.error("", "is not a variable's name", "use capitals, digits and _");
        }
        connector.secrets[secret.name()] = secret.text("description").value_or("");
        secret.finish();
    }
    for (auto& hook : manifest->listed_tables("events")) {
        connector.hooks.push_back(read_hook(hook));
    }
    if (auto finish = manifest->table("finish")) {
        connector.finish = read_step(*finish);
        finish->finish();
    }
    if (!connector.source &&
        (connector.finish || (connector.hooks.empty() && !manifest->has("watch")))) {
        manifest->error("", "has no [connector]",
                        "add one; or, with no [finish], [[events]] alone will do");
    }
    manifest->unused({"watch"}, kNotSupported);
    manifest->finish();
    return connector;
}

}  // namespace pastor
