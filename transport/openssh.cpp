#include "transport/openssh.hpp"

#include <pwd.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "transport/refusals.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxKnownHostsBytes = 64 << 20;

constexpr std::array kBeyondLibssh{"ProxyJump",         "ProxyCommand",   "CertificateFile",
                                   "HostKeyAlias",      "PKCS11Provider", "RevokedHostKeys",
                                   "KnownHostsCommand", "ControlPath",    "BindAddress",
                                   "BindInterface",     "SetEnv"};

/// ssh takes `~` from the password database, not from $HOME.
std::string account_home() {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> buffer{};
    ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
    return found != nullptr ? found->pw_dir : "";
}

}  // namespace

SshSettings::SshSettings(std::string_view printed) {
    for (const auto& line : split(printed, '\n')) {
        if (const auto space = line.find(' '); space != std::string::npos) {
            values_.emplace(line.substr(0, space), line.substr(space + 1));
        }
    }
}

std::string SshSettings::value(const std::string& keyword) const {
    const auto found = values_.find(keyword);
    return found != values_.end() && found->second != "none" ? found->second : "";
}

std::vector<fs::path> SshSettings::files(const std::string& keyword) const {
    std::vector<fs::path> existing;
    for (auto [entry, end] = values_.equal_range(keyword); entry != end; ++entry) {
        // Each identity has a line of its own; known_hosts files share one.
        const auto& line = entry->second;
        for (const auto& name : keyword == "identityfile" ? Strings{line} : split(line, ' ')) {
            std::error_code ignored;
            if (fs::path path = expand_home(name, account_home());
                fs::is_regular_file(path, ignored)) {
                existing.push_back(std::move(path));
            }
        }
    }
    return existing;
}

bool SshSettings::uses_agent() const {
    const bool turned_off = values_.contains("identityagent") && value("identityagent").empty();
    return !turned_off && value("identitiesonly") != "yes";
}

std::optional<std::string> SshSettings::beyond_libssh() const {
    for (const char* keyword : kBeyondLibssh) {
        if (!value(lower(keyword)).empty()) {
            return keyword;
        }
    }
    if (files("userknownhostsfile").size() != 1 || files("globalknownhostsfile").size() > 1) {
        return "not exactly one known_hosts file";
    }
    // libssh knows no host certificates, and accepts a revoked key that is also listed plainly.
    for (const char* keyword : {"userknownhostsfile", "globalknownhostsfile"}) {
        for (const auto& file : files(keyword)) {
            const std::string hosts = read_file(file, kMaxKnownHostsBytes).value_or("");
            for (const char* marker : {"@revoked", "@cert-authority"}) {
                if (hosts.find(marker) != std::string::npos) {
                    return fmt::format("{} in known_hosts", marker);
                }
            }
        }
    }
    return std::nullopt;
}

SshSettings resolve_ssh_settings(const Address& address) {
    Strings argv = ssh_with_config(address);
    argv.insert(argv.end(), {"-G", "-T", "--", address.ssh});
    const Captured printed = capture({argv}, Seconds(30));
    if (!printed.succeeded) {
        throw Error("config_error", "ssh cannot read its config: {}", first_line(printed.output));
    }
    return SshSettings(printed.output);
}

Strings openssh_command(const Address& address, Seconds connect_timeout) {
    Strings argv = ssh_with_config(address);
    for (const char* option : {"BatchMode=yes", "StrictHostKeyChecking=yes", "ForwardAgent=no",
                               "ForwardX11=no", "ClearAllForwardings=yes", "ControlMaster=no",
                               "RemoteCommand=none", "LogLevel=ERROR", "ServerAliveInterval=60"}) {
        argv.insert(argv.end(), {"-o", option});
    }
    // One plain word means the same to every login shell.
    argv.insert(argv.end(), {"-o", fmt::format("ConnectTimeout={}", connect_timeout.count()), "-T",
                             "--", address.ssh, "sh"});
    return argv;
}

}  // namespace pastor
