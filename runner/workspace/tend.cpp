#include "runner/workspace/tend.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "runner/workspace/collect.hpp"
#include "runner/workspace/git.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {
namespace {

using Action = frame::Tend::Action;

constexpr std::size_t kPieceBytes = 256 << 10;

void make_branch(const WorkspaceFolder& folder, WorkspaceRecord record, const std::string& branch) {
    const Git git = Git::as_user(record.source, current_environment());
    const std::string refspec = fmt::format("{}:refs/heads/{}", kTipRef, branch);
    const std::string on_branch = read_file(fs::path(record.git_dir) / "HEAD", 4096).value_or("");
    Strings fetch{"fetch", "--no-write-fetch-head", folder.repository(), refspec};
    // The worktree that has it checked out is about to go.
    if (record.is_worktree() && trim(on_branch) == "ref: refs/heads/" + branch) {
        fetch.emplace_back("--update-head-ok");
    }
    try {
        git(fetch);
    } catch (const Error& failure) {
        throw Error("runtime_error", "{}; --branch names another", failure.what());
    }
    if (branch == record.own_branch) {
        record.own_branch.clear();
        folder.save(record);
    }
}

frame::Tended read_bundle(const WorkspaceFolder& folder, const WorkspaceRecord& record,
                          const frame::Tend& order) {
    if (!fs::exists(folder.bundle())) {
        Strings create{"bundle", "create", "--quiet", folder.bundle(), kTipRef};
        if (!record.base.empty()) {
            create.push_back("^" + record.base);
        }
        Git::bare_of_config(folder.repository(), current_environment())(create);
    }
    const auto size = static_cast<std::int64_t>(fs::file_size(folder.bundle()));
    if (size > kMaxBundleBytes) {
        throw Error("too_large",
                    "the change takes {}, and at most {} can travel; it stays on its machine, "
                    "where `pastor task shell` gets you to it",
                    format_size(size), format_size(kMaxBundleBytes));
    }
    const Fd file = open_file(folder.bundle(), O_RDONLY);
    ::lseek(file.get(), order.offset, SEEK_SET);
    const std::string piece = read_some(file.get(), kPieceBytes);
    return {order.task,   order.action,  {},
            order.offset, to_hex(piece), order.offset + std::ssize(piece) >= size};
}

}  // namespace

std::optional<frame::Tended> tend(const fs::path& claims, const frame::Tend& order) {
    const WorkspaceFolder folder(claims, order.task);
    const Fd lock(::open(folder.path.c_str(), O_RDONLY | O_CLOEXEC));
    ::flock(lock.get(), LOCK_EX);
    const WorkspaceRecord record = folder.load().value_or(WorkspaceRecord{});
    if (order.action == Action::tidy && record.checked_out) {
        return frame::Tended{.task = order.task, .checkout = record.shown()};
    }
    if (order.action == Action::remove || order.action == Action::tidy) {
        folder.clear(current_environment());
        remove_tree(folder.path);
        return std::nullopt;
    }
    try {
        if (!record.checked_out) {
            throw Error("runtime_error", "the machine no longer has its workspace");
        }
        // Keeping removes the workspace, and would take those changes with it.
        if (order.offset == 0 && !is_as_collected(folder, current_environment(), order.task)) {
            throw Error(
                "runtime_error",
                "{} has changed since its last round; `pastor task resume` collects it again",
                record.checkout);
        }
        if (order.action == Action::read_bundle) {
            return read_bundle(folder, record, order);
        }
        make_branch(folder, record, order.branch);
        return frame::Tended{order.task, order.action};
    } catch (const std::exception& failure) {
        return frame::Tended{order.task, order.action, failure.what()};
    }
}

}  // namespace pastor
