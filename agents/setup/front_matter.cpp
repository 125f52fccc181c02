#include "agents/setup/front_matter.hpp"

#include "core/base/json.hpp"

namespace pastor {

FrontMatter::FrontMatter(std::string_view file) : body_(without_byte_order_mark(file)) {
    // Some readers of YAML end a line at each of these.
    for (const char* end : {"\r\n", "\r", "\u0085", "\u2028", "\u2029"}) {
        body_ = replace_all(body_, end, "\n");
    }
    const auto start = body_.find('\n');
    const auto end = body_.find("\n---", start);
    if (trim(body_.substr(0, start)) != "---" || end == std::string::npos) {
        return;
    }
    for (const auto& line : split(body_.substr(start, end - start), '\n')) {
        const bool goes_on = line[0] == ' ' || line[0] == '\t' || line.starts_with("- ");
        if (goes_on && !entries_.empty()) {
            entries_.back().second += line + "\n";
        } else if (line[0] != '#' && !trim(line).empty()) {
            const auto colon = (line + " ").find(": ");
            entries_.emplace_back(line.substr(0, colon), line + "\n");
        }
    }
    body_.erase(0, std::min(body_.find('\n', end + 1), body_.size() - 1) + 1);
}

std::string FrontMatter::value(std::string_view key) const {
    for (const auto& [name, lines] : entries_) {
        if (name == key) {
            Strings words = split(
                replace_all(lines.substr(std::min(name.size() + 1, lines.size())), "\n", " "), ' ');
            if (!words.empty() && contains(std::array{">", ">-", "|", "|-"}, words[0])) {
                words.erase(words.begin());
            }
            const std::string text = join(words, " ");
            const bool is_quoted =
                text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
            return is_quoted ? text.substr(1, text.size() - 2) : text;
        }
    }
    return "";
}

Strings FrontMatter::keep_only(const Strings& keys) {
    Strings dropped;
    std::erase_if(entries_, [&](const auto& entry) {
        const bool is_kept =
            contains(keys, entry.first) && entry.second.starts_with(entry.first + ":");
        if (!is_kept) {
            dropped.push_back(entry.first);
        }
        return !is_kept;
    });
    return dropped;
}

void FrontMatter::set(const std::string& key, const std::string& value) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.first == key; });
    entries_.insert(entries_.begin(), {key, key + ": " + json_line(value)});
}

std::string FrontMatter::text() const {
    std::string file = "---\n";
    for (const auto& [key, lines] : entries_) {
        file += lines;
    }
    return file + "---\n" + body_;
}

}  // namespace pastor
