#include "cmd/cli/local_keep.hpp"

#include "cmd/cli/command.hpp"
#include "core/base/process.hpp"

namespace pastor::cli {

Received<api::KeptWorkspace> keep_in(const LocalRepo& repo, Endpoint& head,
                                     const api::TaskKeep& request,
                                     const api::KeptWorkspace& change) {
    if (!change.bundle) {
        throw Error("no_changes", "it was kept meanwhile, as {}", change.kept_as.value_or(""));
    }
    const std::string tip = to_hex(from_hex(change.tip));
    std::string branch = request.branch.value_or(change.branch);
    if (!is_ref_name(branch)) {
        throw UsageError(fmt::format("\"{}\" is not a branch's name", clip(branch, 80)));
    }
    repo.take(from_hex(*change.bundle), to_hex(from_hex(change.foundation.value_or(change.base))));
    if (!request.branch && branch.starts_with(default_branch_of(request.id))) {
        branch = repo.free_name(branch, tip);
    }
    const auto before = repo.move_forward(branch, tip);
    try {
        const std::string kept_as = fmt::format("branch {} of {}", branch, repo.root());
        Json workspace =
            head.call(api::TaskKept{request.id, kept_as, change.tip}, IfDown::fail).json;
        workspace["collected_again"] = change.collected_again;
        return Received<api::KeptWorkspace>(std::move(workspace));
    } catch (const Error& failure) {
        if (failure.code() == "not_kept") {
            repo.move_back(branch, tip, before);
        }
        throw;
    }
}

Received<api::KeptWorkspace> finish_keeping(Endpoint& head, const api::TaskKeep& request,
                                            Received<api::KeptWorkspace> change) {
    if (!change.repo || !request.takes_bundle) {
        return change;
    }
    try {
        return keep_in(LocalRepo(expand_home(*change.repo, variable("HOME"))), head, request,
                       change);
    } catch (const Error& failure) {
        head.call(api::TaskNotKept{request.id, failure.what(), change.tip}, IfDown::fail);
        throw;
    }
}

}  // namespace pastor::cli
