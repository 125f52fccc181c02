#include "runner/guard/git_helpers.hpp"

#include <array>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "profiles/commands/act.hpp"
#include "profiles/modes/shell_words.hpp"

namespace pastor {
namespace {

constexpr std::array kCredentialVerbs{"get", "store", "erase"};

struct SshRemote {
    std::string host;
    std::string port;
    std::string path;
};

std::optional<SshRemote> ssh_remote(std::string_view url) {
    const auto scheme_end = url.find("://");
    if (scheme_end == std::string_view::npos) {
        const auto colon = url.find(':');
        if (colon == std::string_view::npos || url.find('/') < colon) {
            return std::nullopt;
        }
        return SshRemote{std::string(url.substr(0, colon)), "", std::string(url.substr(colon + 1))};
    }
    if (!contains(std::array{"ssh", "git+ssh", "ssh+git"}, url.substr(0, scheme_end))) {
        return std::nullopt;
    }
    url.remove_prefix(scheme_end + 3);
    const std::string_view authority = url.substr(0, url.find('/'));
    std::string_view path = url.substr(authority.size());
    path.remove_prefix(path.starts_with("/~") ? 1 : 0);
    const auto colon = authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
    std::string host(authority.substr(0, colon));
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    return SshRemote{
        host, colon == std::string_view::npos ? "" : std::string(authority.substr(colon + 1)),
        std::string(path)};
}

std::string service_line(std::string_view service, std::string_view path) {
    return fmt::format("git-{}-pack '{}'", service, replace_all(path, "'", "'\\''"));
}

std::string_view local_path(std::string_view url) {
    return url.substr(url.starts_with("file://") ? 7 : 0);
}

/// What follows `words` in the executable's command, if it is that installed program with those
/// words.
std::optional<Strings> rest_after(const Strings& words, const Executable& executable) {
    if (words.empty() || executable.arguments.size() + 1 < words.size() ||
        !std::equal(words.begin() + 1, words.end(), executable.arguments.begin())) {
        return std::nullopt;
    }
    std::error_code ignored;
    const bool same = words[0].starts_with('/') ? fs::equivalent(words[0], executable.file, ignored)
                                                : executable.is(words[0]);
    return same ? std::optional(Strings(executable.arguments.begin() + std::ssize(words) - 1,
                                        executable.arguments.end()))
                : std::nullopt;
}

}  // namespace

GitHelpers::GitHelpers(std::string_view config, const StringMap& environment)
    : home_(variable(environment, "HOME")) {
    std::vector<std::pair<std::string, std::string>> rewrites;
    for (const auto& setting : split(config, '\0')) {
        const std::string key = setting.substr(0, setting.find('\n'));
        const std::string value = setting.substr(std::min(key.size() + 1, setting.size()));
        const std::string section = key.substr(0, key.find('.'));
        const std::string name = key.substr(key.rfind('.') + 1);
        if ((section == "remote" || section == "submodule") && name.ends_with("url")) {
            urls_.push_back(value);
        } else if (section == "url" && name.ends_with("insteadof")) {
            rewrites.emplace_back(value, key.substr(4, key.size() - name.size() - 5));
        } else if (key == "core.sshcommand") {
            ssh_ = helper_of(value);
        } else if (section == "credential" && name == "helper" && !value.empty()) {
            add_credential_helper(value);
        } else if ((section == "filter" && name != "required") || name == "textconv") {
            filters_.push_back(helper_of(value));
        }
    }
    if (const std::string own = variable(environment, "GIT_SSH_COMMAND"); !own.empty()) {
        ssh_ = helper_of(own);
    }
    for (const auto& url : Strings(urls_)) {
        for (const auto& [old, replacement] : rewrites) {
            if (url.starts_with(old)) {
                urls_.push_back(replacement + url.substr(old.size()));
            }
        }
    }
}

GitHelpers::Helper GitHelpers::helper_of(const std::string& line) const {
    Helper helper{line, {}};
    try {
        // A filter's `%f` stands for the file, and is its last word in practice.
        for (const auto& word : pattern_words(line.substr(0, line.find("%f")))) {
            helper.words.push_back(expand_home(word, home_));
        }
    } catch (const Error&) {
        // Its shell may start, and what that starts is judged like anything else.
    }
    return helper;
}

void GitHelpers::add_credential_helper(const std::string& value) {
    if (value.starts_with('!') || value.starts_with('/')) {
        credential_helpers_.push_back(helper_of(value.substr(value.starts_with('!') ? 1 : 0)));
    } else {
        credential_helpers_.push_back(helper_of("git credential-" + value));
        credential_helpers_.push_back(helper_of("git-credential-" + value));
    }
}

StringMap GitHelpers::keep_ssh_from_sharing() {
    const std::string program = ssh_.line.substr(0, ssh_.line.find(' '));
    if (fs::path(program).filename() != "ssh") {
        return {};
    }
    // Of two values, ssh takes the first.
    ssh_ = helper_of(program + " -o ControlMaster=no" + ssh_.line.substr(program.size()));
    return {{"GIT_SSH_COMMAND", ssh_.line}};
}

Strings GitHelpers::programs() const {
    Strings names{"git", "ssh", "sh", "git-remote-http", "git-remote-https"};
    for (const auto& helpers : {std::vector{ssh_}, credential_helpers_, filters_}) {
        for (const Helper& helper : helpers) {
            if (!helper.words.empty()) {
                names.push_back(fs::path(helper.words[0]).filename());
            }
        }
    }
    return names;
}

bool GitHelpers::is_ssh_to_remote(const Executable& executable, bool pushing) const {
    const auto given = rest_after(ssh_.words, executable);
    if (!given || given->empty()) {
        return false;
    }
    std::string line = join(*given, "\n");
    for (const std::string_view harmless : {"-G\n", "-o\nSendEnv=GIT_PROTOCOL\n", "-4\n", "-6\n"}) {
        line.erase(0, line.starts_with(harmless) ? harmless.size() : 0);
    }
    return std::any_of(urls_.begin(), urls_.end(), [&](const std::string& url) {
        const auto remote = ssh_remote(url);
        if (!remote) {
            return false;
        }
        const std::string target =
            (remote->port.empty() ? "" : "-p\n" + remote->port + "\n") + remote->host;
        return (line == target && given->front() == "-G") ||
               line == target + "\n" + service_line("upload", remote->path) ||
               (pushing && line == target + "\n" + service_line("receive", remote->path));
    });
}

bool GitHelpers::is_transport(const Executable& executable, bool pushing) const {
    return is_ssh_to_remote(executable, pushing) ||
           std::any_of(
               credential_helpers_.begin(), credential_helpers_.end(), [&](const Helper& helper) {
                   const auto rest = rest_after(helper.words, executable);
                   return rest && rest->size() == 1 && contains(kCredentialVerbs, rest->front());
               });
}

bool GitHelpers::is_configured(const Executable& executable) const {
    if (std::any_of(filters_.begin(), filters_.end(), [&](const Helper& filter) {
            return rest_after(filter.words, executable).has_value();
        })) {
        return true;
    }
    if (!executable.is("sh") || executable.arguments.size() < 2 ||
        executable.arguments[0] != "-c") {
        return false;
    }
    Strings lines{ssh_.line + R"( "$@")"};
    for (const Helper& filter : filters_) {
        lines.insert(lines.end(), {filter.line, filter.line + R"( "$@")"});
    }
    for (const Helper& helper : credential_helpers_) {
        for (const char* verb : kCredentialVerbs) {
            lines.push_back(fmt::format("{} {}", helper.line, verb));
        }
    }
    for (const auto& url : urls_) {
        lines.push_back(service_line("upload", local_path(url)));
    }
    return contains(lines, executable.arguments[1]);
}

bool GitHelpers::is_part_of_git(const Executable& executable) const {
    if (executable.is("git-remote-http") || executable.is("git-remote-https")) {
        return executable.arguments.size() == 2 && contains(urls_, executable.arguments[1]);
    }
    const auto dashed =
        std::find_if(executable.names.begin(), executable.names.end(),
                     [](const std::string& name) { return name.starts_with("git-"); });
    const Strings subjects =
        act_of(executable.words_as(dashed != executable.names.end() ? *dashed : "git")).subjects();
    // `fetch` is also what `fetch-pack` reads as.
    return executable.is("git") && !subjects.empty() &&
           contains(std::array{"fetch", "index-pack", "pack-objects", "remote-http", "remote-https",
                               "rev-list", "status", "unpack-objects", "upload-pack"},
                    subjects[0]);
}

}  // namespace pastor
