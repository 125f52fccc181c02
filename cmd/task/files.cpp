#include <fcntl.h>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/task_files.hpp"
#include "core/protocol/task_files.hpp"

namespace pastor::cli {
namespace {

/// The name is a task's choice, so it may not lead through a link, or replace anything.
fs::path save_fetched(const fs::path& folder, const std::string& name, const std::string& bytes) {
    fs::path file = folder / name;
    if (!is_inner_path(name) || fs::weakly_canonical(file.parent_path()) != file.parent_path()) {
        throw Error("not_saved", "{} would lead through a link, or out of {}", name,
                    folder.string());
    }
    if (fs::exists(fs::symlink_status(file))) {
        throw Error("not_saved", "{} exists; remove it, or name another folder with --to",
                    file.string());
    }
    fs::create_directories(file.parent_path());
    write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL).get(), bytes);
    return file;
}

void fetch_files(const Invocation& call, TaskId id, const Strings& names) {
    require_person("saves no file");
    const fs::path folder = fs::weakly_canonical(fs::absolute(call.value("--to").value_or(".")));
    Json saved = Json::array();
    Strings failures;
    for (const auto& name : names) {
        const auto content = call.head.call(api::TaskFile{id, name}, IfDown::read_store);
        try {
            const fs::path file = save_fetched(folder, name, from_hex(content.bytes));
            saved.push_back(
                {{"name", name}, {"bytes", content.bytes.size() / 2}, {"path", file.string()}});
            if (!call.json()) {
                print(printable_line(file.native()) + "\n");
            }
        } catch (const std::exception& failure) {
            failures.emplace_back(failure.what());
        }
    }
    if (!failures.empty()) {
        throw Error("not_saved", "{}{}", failures[0],
                    names.size() > 1
                        ? fmt::format("; {} of {} files were saved", saved.size(), names.size())
                        : "");
    }
    if (call.json()) {
        print_json(saved);
    }
}

Strings with_folders_expanded(const Strings& asked, const std::vector<api::FileRow>& files) {
    Strings names;
    for (const auto& name : asked) {
        const std::size_t before = names.size();
        for (const api::FileRow& file : files) {
            if (file.name == name ||
                file.name.starts_with(name.ends_with('/') ? name : name + "/")) {
                names.push_back(file.name);
            }
        }
        if (names.size() == before) {
            names.push_back(name);  // The head says what is wrong with it.
        }
    }
    return names;
}

void task_files(const Invocation& call) {
    const TaskId id = chosen_task(call);
    const auto files = call.head.call(api::TaskFiles{id}, IfDown::read_store);
    if (call.has("NAME")) {
        return fetch_files(call, id, with_folders_expanded(call.values("NAME"), files));
    }
    if (files.empty() && !call.json()) {
        return notify(fmt::format("{} has left no file in $PASTOR_OUT", task_name(id)));
    }
    Strings names;
    Table table{"NAME", "BYTES"};
    for (const api::FileRow& file : files) {
        names.push_back(file.name);
        table.add({file.name, file.bytes});
    }
    if (call.has("--to")) {
        fetch_files(call, id, names);
    } else if (call.json()) {
        print_json(files);
    } else {
        table.print();
    }
}

}  // namespace

Command task_files_command() {
    return {"files",
            "List the files that a task left in $PASTOR_OUT, or fetch them",
            "pastor task files t-31 --to reports",
            {{"ID", "The task, such as t-7"},
             {"[NAME]...", "Fetch these files or folders"},
             {"--to FOLDER",
              "Where to save them, or with no NAME all of them; else the current folder"},
             kJson},
            task_files};
}

}  // namespace pastor::cli
