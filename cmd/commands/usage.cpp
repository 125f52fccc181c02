#include "core/spending/usage.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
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

/// A date goes as it is, since days are the head's, which may be in another time zone.
Json first_day(const Invocation& call) {
    const auto text = call.value("--since");
    if (!text) {
        return {};
    }
    if (const auto ago = parse_duration(*text)) {
        return {{"since", current_time() - *ago}};
    }
    const auto date = parse_time(*text + "T00:00:00Z");
    if (!date || !format_time(*date).starts_with(*text)) {
        throw UsageError("--since takes a duration such as 7d, or a date such as 2026-03-01");
    }
    return {{"since_day", *text}};
}

void show(const Invocation& call) {
    Json request = first_day(call);
    request["op"] = "usage";
    request["by"] = split(join(call.values("--by"), ","), ',');
    Json rows = call.head.call(request, IfDown::read_store);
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
    columns.insert(columns.end(),
                   {{"TURNS", "turns"},
                    {"IN", "input_tokens"},
                    {"OUT", "output_tokens"},
                    {"CACHE READ", "cache_read_tokens"},
                    {"CACHE WRITE", "cache_write_tokens"},
                    {"COST", [](const Json& row) { return cost_of(row.get<Usage>()); }}});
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
         {"--since WHEN", "Only the days from then on: a duration ago, or a date"},
         kJson},
        show};
}

}  // namespace pastor::cli
