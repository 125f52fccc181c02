#include "core/config/editor.hpp"

#include <set>

#include "core/base/json.hpp"
#include "core/config/toml_library.hpp"

namespace pastor {
namespace {

/// As JSON writes it, except that TOML takes no bare DEL.
std::string toml_scalar(const Json& value) { return replace_all(value.dump(), "\x7f", "\\u007f"); }

std::string toml_key(const std::string& key) {
    const bool is_bare = !key.empty() && std::all_of(key.begin(), key.end(), [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-';
    });
    return is_bare ? key : toml_scalar(key);
}

std::string toml_value(const Json& value) {
    if (!value.is_structured()) {
        return toml_scalar(value);
    }
    Strings parts;
    for (const auto& part : value.items()) {
        parts.push_back((value.is_object() ? toml_key(part.key()) + " = " : "") +
                        toml_value(part.value()));
    }
    return value.is_array() ? "[" + join(parts, ", ") + "]" : "{ " + join(parts, ", ") + " }";
}

/// The text with its parse, which knows where each key and value stands.
class Parsed {
public:
    explicit Parsed(const std::string& text) : text_(text), root_(toml::parse(text)) {}

    const toml::node* find(const Editor::Entry& entry, const Strings& keys) const {
        const toml::node* found = root_[entry.kind][entry.name].as_table();
        for (std::size_t at = 0; const auto table = root_[entry.kind][at]; ++at) {
            found = table["name"] == entry.name ? table.node() : found;
        }
        if (found != nullptr && !has_header(*found)) {
            throw Error("config_error",
                        "{} {} has no header of its own; change it with `pastor {} edit`",
                        entry.kind, entry.name, root_[entry.kind].is_table() ? "config" : "flock");
        }
        for (const auto& key : keys) {
            found = found != nullptr && found->is_table() ? found->as_table()->get(key) : nullptr;
        }
        return found;
    }

    std::size_t start_of_line(std::size_t line) const {
        std::size_t at = 0;
        while (--line > 0) {
            at = std::min(text_.find('\n', at), text_.size() - 1) + 1;
        }
        return at;
    }

    std::size_t offset(toml::source_position place) const {
        const std::size_t line = start_of_line(place.line);
        return line + first_chars(std::string_view(text_).substr(line), place.column - 1).size();
    }

    /// A table that is not inline has a header, unless its first key or table implies it.
    bool has_header(const toml::node& table) const {
        const auto shares_line = [&](const auto& child) {
            return child.second.source().begin.line == table.source().begin.line;
        };
        return is_spread(table) &&
               std::none_of(table.as_table()->begin(), table.as_table()->end(), shares_line);
    }

    static bool is_spread(const toml::node& node) {
        return node.is_table() && !node.as_table()->is_inline();
    }

    /// Tables that each have a header in double brackets.
    static bool is_spread_list(const toml::node& node) {
        return node.is_array_of_tables() && is_spread(node.as_array()->front());
    }

    /// With `own_section`, none of those under a further header.
    void add_lines(const toml::node& node, bool own_section, std::set<std::size_t>& lines) const {
        if (is_spread_list(node)) {
            for (const toml::node& table : *node.as_array()) {
                if (!own_section) {
                    add_lines(table, own_section, lines);
                }
            }
            return;
        }
        const auto [begin, end, path] = node.source();
        for (auto line = begin.line; line <= end.line && !is_spread(node); ++line) {
            lines.insert(line);
        }
        if (has_header(node)) {
            lines.insert(begin.line);
        }
        if (is_spread(node)) {
            for (const auto& [key, child] : *node.as_table()) {
                if (!own_section || !has_header(child)) {
                    add_lines(child, own_section, lines);
                }
            }
        }
    }

    /// From the key through its value and one comma.
    std::pair<std::size_t, std::size_t> span_in(const toml::table& table,
                                                const std::string& key) const {
        const std::size_t begin = offset(table.find(key)->first.source().begin);
        const std::size_t end = offset(table.get(key)->source().end);
        const std::size_t next = text_.find_first_not_of(" \t", end);
        if (text_[next] == ',') {
            return {begin, text_.find_first_not_of(" \t", next + 1)};
        }
        return {table.size() > 1 ? text_.rfind(',', begin) : text_.rfind('{', begin) + 1, end};
    }

    bool has_any(const std::string& kind) const { return root_.contains(kind); }

private:
    const std::string& text_;
    toml::table root_;
};

Strings all_but_last(const Strings& keys) { return {keys.begin(), keys.end() - 1}; }

}  // namespace

Editor::Editor(std::string_view text)
    : byte_order_mark_(text.substr(0, text.size() - without_byte_order_mark(text).size())),
      text_(without_byte_order_mark(text)),
      newline_(contains(text, '\r') ? "\r\n" : "\n") {
    text_ += text_.empty() || text_.ends_with('\n') ? "" : newline_;
}

std::string Editor::text() const { return byte_order_mark_ + text_; }

bool Editor::has_any(const std::string& kind) const { return Parsed(text_).has_any(kind); }

bool Editor::has(const Entry& entry, const Strings& keys) const {
    return Parsed(text_).find(entry, keys) != nullptr;
}

void Editor::add(const Entry& entry) {
    text_ += fmt::format("{0}[[{1}]]{2}name = {3}{2}",
                         text_.empty() || text_.ends_with("\n" + newline_) ? "" : newline_,
                         entry.kind, newline_, toml_value(entry.name));
}

void Editor::add_named(const Entry& entry) {
    text_ += fmt::format("{}[{}.{}]{}",
                         text_.empty() || text_.ends_with("\n" + newline_) ? "" : newline_,
                         entry.kind, toml_key(entry.name), newline_);
}

void Editor::set(const Entry& entry, const Strings& keys, const Json& value) {
    if (value.is_null()) {
        return;
    }
    const Parsed parsed(text_);
    const toml::node* old = parsed.find(entry, keys);
    const toml::node* parent = parsed.find(entry, all_but_last(keys));
    const std::string pair = toml_key(keys.back()) + " = " + toml_value(value);
    if (parent == nullptr) {
        set(entry, {keys.at(0)}, {{keys.at(1), value}});
    } else if (old != nullptr && (Parsed::is_spread(*old) || Parsed::is_spread_list(*old))) {
        erase(entry, keys);
        set(entry, keys, value);
    } else if (old != nullptr) {
        const std::size_t begin = parsed.offset(old->source().begin);
        text_.replace(begin, parsed.offset(old->source().end) - begin, toml_value(value));
    } else if (!Parsed::is_spread(*parent)) {
        const std::size_t brace = parsed.offset(parent->source().end) - 1;
        const std::size_t end = text_.find_last_not_of(" \t", brace - 1) + 1;
        text_.replace(end, brace - end, (parent->as_table()->empty() ? " " : ", ") + pair + " ");
    } else {
        std::set<std::size_t> lines;
        // A dotted key belongs in the entry's own section.
        parsed.add_lines(parsed.has_header(*parent) ? *parent : *parsed.find(entry, {}), true,
                         lines);
        text_.insert(parsed.start_of_line(*lines.rbegin() + 1),
                     (parsed.has_header(*parent) ? "" : keys[0] + ".") + pair + newline_);
    }
}

void Editor::erase(const Entry& entry, const Strings& keys) {
    const Parsed parsed(text_);
    const toml::node* node = parsed.find(entry, keys);
    if (node == nullptr) {
        return;
    }
    if (const toml::node* parent = keys.empty() ? nullptr : parsed.find(entry, all_but_last(keys));
        parent != nullptr && !Parsed::is_spread(*parent)) {
        const auto [begin, end] = parsed.span_in(*parent->as_table(), keys.back());
        text_.erase(begin, end - begin);
        return;
    }
    std::set<std::size_t> lines;
    parsed.add_lines(*node, false, lines);
    const std::size_t begin = lines.empty() ? 0 : parsed.start_of_line(*lines.begin());
    std::string kept;
    for (std::size_t line = 1, at = 0, end = 0; at < text_.size(); ++line, at = end) {
        end = std::min(text_.find('\n', at), text_.size() - 1) + 1;
        if (!lines.contains(line)) {
            kept.append(text_, at, end - at);
        }
    }
    text_ = std::move(kept);
    // The blank line that parted it from the entry before.
    if (keys.empty() && text_.substr(0, begin).ends_with("\n" + newline_) &&
        (begin == text_.size() || text_.substr(begin).starts_with(newline_))) {
        text_.erase(begin - newline_.size(), newline_.size());
    }
}

}  // namespace pastor
