#include "core/config/table.hpp"

#include <fmt/core.h>

#include <set>
#include <sstream>

#include "core/base/json.hpp"
#include "core/config/schema_recorder.hpp"
#include "core/config/toml_library.hpp"
#include "core/spending/limits.hpp"

namespace pastor {
namespace {

// Each dot of a key nests a table, and toml++ frees nested tables by recursion.
constexpr long kMostDotsInLine = 2'000;

struct Document {
    std::string file;
    toml::table root;
    Problems* problems;
};

std::optional<int> overloaded_line(std::string_view text) {
    int line = 1;
    long dots = 0;
    for (const char c : text) {
        line += c == '\n' ? 1 : 0;
        dots = c == '\n' ? 0 : dots + (c == '.' ? 1 : 0);
        if (dots > kMostDotsInLine) {
            return line;
        }
    }
    return std::nullopt;
}

std::string syntax_fix(std::string_view text, int line) {
    if (!is_utf8(text) || contains(text, '\0')) {
        return "save the file as UTF-8";
    }
    for (int before = 1; before < line; ++before) {
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    text = text.substr(0, text.find('\n'));
    for (const char* curly : {"“", "”", "‘", "’"}) {
        if (text.find(curly) != std::string_view::npos) {
            return "replace the curly quotes with straight ones";
        }
    }
    if (text.find("\u00a0") != std::string_view::npos) {
        return "replace the no-break space with a plain one";
    }
    return "fix the TOML here: text needs \"quotes\", and each key may stand only once";
}

}  // namespace

struct Table::Node {
    std::shared_ptr<const Document> document;
    const toml::node* value;

    const toml::table& table() const { return *value->as_table(); }
};

Table::Table(std::shared_ptr<const Node> node, std::string path, std::string name)
    : node_(std::move(node)), path_(std::move(path)), name_(std::move(name)) {}

std::optional<Table> Table::parse(const std::string& file, std::string_view text,
                                  Problems& problems) {
    if (const auto line = overloaded_line(text)) {
        problems.push_back({Severity::error, file, *line, "",
                            fmt::format("the line has more than {} dots", kMostDotsInLine),
                            "spread it over several lines"});
        return std::nullopt;
    }
    try {
        auto document = std::make_shared<Document>(Document{file, toml::parse(text), &problems});
        return Table(std::make_shared<Node>(Node{document, &document->root}), "", "");
    } catch (const toml::parse_error& failure) {
        const int line = std::max(1, static_cast<int>(failure.source().begin.line));
        problems.push_back({Severity::error, file, line, "", std::string(failure.description()),
                            syntax_fix(text, line)});
        return std::nullopt;
    }
}

Table Table::child(const Node& node, const std::string& key) const {
    return {std::make_shared<Node>(node), path_.empty() ? key : path_ + "." + key, key};
}

Strings Table::keys() const {
    Strings found;
    for (const auto& entry : node_->table()) {
        found.emplace_back(entry.first.str());
    }
    return found;
}

bool Table::has(const std::string& key) const { return node_->table().contains(key); }

bool Table::has_table(const std::string& key) const { return node_->table()[key].is_table(); }

bool Table::has_text(const std::string& key) const {
    note(key, R"({"type": "string"})");
    return node_->table()[key].is_string();
}

int Table::line_of(const std::string& key) const {
    const toml::node* value = node_->table().get(key);
    return std::max(
        1, static_cast<int>((value != nullptr ? value : node_->value)->source().begin.line));
}

Json Table::json() const {
    std::ostringstream text;
    text << toml::json_formatter(node_->table());
    return parse_json(text.str());
}

void Table::note(const std::string& key, std::string_view shape) const {
    if (SchemaRecorder::is_recording()) {
        SchemaRecorder::note(node_->document->file, path_ + "." + key, shape);
    }
}

std::optional<Table::Node> Table::ask(const std::string& key, std::string_view shape) {
    note(key, shape);
    asked_.push_back(key);
    const toml::node* value = node_->table().get(key);
    return value != nullptr ? std::optional(Node{node_->document, value}) : std::nullopt;
}

std::optional<std::string> Table::text(const std::string& key) {
    const auto node = ask(key, R"({"type": "string"})");
    auto value = node ? node->value->value_exact<std::string>() : std::nullopt;
    if (node && !value) {
        error(key, "must be text", fmt::format("write {} = \"…\"", key));
    }
    if (value && contains(*value, '\0')) {
        error(key, "holds a NUL character", "remove it");
        return std::nullopt;
    }
    return value;
}

std::optional<bool> Table::flag(const std::string& key) {
    const auto node = ask(key, R"({"type": "boolean"})");
    const auto value = node ? node->value->value_exact<bool>() : std::nullopt;
    if (node && !value) {
        error(key, "must be true or false", fmt::format("write {} = true, with no quotes", key));
    }
    return value;
}

std::optional<int> Table::number(const std::string& key, int least, int most) {
    const auto node = ask(
        key, fmt::format(R"({{"type": "integer", "minimum": {}, "maximum": {}}})", least, most));
    const auto value = node ? node->value->value_exact<std::int64_t>() : std::nullopt;
    if (value && *value >= least && *value <= most) {
        return static_cast<int>(*value);
    }
    if (node) {
        error(key, fmt::format("must be a whole number from {} to {}", least, most),
              fmt::format("write it with no quotes, such as {} = {}", key, std::max(least, 2)));
    }
    return std::nullopt;
}

std::optional<std::vector<int>> Table::numbers(const std::string& key, int least, int most) {
    const auto node = ask(key, R"({"type": "array", "items": {"type": "integer"}})");
    if (!node) {
        return std::nullopt;
    }
    const toml::array* array = node->value->as_array();
    std::vector<int> values;
    for (std::size_t at = 0; array != nullptr && at < array->size(); ++at) {
        if (const auto value = (*array)[at].value_exact<std::int64_t>();
            value && *value >= least && *value <= most) {
            values.push_back(static_cast<int>(*value));
        }
    }
    if (array == nullptr || values.size() != array->size()) {
        error(key, fmt::format("must be a list of whole numbers from {} to {}", least, most),
              fmt::format("write them with no quotes, such as {} = [{}]", key, least));
        return std::nullopt;
    }
    return values;
}

std::optional<double> Table::dollars(const std::string& key) {
    const auto node = ask(key, R"({"type": ["number", "string"]})");
    if (!node) {
        return std::nullopt;
    }
    const auto value =
        parse_dollars(node->value->is_number() ? fmt::format("{}", node->value->value_or(-1.0))
                                               : node->value->value_or(std::string()));
    if (!value) {
        error(key, "must be an amount of US dollars", fmt::format("write {} = 2.50", key));
    }
    return value;
}

std::optional<Seconds> Table::duration(const std::string& key, Zero zero) {
    const auto node = ask(key, R"({"type": "string", "pattern": "^(([0-9]+[smhd])+|never)$"})");
    if (!node) {
        return std::nullopt;
    }
    const auto written = node->value->value_or(std::string());
    if (zero == Zero::as_never && written == "never") {
        return Seconds(0);
    }
    const auto value = parse_duration(written);
    if (!value || (*value == Seconds(0) && zero != Zero::as_number)) {
        error(key, value ? "cannot be zero" : "must be a duration", std::string(kDurationHelp));
        return std::nullopt;
    }
    return value;
}

std::optional<Strings> Table::texts(const std::string& key) {
    const auto node = ask(key, R"({"type": "array", "items": {"type": "string"}})");
    if (!node) {
        return std::nullopt;
    }
    const toml::array* array = node->value->as_array();
    if (array == nullptr || (!array->empty() && !array->is_homogeneous<std::string>())) {
        error(key, "must be a list of text", fmt::format("write {} = [\"…\", \"…\"]", key));
        return std::nullopt;
    }
    Strings values;
    for (const auto& element : *array) {
        values.push_back(element.as_string()->get());
    }
    return values;
}

std::optional<Strings> Table::text_or_texts(const std::string& key) {
    const auto node = ask(key, R"({"type": "string"})");
    const auto single = node ? node->value->value_exact<std::string>() : std::nullopt;
    return single ? Strings{*single} : texts(key);
}

std::optional<Table> Table::table(const std::string& key) {
    const auto node = ask(key, R"({"type": "object"})");
    if (node && node->value->is_table()) {
        return child(*node, key);
    }
    if (node) {
        error(key, "must be a table", fmt::format("write {} = {{ name = value }}", key));
    }
    return std::nullopt;
}

std::vector<Table> Table::named_tables(const std::string& key) {
    std::vector<Table> tables;
    if (auto parent = table(key)) {
        for (const auto& name : parent->keys()) {
            if (!parent->has_table(name)) {
                parent->error(name, "must be a table",
                              fmt::format("put its keys under a line [{}.NAME]", key));
            } else {
                tables.push_back(*parent->table(name));
            }
        }
    }
    return tables;
}

std::vector<Table> Table::listed_tables(const std::string& key) {
    std::vector<Table> tables;
    const auto node = ask(key, R"({"type": "array", "items": {"type": "object"}})");
    if (node && node->value->is_array_of_tables()) {
        for (const auto& element : *node->value->as_array()) {
            tables.push_back(child({node_->document, &element}, key));
        }
    } else if (node) {
        error(key, "must be a list of tables",
              fmt::format("begin each one with [[{}]], in double brackets", key));
    }
    return tables;
}

std::optional<std::string> Table::one_of(const std::string& key, std::string_view what,
                                         const Strings& known) {
    auto name = text(key);
    if (name && !contains(known, *name)) {
        error(key, fmt::format("there is no {} \"{}\"", what, clip(*name, 80)),
              suggest(*name, known));
        return std::nullopt;
    }
    return name;
}

std::optional<std::string> Table::chosen_name(const std::string& key, const Strings& known) {
    note(key, json_line({{"enum", known}}));
    return one_of(key, key, known);
}

void Table::unused(const Strings& keys, std::string_view why) {
    for (const auto& key : keys) {
        unused_.push_back(key);
        note(key, R"({"description": "Accepted from pastor 0.9, and without effect"})");
        if (has(key)) {
            warning(key, fmt::format("has no effect: {}", why), "remove it");
        }
    }
}

void Table::belong(const Strings& keys, const std::string& where) {
    for (const auto& key : keys) {
        elsewhere_[key] = where;
    }
}

void Table::finish() {
    note("", R"({"additionalProperties": false})");
    const std::set<std::string> asked(asked_.begin(), asked_.end());
    for (const auto& key : keys()) {
        if (!asked.contains(key) && !contains(unused_, key)) {
            error(key, "unknown key",
                  elsewhere_.contains(key) ? "put it " + elsewhere_.at(key)
                                           : suggest(key, Strings(asked.begin(), asked.end())));
        }
    }
}

void Table::error(const std::string& key, std::string message, std::string fix) {
    report(Severity::error, key, std::move(message), std::move(fix));
}

void Table::warning(const std::string& key, std::string message, std::string fix) {
    report(Severity::warning, key, std::move(message), std::move(fix));
}

void Table::report(Severity severity, const std::string& key, std::string message,
                   std::string fix) {
    const std::string path = path_ + (path_.empty() || key.empty() ? "" : ".") + key;
    node_->document->problems->push_back({severity, node_->document->file, line_of(key),
                                          clip(path, 200), std::move(message), std::move(fix)});
}

}  // namespace pastor
