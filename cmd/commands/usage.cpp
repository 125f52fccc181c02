#include "core/spending/usage.hpp"

#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/spending.hpp"

namespace pastor::cli {
namespace {

api::UsageReport usage_request(const Invocation& call) {
    api::UsageReport request{split(join(call.values("--by"), ","), ',')};
    const auto text = call.value("--since");
    if (!text) {
        return request;
    }
    if (const auto ago = parse_duration(*text)) {
        request.since = current_time() - *ago;
        return request;
    }
    const auto date = parse_time(*text + "T00:00:00Z");
    if (!date || !format_time(*date).starts_with(*text)) {
        throw UsageError("--since takes a duration such as 7d, or a date such as 2026-03-01");
    }
    request.since_day = text;
    return request;
}

/// Adds a column for each key that the row has, and returns those.
Strings add_key_columns(Table& table, const api::UsageRow& row) {
    Strings keys;
    for (const char* key : api::kUsageKeys) {
        if (row.keys.contains(key)) {
            std::string heading = keys.emplace_back(key);
            std::transform(heading.begin(), heading.end(), heading.begin(), ::toupper);
            table.add_columns({heading.c_str()});
        }
    }
    return keys;
}

std::vector<Json> key_cells(const Strings& keys, api::UsageRow row) {
    std::vector<Json> cells;
    for (const std::string& key : keys) {
        cells.push_back(row.keys[key]);
    }
    return cells;
}

void show_pulls(const Invocation& call) {
    auto rows = call.head.call(api::PullUsageReport{usage_request(call)}, IfDown::read_store);
    if (call.json()) {
        return print_json(rows);
    }
    if (rows.empty()) {
        return print("no pull request has been opened\n");
    }
    Table table{};
    const Strings keys = add_key_columns(table, rows[0].spent);
    table.add_columns({"OPENED", "MERGED", "CLOSED", "COST", "PER MERGED"});
    api::PullUsageRow total;
    total.spent.keys[keys.at(0)] = "total";
    for (const api::PullUsageRow& row : rows) {
        total.spent.usage += row.spent.usage;
        total.opened += row.opened;
        total.merged += row.merged;
        total.closed += row.closed;
    }
    rows.push_back(total);
    for (const api::PullUsageRow& row : rows) {
        std::vector<Json> cells = key_cells(keys, row.spent);
        const auto each = row.cost_per_merged();
        cells.insert(cells.end(), {row.opened, row.merged, row.closed, cost_of(row.spent.usage),
                                   each ? fmt::format("${:.4f}", *each) : ""});
        table.add(cells);
    }
    table.print();
}

void show_usage(const Invocation& call) {
    if (call.has("--pulls")) {
        return show_pulls(call);
    }
    auto rows = call.head.call(usage_request(call), IfDown::read_store);
    if (call.json()) {
        return print_json(rows);
    }
    if (rows.empty()) {
        return print("no model has been used\n");
    }
    Table table{};
    const Strings keys = add_key_columns(table, rows[0]);
    table.add_columns({"TURNS", "IN", "OUT", "CACHE READ", "CACHE WRITE", "COST"});
    api::UsageRow total;
    total.keys[keys.at(0)] = "total";
    for (const api::UsageRow& row : rows) {
        total.usage += row.usage;
    }
    rows.push_back(total);
    for (const api::UsageRow& row : rows) {
        std::vector<Json> cells = key_cells(keys, row);
        const Usage& used = row.usage;
        cells.insert(cells.end(), {used.turns, used.input_tokens, used.output_tokens,
                                   used.cache_read_tokens, used.cache_write_tokens, cost_of(used)});
        table.add(cells);
    }
    table.print();
    if (total.usage.unpriced_tokens > 0) {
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
         {"--pulls", "Count pull requests, and what each merged one cost; by job, agent and model"},
         {"--since WHEN", "Only the days from then on: a duration ago, or a date"},
         kJson},
        show_usage};
}

}  // namespace pastor::cli
