#include "runner/workspace/clone.hpp"

#include <fmt/core.h>

#include <array>

namespace pastor {
namespace {

constexpr std::size_t kMaxPatternsBytes = 8 << 20;

bool is_address(const std::string& key) {
    return key.starts_with("remote.") && (key.ends_with(".url") || key.ends_with(".pushurl"));
}

/// What the user's repo has beyond what git would read in the clone anyway.
GitSettings repos_own_settings(const SourceRepo& source, const Git& clone) {
    GitSettings settings = source.settings;
    for (const auto& entry : GitSettings::of(clone).entries) {
        if (const auto same = std::find(settings.entries.begin(), settings.entries.end(), entry);
            same != settings.entries.end()) {
            settings.entries.erase(same);
        }
    }
    for (auto& [key, value] : settings.entries) {
        if (is_address(key) && value.starts_with('.')) {
            value =
                ((source.root.empty() ? source.git_dir : source.root) / value).lexically_normal();
        }
    }
    return settings;
}

GitSettings settings_for_sandbox(const SourceRepo& source) {
    const std::string remote = "remote." + source.remote + ".";
    GitSettings settings = source.settings.only([&](const std::string& key) {
        return is_about_content(key) || key.starts_with("filter.lfs.") ||
               contains(Strings{"user.name", "user.email", remote + "fetch", remote + "promisor",
                                remote + "partialclonefilter"},
                        key);
    });
    if (!source.remote.empty()) {
        settings.add(remote + "url", source.origin);
    }
    return settings;
}

/// The user's own list of what to ignore, or of attributes, which a sandbox could not read.
std::string personal_list(const SourceRepo& source, const char* key, const StringMap& environment) {
    return read_file(source.root / personal_file(source.settings, key, environment),
                     kMaxPatternsBytes)
        .value_or("");
}

void write_ref(const fs::path& git_dir, const std::string& name, const std::string& value) {
    fs::create_directories((git_dir / name).parent_path());
    write_file(git_dir / name, value + "\n");
}

}  // namespace

std::string users_ignore_list(const WorkspaceFolder& folder, const StringMap& environment) {
    SourceRepo source;
    source.root = folder.load().value().root;
    source.settings = GitSettings::of(own_git(folder.repository(), environment));
    return personal_list(source, "core.excludesfile", environment);
}

void make_clone(const SourceRepo& source, const StartingPoint& start, const WorkspaceRecord& record,
                const StringMap& environment) {
    const fs::path git_dir = record.git_dir;
    make_repository(git_dir, record.borrowed, record.base, false);
    copy_shallow_list(source.git_dir, git_dir);
    fs::create_directory(git_dir / "hooks");
    fs::create_directory(git_dir / "info");
    for (const char* list : {"info/exclude", "info/attributes"}) {
        write_file(git_dir / list,
                   read_file(source.git_dir / list, kMaxPatternsBytes).value_or(""));
    }

    GitSettings settings = record.is_enclosed
                               ? settings_for_sandbox(source)
                               : repos_own_settings(source, Git::as_user(git_dir, environment));
    if (record.is_enclosed) {
        for (const auto& [key, name] : {std::pair("core.excludesfile", "ignore"),
                                        std::pair("core.attributesfile", "attributes")}) {
            const fs::path copy = git_dir / "info" / fmt::format("users-{}", name);
            write_file(copy, personal_list(source, key, environment));
            settings.add(key, copy);
        }
    } else if (const std::string folder = source.settings.value("init.templatedir");
               !folder.empty()) {
        std::error_code absent;
        fs::copy(fs::path(expand_home(folder, variable(environment, "HOME"))) / "hooks",
                 git_dir / "hooks", fs::copy_options::recursive, absent);
    }

    const std::string& main = start.default_branch;
    StringMap refs = start.refs;
    refs["refs/heads/" + main] = start.trusted;
    refs["refs/heads/" + record.branch] = record.base;
    if (!source.remote.empty()) {
        const std::string tracking = "refs/remotes/" + source.remote + "/";
        refs.emplace(tracking + main, start.trusted);
        write_ref(git_dir, tracking + "HEAD", "ref: " + tracking + main);
        for (const auto& [key, value] :
             StringMap{{"remote." + source.remote + ".fetch", "+refs/heads/*:" + tracking + "*"},
                       {"branch." + main + ".remote", source.remote},
                       {"branch." + main + ".merge", "refs/heads/" + main}}) {
            if (settings.value(key).empty()) {
                settings.add(key, value);
            }
        }
    }
    write_file(git_dir / "packed-refs", packed_refs_text(refs));
    write_ref(git_dir, "HEAD", "ref: refs/heads/" + record.branch);
    write_file(git_dir / "config", read_file(git_dir / "config", 4096).value() + settings.text());
}

}  // namespace pastor
