#include "cmd/cli/host_key.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cmd/cli/confirm.hpp"
#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "transport/refusals.hpp"

namespace pastor::cli {
namespace {

constexpr Seconds kSshTimeout{40};
constexpr std::size_t kMaxKnownHostsBytes = 64 << 20;

/// The options that come first win.
Captured ssh(const Address& address, const Strings& options) {
    Strings argv = ssh_with_config(address);
    argv.insert(argv.end(), options.begin(), options.end());
    for (const char* option :
         {"BatchMode=yes", "StrictHostKeyChecking=yes", "ConnectTimeout=15", "ControlPath=none",
          "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "RemoteCommand=none"}) {
        argv.insert(argv.end(), {"-o", option});
    }
    argv.insert(argv.end(), {"-T", "--", address.ssh, "exit"});
    return capture_apart({argv}, kSshTimeout);
}

struct HostKey {
    /// As ssh itself writes it, by the name, port and alias that it will look for.
    std::string line;
    std::string fingerprint;
    std::string type;
};

/// By way of any jump host, and without logging in.
HostKey fetch_key(const Address& address) {
    const fs::path file = Places::from_environment().state / ("host-key." + random_hex(6));
    ssh(address, {"-o", fmt::format("UserKnownHostsFile=\"{}\"", file.string()), "-o",
                  "StrictHostKeyChecking=accept-new", "-o", "PreferredAuthentications=none", "-o",
                  "CheckHostIP=no"});
    const std::string line = read_file(file, 1 << 20).value_or("");
    const Strings words =
        split(trim(capture({{"ssh-keygen", "-l", "-f", file}}, kSshTimeout).output), ' ');
    fs::remove(file);
    if (line.empty() || words.size() < 3) {
        throw Error("machine_unreachable",
                    "{} showed no host key; if a jump host leads to it, run `ssh {}` once yourself",
                    address.ssh, address.ssh);
    }
    return {line, words[1], words.back()};
}

void remember(const Address& address, const std::string& line) {
    constexpr std::string_view kKeyword = "userknownhostsfile ";
    for (const auto& setting : split(ssh(address, {"-G"}).output, '\n')) {
        if (setting.starts_with(kKeyword)) {
            const fs::path file = expand_home(split(setting, ' ').at(1), variable("HOME"));
            if (!fs::exists(file.parent_path())) {
                make_private_folder(file.parent_path());
            }
            const std::string known = read_file(file, kMaxKnownHostsBytes).value_or("");
            write_all(open_file(file, O_WRONLY | O_CREAT | O_APPEND).get(),
                      (known.empty() || known.ends_with('\n') ? "" : "\n") + line);
        }
    }
}

void require_confirmed(const Invocation& call, const std::string& target, const HostKey& key) {
    const std::string shown =
        fmt::format("{} has the host key {} {}", target, key.fingerprint, key.type);
    if (const auto expected = call.value("--fingerprint")) {
        return *expected == key.fingerprint
                   ? void()
                   : throw Error("host_key_mismatch",
                                 "{}, and not the one that you gave; this may be another machine",
                                 shown);
    }
    if (call.has("--yes")) {
        return notify(shown);
    }
    if (::isatty(STDIN_FILENO) == 0) {
        throw Error("not_confirmed", "{}; if that is right, add --fingerprint {}", shown,
                    key.fingerprint);
    }
    if (!confirm(shown + ".\nTo be sure, compare it with `ssh-keygen -lf "
                         "/etc/ssh/ssh_host_*_key.pub` there. Trust it?")) {
        throw Error("not_confirmed", "nothing was added");
    }
}

}  // namespace

void confirm_host_key(const Invocation& call, const std::optional<std::string>& ssh_config,
                      const std::string& target) {
    Address address;
    address.ssh = target;
    address.ssh_config = ssh_config;
    Captured login = ssh(address, {});
    if (!login.succeeded && refusal_in(login.errors) == Refusal::unknown_host_key) {
        const HostKey key = fetch_key(address);
        require_confirmed(call, target, key);
        remember(address, key.line);
        login = ssh(address, {});
    }
    if (!login.succeeded) {
        const auto refusal = refusal_in(login.errors);
        throw Error("machine_unreachable", "{} was not added: {}", target,
                    refusal
                        ? explain(*refusal, address)
                        : fmt::format("{}; fix that, or add it anyway with --no-connect",
                                      login.errors.empty()
                                          ? "it did not answer"
                                          : clip(trim(last_lines(trim(login.errors), 1)), 300)));
    }
}

}  // namespace pastor::cli
