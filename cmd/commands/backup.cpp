#include <fcntl.h>
#include <unistd.h>

#include "cmd/cli/head_choice.hpp"
#include "cmd/cli/local_head.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/base/json.hpp"
#include "core/base/random.hpp"

namespace pastor::cli {
namespace {

constexpr std::string_view kDatabaseMark = "SQLite format 3";

/// Removed unless it has been renamed.
struct Draft {
    explicit Draft(const fs::path& beside)
        : path(fmt::format("{}.{}.part", beside.string(), random_hex(6))),
          file(open_file(path, O_RDWR | O_CREAT | O_EXCL)) {}
    ~Draft() { ::unlink(path.c_str()); }

    fs::path path;
    Fd file;
};

void copy_database(const Draft& draft) {
    const Places places = Places::from_environment();
    if (!fs::exists(places.database())) {
        throw Error("store_error", "there is no {} yet", places.database().string());
    }
    throw_if_error(ask_head_program("backup", {{"PASTOR_BACKUP", draft.path}}));
}

void backup(const Invocation& call) {
    require_person("makes no backup");
    const auto remote = call.head.remote();
    const bool to_output = call.value("FILE") == "-";
    const fs::path file = fs::absolute(call.value("FILE").value());
    if (!to_output && fs::exists(file) &&
        (!call.has("--force") || lies_within(file, Places::from_environment().state))) {
        throw Error(
            "file_exists",
            "{} exists; choose another name, or add --force for one outside pastor's own folder",
            file.string());
    }
    if (!to_output && !fs::is_directory(file.parent_path())) {
        throw Error("runtime_error", "there is no folder {}", file.parent_path().string());
    }
    if (to_output) {
        make_private_folder(Places::from_environment().state);
    }
    const Draft draft(to_output ? Places::from_environment().state / "backup" : file);
    if (!remote) {
        copy_database(draft);
    } else if (const int code =
                   run_remotely(*remote, {"backup", "--head", kLocalHead, "-"}, draft.file.get());
               code != 0) {
        throw Exit{code};
    }
    const Fd copy = open_file(draft.path, O_RDONLY);
    if (read_some(copy.get(), kDatabaseMark.size()) != kDatabaseMark) {
        throw Error(
            "store_error",
            "what came is no database; a login script that prints something may be the cause");
    }
    if (to_output) {
        for (std::string bytes(kDatabaseMark); !bytes.empty(); bytes = read_some(copy.get())) {
            write_all(STDOUT_FILENO, bytes);
        }
        return;
    }
    if (::fsync(copy.get()) != 0) {
        throw system_failure("write " + file.string());
    }
    fs::rename(draft.path, file);
    sync_folder(file.parent_path());
    call.json() ? print_json({{"file", file.string()}, {"bytes", fs::file_size(file)}})
                : print(fmt::format("wrote {}\n", file.string()));
}

}  // namespace

Command backup_command() {
    return {"backup",
            "Copy the head's database as of one moment, while it runs on",
            "pastor backup pastor-$(date +%F).db",
            {{"FILE", "Where to, on this computer; or - for stdout"},
             {"--force", "Replace a file that exists"},
             kJson},
            backup};
}

}  // namespace pastor::cli
