#include "runner/workspace/settings.hpp"

#include <fmt/core.h>

#include <array>

namespace pastor {
namespace {

bool is_about_layout(const std::string& key) {
    constexpr std::array kPrefixes{"include.",        "includeif.",
                                   "extensions.",     "core.sparsecheckout",
                                   "core.splitindex", "index.sparse"};
    return contains(std::array{"core.bare", "core.worktree", "core.repositoryformatversion"},
                    key) ||
           std::any_of(kPrefixes.begin(), kPrefixes.end(),
                       [&](const char* prefix) { return key.starts_with(prefix); });
}

std::string config_string(std::string_view text) {
    return fmt::format(
        "\"{}\"",
        replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
}

}  // namespace

GitSettings GitSettings::of(const Git& git) {
    const Strings scoped = git.list({"config", "--list", "--show-scope", "-z"});
    Strings listing;
    for (std::size_t at = 0; at + 1 < scoped.size(); at += 2) {
        if (scoped[at] != "command") {
            listing.push_back(scoped[at + 1]);
        }
    }
    return parse(listing).only(std::not_fn(is_about_layout));
}

GitSettings GitSettings::in_file(const fs::path& file, const StringMap& environment) {
    return parse(
        Git::without_user_config({}, environment).list({"config", "--file", file, "--list", "-z"}));
}

GitSettings GitSettings::parse(const Strings& listing) {
    GitSettings settings;
    for (const auto& entry : listing) {
        const auto end = entry.find('\n');
        settings.add(entry.substr(0, end),
                     end == std::string::npos ? "true" : entry.substr(end + 1));
    }
    return settings;
}

Strings GitSettings::values(std::string_view key) const {
    Strings found;
    for (const auto& [name, text] : entries) {
        if (name == key) {
            found.push_back(text);
        }
    }
    return found;
}

std::string GitSettings::value(std::string_view key) const {
    const Strings all = values(key);
    return all.empty() ? "" : all.back();
}

bool GitSettings::is_on(std::string_view key) const {
    return !contains(std::array{"", "false", "no", "off", "0"}, lower(value(key)));
}

Strings GitSettings::subsections(std::string_view section) const {
    Strings names;
    for (const auto& [key, text] : entries) {
        const auto first = key.find('.');
        const auto last = key.rfind('.');
        if (first < last && key.substr(0, first) == section) {
            if (std::string name = key.substr(first + 1, last - first - 1);
                !contains(names, name)) {
                names.push_back(std::move(name));
            }
        }
    }
    return names;
}

GitSettings GitSettings::only(const std::function<bool(const std::string& key)>& wanted) const {
    GitSettings some = *this;
    std::erase_if(some.entries, [&](const auto& entry) { return !wanted(entry.first); });
    return some;
}

void GitSettings::add(const GitSettings& later) {
    entries.insert(entries.end(), later.entries.begin(), later.entries.end());
}

void GitSettings::add(std::string key, std::string value) {
    entries.emplace_back(std::move(key), std::move(value));
}

std::string GitSettings::text() const {
    std::string file;
    std::string open;
    for (const auto& [key, setting] : entries) {
        const auto first = key.find('.');
        const auto last = key.rfind('.');
        if (std::exchange(open, key.substr(0, last)) != key.substr(0, last)) {
            file += fmt::format(
                "[{}{}]\n", key.substr(0, first),
                first < last ? " " + config_string(key.substr(first + 1, last - first - 1)) : "");
        }
        file += fmt::format("\t{} = {}\n", key.substr(last + 1), config_string(setting));
    }
    return file;
}

bool is_about_content(const std::string& key) {
    return contains(std::array{"core.autocrlf", "core.eol", "core.filemode", "core.symlinks",
                               "core.ignorecase", "core.checkroundtripencoding"},
                    key);
}

StringMap identity_in(const GitSettings& settings) {
    StringMap identity;
    for (const char* key : {"user.name", "user.email"}) {
        if (const std::string text = settings.value(key); !text.empty()) {
            identity[key] = text;
        }
    }
    return identity;
}

std::string personal_file(const GitSettings& settings, const std::string& key,
                          const StringMap& environment) {
    const std::string config = variable(environment, "XDG_CONFIG_HOME");
    std::string path = settings.value(key);
    if (path.empty()) {
        path = fmt::format("{}/git/{}", config.empty() ? "~/.config" : config,
                           key == "core.excludesfile" ? "ignore" : "attributes");
    }
    return expand_home(path, variable(environment, "HOME"));
}

Git own_git(const fs::path& own, const StringMap& environment) {
    return Git::as_user(own, environment).configured_by(users_settings(own));
}

}  // namespace pastor
