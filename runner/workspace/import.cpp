#include "runner/workspace/import.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/workspace.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

/// The last of these folders was the task's to write, so no link is followed, and nothing shared.
void copy_lfs_objects(const WorkspaceFolder& from, const WorkspaceRecord& theirs,
                      const fs::path& into) {
    for (const fs::path& store :
         {fs::canonical(from.repository()) / "lfs/objects", fs::path(theirs.outer) / "lfs/objects",
          fs::path(theirs.git_dir) / "lfs/objects"}) {
        if (std::error_code absent; fs::canonical(store, absent) != store) {
            continue;
        }
        for_each_file(store, [&](const fs::path& file, fs::file_type) {
            if (const fs::path copy = into / file.lexically_relative(store);
                is_plain_file(file) && !fs::exists(copy)) {
                fs::create_directories(copy.parent_path());
                fs::copy_file(file, copy);
            }
        });
    }
}

void link_objects(const WorkspaceFolder& folder, const WorkspaceRecord& record,
                  const Change& change) {
    const WorkspaceFolder other(folder.claims(), change.task);
    const Fd lock = lock_repository(other.path);
    const auto theirs = local_record_of(folder.claims(), change);
    if (!theirs || theirs->source != record.source) {
        return;
    }
    const fs::path from = fs::canonical(other.repository() / "objects");
    for_each_file(from, [&](const fs::path& file, fs::file_type) {
        const fs::path name = file.lexically_relative(from);
        if (const fs::path link = folder.repository() / "objects" / name;
            *name.begin() != "info" && !fs::exists(link)) {
            fs::create_directories(link.parent_path());
            fs::create_hard_link(file, link);
        }
    });
    copy_lfs_objects(other, *theirs, fs::path(record.outer) / "lfs/objects");
}

}  // namespace

std::optional<WorkspaceRecord> local_record_of(const fs::path& claims, const Change& change) {
    auto record = WorkspaceFolder(claims, change.task).load();
    return record && record->checked_out ? record : std::nullopt;
}

SourceRepo source_of(const WorkspaceFolder& folder, const WorkspaceRecord& record,
                     const StringMap& environment) {
    SourceRepo source;
    source.git_dir = record.source;
    source.root = record.root;
    source.prefix = record.prefix;
    source.name = fs::path(record.checkout).filename();
    source.objects.assign(record.borrowed.begin(), record.borrowed.end() - 1);
    source.remote = record.remote;
    source.origin = record.origin;
    source.default_branch = record.default_branch;
    source.head = record.trusted;
    source.settings = GitSettings::in_file(users_settings(folder.repository()), environment);
    return source;
}

void import_change(const WorkspaceFolder& folder, const WorkspaceRecord& record, const Plan& plan,
                   const StringMap& environment) {
    const Change& change = plan.change.value();
    // They came from a machine, and go on git's command line.
    for (const auto& id : {change.foundation, change.base, change.tip}) {
        if (!id.empty() && !is_commit_id(id)) {
            throw Error("runtime_error", "\"{}\" is not a commit", clip(id, 80));
        }
    }
    link_objects(folder, record, change);
    const Git own = Git::without_user_config(folder.repository(), environment);
    if (own.commit(change.tip) && (!change.is_pushed || own.commit(change.base))) {
        return;
    }
    require_foundation(folder.repository(), record.remote, change, environment);
    try {
        const StringMap refs =
            take_bundle(own, receive_bundle(folder.claims(), plan.launch, kChangeStream));
        own({"rev-parse", "--verify", change.tip + "^{tree}"});
        take_lfs_objects(own, refs,
                         Git::as_user(folder.repository(), environment)
                             .setting("lfs.storage", fs::path(record.outer) / "lfs"));
    } catch (const Error& failure) {
        throw Error("runtime_error", "the change of {} did not arrive: {}", task_name(change.task),
                    failure.what());
    }
}

void require_foundation(const fs::path& own, const std::string& remote, const Change& change,
                        const StringMap& environment) {
    const std::string& commit = change.foundation;
    if (!commit.empty() && !Git::without_user_config(own, environment).commit(commit) &&
        (remote.empty() ||
         !own_git(own, environment)
              .ask({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", remote, commit}))) {
        throw Error("lacking",
                    "the repo lacks {:.12}, the commit that {} began at; push that, or name that "
                    "task's machine with --machine",
                    commit, task_name(change.task));
    }
}

StringMap take_bundle(const Git& into, std::string_view bundle) {
    const auto end_of_header = bundle.find("\n\n");
    if (end_of_header == std::string_view::npos) {
        throw Error("runtime_error", "it is not a git bundle");
    }
    into.reading(bundle.substr(end_of_header + 2))(
        {"index-pack", "--stdin", "--fix-thin", "--fsck-objects"});
    StringMap refs;
    for (const auto& line : split(bundle.substr(0, end_of_header), '\n')) {
        if (const Strings words = split(line, ' '); words.size() == 2 && is_commit_id(words[0])) {
            refs[words[1]] = words[0];
        }
    }
    return refs;
}

void take_lfs_objects(const Git& from, const StringMap& refs, const Git& into) {
    const std::string commit = variable(refs, kLfsRef);
    for (const auto& entry : commit.empty() ? Strings{} : from.list({"ls-tree", "-z", commit})) {
        const std::string blob = split(entry.substr(0, entry.find('\t')), ' ').back();
        into.reading(std::string_view(from.require({"cat-file", "blob", blob}).output))(
            {"lfs", "clean"});
    }
}

}  // namespace pastor
