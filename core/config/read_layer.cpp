#include "core/config/sections.hpp"
#include "core/settings/rows.hpp"

namespace pastor {
namespace {

void accept_earlier_layer_keys(Table& table) {
    table.unused({"keep_pane"}, "a task's output is kept until the task is pruned");
    table.unused({"place", "label"}, "pastor does not use herdr");
    table.unused({"remove_worktree"}, "a workspace stays for as long as it has changes to keep");
}

Layer read_rows(Table& table, const settings::Scope& scope) {
    Layer layer;
    // The tables inside this one, such as `sandbox`.
    std::map<std::string, std::optional<Table>> inner;
    for (const auto& row : settings::rows()) {
        if (!row.may_stand_in(scope.layer)) {
            continue;
        }
        const Strings path = split(row.key, '.');
        if (path.size() > 1 && !inner.contains(path[0])) {
            inner[path[0]] = table.table(path[0]);
        }
        if (path.size() > 1 && !inner[path[0]]) {
            continue;
        }
        Table& holder = path.size() > 1 ? *inner[path[0]] : table;
        if (const Json value = row.type.read({scope, holder, path.back(), row.type});
            !value.is_null()) {
            row.members.layer.set(layer, value);
        }
    }
    if (auto& sandbox = inner["sandbox"]) {  // `no_touch` may stand there too.
        for (const Json& path :
             settings::read_paths({scope, *sandbox, "no_touch", settings::kPaths})) {
            layer.no_touch.push_back(path.get<std::string>());
        }
    }
    for (auto& [name, held] : inner) {
        if (held) {
            held->finish();
        }
    }
    if (scope.layer == settings::kMachine) {
        table.belong({"allow", "deny", "ask"},
                     "on the machine's flock, or in [defaults]; a machine has no lists");
    } else {
        accept_earlier_layer_keys(table);
    }
    return layer;
}

}  // namespace

Layer read_layer(Table& table, settings::LayerKind kind, const Context& context) {
    return read_rows(table, {kind, context.config, context.agent_kinds, context.names_known});
}

Layer read_job_layer(Table& table, const Config& config) {
    return read_rows(table, {settings::kJob, config, {}, true});
}

}  // namespace pastor
