#include "runner/keeper/saved_conversation.hpp"

#include <fmt/core.h>

#include "agents/adapter.hpp"
#include "core/base/error.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/import.hpp"

namespace pastor {
namespace {

constexpr std::size_t kConversationPieceBytes = 256 << 10;

fs::path repository_in(const RoundFolder& round) { return round.path / "conversation.git"; }

Git new_repository(const RoundFolder& round, const Launch& launch) {
    remove_tree(repository_in(round));
    make_repository(repository_in(round), {}, "", true);
    return Git::without_user_config(repository_in(round), launch.login);
}

std::string bundle_of(const fs::path& folder, const RoundFolder& round, const Launch& launch) {
    std::string paths;
    for_each_file(folder, [&](const fs::path& file, fs::file_type type) {
        if (type == fs::file_type::regular) {
            paths += file.lexically_relative(folder).native() + '\0';
        }
    });
    const Git git = new_repository(round, launch);
    git.sealed(repository_in(round))
        .in(folder)
        .reading(std::string_view(paths))({"update-index", "--add", "-z", "--stdin"});
    git({"update-ref", kTipRef, commit_as_pastor(git, git({"write-tree"}), "A conversation")});
    const Captured bundle =
        git.attempt({"bundle", "create", "--quiet", "-", kTipRef}, kMaxConversationBytes);
    if (!bundle.succeeded || std::ssize(bundle.output) >= kMaxConversationBytes) {
        throw Error("too_large", "it takes more than {}", format_size(kMaxConversationBytes));
    }
    return bundle.output;
}

}  // namespace

void save_conversation(const Plan& plan, const RoundFolder& round, const Launch& launch,
                       Journal& journal) {
    try {
        const fs::path folder = adapter_for(plan.kind).conversation_folder(plan, launch.context);
        if (fs::weakly_canonical(folder.parent_path()) / folder.filename() !=
            fs::canonical(folder)) {
            throw Error("runtime_error", "its folder is a link");
        }
        const std::string bundle = bundle_of(fs::canonical(folder), round, launch);
        for (std::size_t at = 0; at < bundle.size(); at += kConversationPieceBytes) {
            journal.record(
                event::ConversationPiece{at == 0, at + kConversationPieceBytes >= bundle.size(),
                                         to_hex(bundle.substr(at, kConversationPieceBytes))});
        }
    } catch (const std::exception& failure) {
        journal.warn(
            fmt::format("its conversation cannot go on to another machine: {}", failure.what()));
    }
}

void restore_conversation(const Plan& plan, const RoundFolder& round, const Launch& launch) {
    const fs::path folder = adapter_for(plan.kind).conversation_folder(plan, launch.context);
    const Git git = new_repository(round, launch);
    const StringMap refs =
        take_bundle(git, receive_bundle(round.claims(), plan.launch, kConversationStream));
    make_private_folder(folder);
    git.setting("core.symlinks", "false")
        .in(folder)({"read-tree", "--reset", "-u", refs.at(kTipRef)});
    adapter_for(plan.kind).adopt_conversation(launch.context);
}

}  // namespace pastor
