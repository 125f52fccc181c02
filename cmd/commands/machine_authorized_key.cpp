#include <fcntl.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/machine.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {

namespace {

constexpr std::size_t kMaxKeysBytes = 1 << 20;

/// One line that begins with the key's type: no options of its own, and no second key.
std::string read_public_key(const Invocation& call) {
    const std::string file = call.value("--key").value();
    std::string key(trim(call.file_content("--key", kMaxKeysBytes, file)));
    const bool typed =
        key.starts_with("ssh-") || key.starts_with("ecdsa-") || key.starts_with("sk-");
    if (!typed || split(key, ' ').size() < 2 || printable_line(key) != key) {
        throw Error("invalid_key", "{} does not hold one public key; give the machine's .pub file",
                    file);
    }
    return key;
}

void add_to_authorized_keys(const std::string& key, const std::string& line) {
    fs::path file = variable("PASTOR_AUTHORIZED_KEYS");
    if (file.empty()) {
        file = fs::path(variable("HOME")) / ".ssh/authorized_keys";
        make_private_folder(file.parent_path());
    }
    const std::string held = read_file(file, kMaxKeysBytes).value_or("");
    if (held.find(line) != std::string::npos) {
        return;
    }
    // sshd takes the first line that matches a key, so ours would restrict nothing.
    if (held.find(split(key, ' ')[1]) != std::string::npos) {
        throw Error("invalid_key",
                    "{} has this key already, with other rights; remove that line first",
                    file.string());
    }
    write_all(open_file(file, O_WRONLY | O_CREAT | O_APPEND).get(),
              (held.empty() || held.ends_with('\n') ? "" : "\n") + line + "\n");
}

void authorized_key(const Invocation& call) {
    if (!call.has("--key")) {
        throw UsageError("--key is required");
    }
    const std::string key = read_public_key(call);
    const auto machine =
        call.head.call(api::MachineDescribe{call.value("NAME").value()}, IfDown::read_store);
    const std::string program = replace_all(shell_quote(own_executable().string()), "\"", "\\\"");
    const std::string line = fmt::format(
        "command=\"{} bridge --agent --machine {}\",no-pty,no-user-rc,no-port-forwarding,"
        "no-agent-forwarding,no-X11-forwarding {}",
        program, machine.name, key);
    if (call.has("--write")) {
        add_to_authorized_keys(key, line);
    }
    print(line + "\n");
}

}  // namespace

Command machine_authorized_key_command() {
    return {"authorized-key",
            "Print the authorized_keys line that lets a machine's agents reach the bridge, and "
            "no more",
            "pastor machine authorized-key sandbox-1 --key sandbox-1.pub --write",
            {{"NAME", "The machine"},
             {"--key FILE", "The machine's public key, or - for stdin"},
             {"--write", "Also add the line to ~/.ssh/authorized_keys"}},
            on_heads_computer(authorized_key)};
}

}  // namespace pastor::cli
