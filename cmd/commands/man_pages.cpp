#include "cmd/commands/commands.hpp"

namespace pastor::cli {
namespace {

constexpr const char* kOverview = R"(.SH ENVIRONMENT
.TP
.B PASTOR_HEAD
As \-\-head.
.TP
.BR PASTOR_CONFIG_DIR ", " PASTOR_STATE_DIR ", " PASTOR_DATA_DIR
In place of ~/.config/pastor, ~/.local/state/pastor and ~/.local/share/pastor.
.TP
.B NO_COLOR
Turns colour off.
.SH EXIT STATUS
0 for success, 1 for a failure and 2 for bad usage.
.SH SEE ALSO
The manual, in share/doc/pastor.
)";

std::string roff(std::string_view text) {
    std::string escaped = "\\&" + std::string(text);
    for (const auto& [plain, special] : {std::pair{"\\", "\\e"},
                                         {"\\e&", "\\&"},
                                         {"-", "\\-"},
                                         {"'", "\\(aq"},
                                         {"`", "\\(ga"},
                                         {"~", "\\(ti"},
                                         {"…", "..."}}) {
        escaped = replace_all(escaped, plain, special);
    }
    return escaped;
}

std::string heading(const std::string& name, const Command& command) {
    return fmt::format(".TH {} 1 \"\" \"pastor " PASTOR_VERSION "\"\n.SH NAME\n{} \\- {}\n", name,
                       name, roff(command.summary));
}

std::string options_text(const Command& command) {
    std::string text;
    for (const Option& option : command.options) {
        text += fmt::format(".TP\n\\fB{}\\fR\n{}.\n", roff(replace_all(option.synopsis, ",", ", ")),
                            roff(option.help));
    }
    return text + fmt::format(".PP\nExample:\n.RS\n{}\n.RE\n", roff(command.example));
}

std::string sections_of(const Command& command, const std::string& path) {
    std::string text;
    if (command.run) {
        std::string usage = path;
        for (const Option& option : command.options) {
            usage += Synopsis(option).is_flag() ? "" : " " + std::string(option.synopsis);
        }
        text = fmt::format(".SS {}\n{}.\n{}", roff(usage), roff(command.summary),
                           options_text(command));
    }
    for (const Command& child : command.subcommands) {
        text += sections_of(child, fmt::format("{} {}", path, child.name));
    }
    return text;
}

}  // namespace

void write_man_pages(const Command& root, const fs::path& folder) {
    fs::create_directories(folder);
    std::string index = heading("pastor", root) +
                        ".SH SYNOPSIS\n.B pastor\nCOMMAND [OPTIONS]\n.SH OPTIONS\n" +
                        options_text(root) + ".SH COMMANDS\n";
    std::string_view group;
    for (const Command& noun : root.subcommands) {
        if (std::exchange(group, noun.group) != noun.group) {
            index += fmt::format(".SS {}\n", group);
        }
        const std::string name = fmt::format("pastor-{}", noun.name);
        index += fmt::format(".TP\n.BR {} (1)\n{}.\n", name, roff(noun.summary));
        write_file(folder / (name + ".1"),
                   heading(name, noun) + ".SH COMMANDS\n" +
                       sections_of(noun, fmt::format("pastor {}", noun.name)) +
                       ".SH SEE ALSO\n.BR pastor (1)\n");
    }
    write_file(folder / "pastor.1", index + kOverview);
}

}  // namespace pastor::cli
