#include "core/spending/usage.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands.hpp"
#include "core/base/json.hpp"

namespace pastor::cli {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 7> kKeys{{{"DAY", "day"},
                                                                    {"FLOCK", "flock"},
                                                                    {"JOB", "job"},
                                                                    {"AGENT", "agent"},
                                                                    {"MODEL", "model"},
                                                                    {"PROVIDER", "provider"},
                                                                    {"TASK", "task"}}};

void show(const Invocation& call) {
    const auto since = call.duration("--since");
    Json rows = call.head.call({{"op", "usage"},
                                {"by", split(join(call.values("--by"), ","), ',')},
                                {"since", since ? Json(current_time() - *since) : Json()}},
                               IfDown::read_store);
    if (call.json()) {
        return print_json(rows);
    }
    if (rows.empty()) {
        return print("no model has been used\n");
    }
    std::vector<Column> columns;
    for (const auto& [title, key] : kKeys) {
        if (rows[0].contains(key)) {
            columns.emplace_back(title, key);
        }
    }
    Usage total;
    for (const Json& row : rows) {
        total += row.get<Usage>();
    }
    rows.emplace_back(total)[lower(columns.at(0).title)] = "total";
    columns.insert(columns.end(), {{"TURNS", "turns"},
                                   {"IN", "input_tokens"},
                                   {"OUT", "output_tokens"},
                                   {"CACHE READ", "cache_read_tokens"},
                                   {"CACHE WRITE", "cache_write_tokens"},
                                   {"COST", cost_of}});
    print_table(columns, rows);
    if (total.unpriced_tokens > 0) {
        notify("some models have no known price; add theirs under [prices] in pastor.toml");
    }
}

}  // namespace

Command usage_command() {
    return {
        "usage",
        "Sum what models have used and cost",
        "pastor usage --since 7d --by flock,model",
        {{"--by KEY...", "day, flock, job, agent, model, provider or task; else the first five"},
         {"--since DURATION", "Only the days from this long ago"},
         kJson},
        show};
}

}  // namespace pastor::cli
