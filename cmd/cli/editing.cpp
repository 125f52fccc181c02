#include "cmd/cli/editing.hpp"

#include <unistd.h>

#include "cmd/cli/confirm.hpp"
#include "cmd/cli/output.hpp"
#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kMaxDraftBytes = 1 << 20;

/// Through the shell and on this terminal, as git runs an editor.
void run_editor(const fs::path& draft) {
    const std::string editor = variable(variable("VISUAL").empty() ? "EDITOR" : "VISUAL");
    const std::string command =
        (editor.empty() ? "vi" : editor) + " " + shell_quote(draft.string());
    if (std::system(command.c_str()) != 0) {
        throw Error("runtime_error", "the editor failed; set EDITOR");
    }
}

}  // namespace

bool edit_config_file(const Invocation& call, const std::string& file, std::string_view starter) {
    const std::optional<std::string> before = call.head.call(api::ConfigRead{file});
    const std::string original = before.value_or(std::string(starter));
    const fs::path state = Places::from_environment().state;
    make_private_folder(state);
    const fs::path draft =
        state / fmt::format("{}.{}.toml", fs::path(file).stem().string(), random_hex(6));
    write_file(draft, original);
    const auto drafted = [&] { return read_file(draft, kMaxDraftBytes).value_or(""); };
    while (true) {
        try {
            run_editor(draft);
            const std::string text = drafted();
            if (!is_utf8(text)) {
                throw Error("config_error", "save the file as UTF-8");
            }
            if (text == original) {
                notify("nothing changed");
            } else {
                call.head.call(api::ConfigSave{file, text, before});
            }
            fs::remove(draft);
            return text != original;
        } catch (const Error& refusal) {
            if (drafted() == original) {
                fs::remove(draft);
                throw;
            }
            if (refusal.code() != "config_error" || ::isatty(STDIN_FILENO) == 0 ||
                !confirm(fmt::format("{}\nEdit it again?", refusal.what()))) {
                throw Error(refusal.code(), "{}\nNothing was saved; your text is in {}",
                            refusal.what(), draft.string());
            }
        }
    }
}

void print_fleet_edit(const Invocation& call, const api::EditedFleet& result) {
    print(fmt::format("saved {}\n", result.file));
    for (const api::MachineMove& move : result.moves) {
        const std::string& name = move.machine;
        if (!move.to.empty()) {
            print(fmt::format("{} is now in flock {}\n", name, text_of(move.to)));
        } else if (name == "local" && !call.has("--local")) {
            print(
                "this computer takes no tasks now; `pastor machine add local --local` changes "
                "that\n");
        } else {
            print(name + " takes no more tasks; any that it has run on\n");
        }
    }
}

void edit_fleet(const Invocation& call, const api::FleetEdit& edit) {
    const auto result = call.head.call(edit);
    if (call.json()) {
        return print_json(result);
    }
    print_fleet_edit(call, result);
}

}  // namespace pastor::cli
