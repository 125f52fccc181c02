#include "core/api/config.hpp"
#include "core/api/repo.hpp"
#include "core/config/editor.hpp"
#include "core/config/values.hpp"
#include "head/api/operation.hpp"
#include "head/config/fleet_edits.hpp"
#include "head/state/planning.hpp"
#include "head/views/repos.hpp"

namespace pastor::api {
namespace {

constexpr const char* kSettingsFile = "pastor.toml";
constexpr const char* kFleetFile = "flock.toml";

fs::path chosen_file(const Call& call, const fs::path& file) {
    if (file != kSettingsFile && file != kFleetFile &&
        (file.parent_path() != "jobs" || file.extension() != ".toml" ||
         !is_name(file.stem().native(), false))) {
        throw Error("usage_error", "a job's name has small letters, digits, _ . and -");
    }
    return call.jobs.places().config / file;
}

void require_no_error(const Problems& problems, Strings* warnings = nullptr) {
    Strings errors;
    for (const Problem& problem : problems) {
        if (problem.severity == Severity::error) {
            errors.push_back(to_string(problem));
        } else if (warnings != nullptr) {
            warnings->push_back(to_string(problem));
        }
    }
    if (!errors.empty()) {
        throw Error("config_error", "{}", join(errors, "\n"));
    }
}

Config load_valid(const Call& call, const ConfigSources& sources, Strings* warnings = nullptr) {
    Problems problems;
    Config config = load_config(sources, call.jobs.places().config, built_ins(), problems);
    require_no_error(problems, warnings);
    return config;
}

ConfigSources sources_on_disk(const Call& call) {
    Problems problems;
    ConfigSources sources = read_config_files(call.jobs.places().config, problems);
    require_no_error(problems);
    return sources;
}

/// An edit of these two files must break no job that works.
void require_jobs_survive(const Call& call, const Config& config) {
    Board board;
    board.config = config;
    board.agents = agent_rules();
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        if (entry.job && first_error(entry.problems) == nullptr) {
            require_no_error(call.jobs.catalog().check(board, name, entry.job->text));
        }
    }
}

/// Queued tasks must not come to run on the head's own computer, or lose their flock.
void require_tasks_survive(const Call& call, const Config& before, const Config& after) {
    const auto is_here = [](const Machine& machine) {
        return machine.address.kind == Address::Kind::local;
    };
    const bool falls_back = after.machines.size() == 1 && is_here(after.machines[0]) &&
                            !before.machines.empty() &&
                            before.find_machine(after.machines[0].name) == nullptr;
    const Board& board = call.ledger.board();
    // One task stands for all of its lane.
    std::set<TaskId> ids;
    for (const auto& [id, task] : board.live.in_memory()) {
        ids.insert(id);
    }
    for (const auto& [key, lane] : board.index.lanes()) {
        ids.insert(lane.waiters.front().id);
    }
    for (const TaskId id : ids) {
        const Task& task = board.live.at(id);
        if (after.find_flock(task.flock) == nullptr && before.find_flock(task.flock) != nullptr) {
            throw Error("task_live", "flock {} still has {}; wait for it, or close it", task.flock,
                        task_name(id));
        }
        if (falls_back && task.awaits_machine()) {
            throw Error("task_live",
                        "with no machine left, {} would run on this computer; close it first",
                        task_name(id));
        }
    }
}

/// Each machine whose flocks differ, with those that it had and has.
std::vector<MachineMove> moves_between(const Config& before, const Config& after) {
    const auto flocks_in = [](const Config& config, const std::string& machine) {
        Strings names;
        for (const Flock* flock : config.flocks_of(machine)) {
            names.push_back(flock->name);
        }
        std::sort(names.begin(), names.end());
        return names;
    };
    std::set<std::string> machines;
    for (const Strings& names : {names_of(before.machines), names_of(after.machines)}) {
        machines.insert(names.begin(), names.end());
    }
    std::vector<MachineMove> moves;
    for (const auto& name : machines) {
        if (flocks_in(before, name) != flocks_in(after, name)) {
            moves.push_back(
                {.machine = name, .from = flocks_in(before, name), .to = flocks_in(after, name)});
        }
    }
    return moves;
}

ConfigRead::Reply config_read(Call& call, const ConfigRead& request) {
    return read_file(chosen_file(call, request.file), kMaxConfigBytes);
}

SavedFile config_save(Call& call, const ConfigSave& request) {
    const fs::path file = chosen_file(call, request.file);
    const std::string& text = request.text;
    if (read_file(file, kMaxConfigBytes) != request.before) {
        throw Error("runtime_error", "the file was changed by someone else meanwhile");
    }
    if (const fs::path name = request.file; name.has_parent_path()) {
        call.config.require_usable(call.warnings);
        require_no_error(call.jobs.catalog().check(call.ledger.board(), name.stem(), text),
                         &call.warnings);
    } else {
        ConfigSources sources = sources_on_disk(call);
        (name == kFleetFile ? sources.flock_toml : sources.pastor_toml) = text;
        const Config after = load_valid(call, sources, &call.warnings);
        require_jobs_survive(call, after);
        require_tasks_survive(call, call.ledger.config(), after);
    }
    save_config_file(call, file, text);
    return {file.string()};
}

RepoRow repo_save(Call& call, const RepoSave& request) {
    if (!is_name(request.name, true)) {
        throw Error("usage_error",
                    "a repo's name has up to 64 letters, digits, _ . and -; give one with --name");
    }
    ConfigSources sources = sources_on_disk(call);
    load_valid(call, sources);
    Editor editor(sources.pastor_toml);
    const Editor::Entry entry{"repos", request.name};
    if (!editor.has(entry)) {
        editor.add_named(entry);
    }
    for (const Json& pair : request.keys) {
        editor.set(entry, {pair.at(0).get<std::string>()}, pair.at(1));
    }
    sources.pastor_toml = editor.text();
    const Config after = load_valid(call, sources);
    require_jobs_survive(call, after);
    save_config_file(call, call.jobs.places().config / kSettingsFile, sources.pastor_toml);
    return repo_view(call.ledger.board(), after.repo(request.name));
}

EditedFleet fleet_edit(Call& call, const FleetEdit& edit) {
    ConfigSources sources = sources_on_disk(call);
    const Config before = load_valid(call, sources);
    sources.flock_toml = edited_fleet(sources.flock_toml, before, edit);
    const Config after = load_valid(call, sources);
    require_jobs_survive(call, after);
    require_tasks_survive(call, before, after);
    if (edit.verb == FleetVerb::remove_machine &&
        after.find_machine(edit.machine.value_or("")) != nullptr) {
        throw Error(
            "usage_error",
            "with no other machine, local would stand in again; add one first, or cordon it");
    }
    const fs::path file = call.jobs.places().config / kFleetFile;
    if (!edit.dry_run) {
        save_config_file(call, file, sources.flock_toml);
    }
    return {.file = file.string(),
            .ssh_config = after.ssh_config,
            .default_flock = after.default_flock().name,
            .moves = moves_between(before, after)};
}

}  // namespace

void save_config_file(Call& call, const fs::path& file, const std::string& text) {
    fs::create_directories(file.parent_path());
    save_file(file, text);
    call.jobs.services().saved_files.remember(file, text);
}

Operations config_edit_operations() {
    return {
        operation(fleet_edit, Effect::changes),
        operation(config_read, Effect::rehearses),
        operation(config_save, Effect::changes),
        operation(repo_save, Effect::changes),
    };
}

}  // namespace pastor::api
