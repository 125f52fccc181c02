#include <fmt/core.h>

#include "core/config/load_copy.hpp"
#include "core/config/sections.hpp"
#include "core/config/values.hpp"
#include "core/policy/rule_text.hpp"
#include "core/policy/tool_patterns.hpp"
#include "core/protocol/check_run.hpp"

namespace pastor {

void check_name(Table& table, const std::string& key, std::string_view name, bool allow_capitals) {
    if (!is_name(name, allow_capitals)) {
        table.error(key, fmt::format("\"{}\" is not a valid name", clip(name, 80)),
                    fmt::format("use up to 64 {}letters, digits, _ . and -, beginning with a "
                                "letter or digit",
                                allow_capitals ? "" : "small "));
    }
}

void check_variable_names(Table& table, const std::string& key, const Strings& names) {
    if (!std::all_of(names.begin(), names.end(), is_variable_name)) {
        table.error(key, "holds something that is not a variable's name",
                    "name each variable in full, with no value or wildcard");
    }
}

LeastRoom read_least_room(Table& table, const LeastRoom& inherited) {
    const auto read = [&](const char* key, std::optional<std::int64_t> otherwise) {
        const auto written = table.text(key);
        const auto size = written == "0" ? 0 : parse_size(written.value_or(""));
        if (written && !size) {
            table.error(key, "is not a size",
                        R"(write a whole number and M or G, such as "4G"; or "0")");
        }
        return size ? size : otherwise;
    };
    return {read("min_disk", inherited.disk), read("min_memory", inherited.memory)};
}

Strings read_command(Table& table) {
    if (table.has_text("command")) {
        const std::string program = table.text("command").value_or("");
        if (program.find(" -") != std::string::npos || program.find(" {") != std::string::npos) {
            table.error("command", "as one string, this is only a program's name",
                        R"(write command = ["program", "--flag"])");
        }
        return {program};
    }
    const auto words = table.texts("command");
    if (words && words->empty()) {
        table.error("command", "is empty", R"(write command = ["program", "--flag"])");
    }
    return words.value_or(Strings{});
}

bool turns_budget_off(Table& table) {
    return table.has_text("budget") && table.text("budget") == "none";
}

Strings read_patterns(Table& table, const std::string& key) {
    Strings patterns;
    for (const auto& written : table.texts(key).value_or(Strings{})) {
        const TypedRule rule = read_rule(written);
        patterns.insert(patterns.end(), rule.patterns.begin(), rule.patterns.end());
        if (rule.flaw) {
            table.error(key, fmt::format("\"{}\" {}", clip(trim(written), 80), rule.flaw->cause),
                        rule.flaw->fix);
        } else if (const auto doubt = unknown_tool(rule.patterns.front())) {
            table.warning(key, doubt->cause, doubt->fix);
        }
    }
    return patterns;
}

StringMap read_env(Table& table, bool allow_secrets) {
    StringMap env;
    auto entries = table.table("env");
    for (const auto& name : entries ? entries->keys() : Strings{}) {
        const std::string& value = env[name] = entries->text(name).value_or("");
        if (!is_variable_name(name)) {
            entries->error(name, "is not a variable's name", "use letters, digits and _");
        } else if (!allow_secrets && looks_secret(name, value) &&
                   !value.starts_with(kLeftOutMark)) {
            entries->error(name, "looks like a secret, and every task here would get it",
                           "set it on the machine, or in the env of one [agents.NAME]");
        }
    }
    return env;
}

std::optional<Strings> read_checks(Table& table) {
    auto checks = table.text_or_texts("check");
    for (const auto& command : checks.value_or(Strings{})) {
        if (const auto flaw = flaw_in_check(command)) {
            table.error("check", "has a command that " + *flaw, R"(write check = "make test")");
        }
    }
    if (checks && checks->size() > kMostChecks) {
        table.error("check", fmt::format("has more than {} commands", kMostChecks),
                    "join some with &&");
    }
    return checks;
}

}  // namespace pastor
