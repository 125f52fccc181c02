#include <unistd.h>

#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {
namespace {

constexpr const char* kUnit =
    R"(# Written by `pastor setup systemd`. Put changes in `systemctl --user edit pastor`.
[Unit]
Description=pastor's head
Documentation=man:pastor(1)

[Service]
ExecStart={} serve --foreground --head local
{}Restart=on-failure
RestartSec=5
# Tasks on this computer outlive the head.
KillMode=process

[Install]
WantedBy=default.target
)";

/// A JSON string's escapes are systemd's too.
std::string as_unit_word(const std::string& text) {
    return replace_all(Json(text).dump(), "%", "%%");
}

std::string unit_text() {
    std::string environment;
    for (const std::string name :
         {"PATH", "PASTOR_CONFIG_DIR", "PASTOR_STATE_DIR", "PASTOR_DATA_DIR", "XDG_CONFIG_HOME",
          "XDG_STATE_HOME", "XDG_DATA_HOME"}) {
        if (const std::string value = variable(name.c_str()); !value.empty()) {
            environment += fmt::format(
                "Environment={}\n",
                as_unit_word(name + "=" + (name == "PATH" ? value : fs::absolute(value).string())));
        }
    }
    return fmt::format(kUnit, as_unit_word(own_executable()), environment);
}

Captured attempt(const Strings& argv) {
    return find_program(argv[0], variable("PATH")) ? capture({argv}, Seconds(60))
                                                   : Captured{false, argv[0] + " is not installed"};
}

void systemctl(Strings arguments, const fs::path& unit) {
    arguments.insert(arguments.begin(), {"systemctl", "--user"});
    if (const Captured run = attempt(arguments); !run.succeeded) {
        throw Error("runtime_error",
                    "{} is written, but `{}` failed: {}; run it from a login session",
                    unit.string(), shell_line(arguments), first_line(run.output));
    }
}

void systemd(const Invocation& call) {
    if (call.has("--print")) {
        return print(unit_text());
    }
    require_person("sets up no service");
    const fs::path config = variable("XDG_CONFIG_HOME");
    const fs::path unit = (config.is_absolute() ? config : fs::path(variable("HOME")) / ".config") /
                          "systemd/user/pastor.service";
    fs::create_directories(unit.parent_path());
    save_file(unit, unit_text());
    systemctl({"daemon-reload"}, unit);
    systemctl({"enable", "pastor.service"}, unit);
    attempt({own_executable(), "serve", "stop", "--head", "local"});  // One that a command started.
    systemctl({"restart", "pastor.service"}, unit);
    print(
        fmt::format("wrote {}, and started the head under systemd\n"
                    "it has neither your ssh agent nor your shell's keys; give it those with "
                    "`systemctl --user edit pastor`\n",
                    unit.string()));
    if (trim(attempt({"loginctl", "show-user", std::to_string(::getuid()), "--property=Linger"})
                 .output) != "Linger=yes") {
        print("it stops when you log out, until you run: loginctl enable-linger\n");
    }
}

}  // namespace

Command setup_command() {
    return {"setup",
            "Keep the head running",
            "pastor setup systemd",
            {},
            {},
            {{"systemd",
              "Install and start a user service for the head",
              "pastor setup systemd",
              {{"--print", "Only print the unit"}},
              on_heads_computer(systemd)}}};
}

}  // namespace pastor::cli
