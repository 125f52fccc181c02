#include "runner/workspace/collect.hpp"

#include <fcntl.h>

#include "core/base/error.hpp"
#include "core/tasks/commit_message.hpp"
#include "core/tasks/summary.hpp"
#include "core/tasks/untrusted.hpp"
#include "runner/workspace/diff.hpp"
#include "runner/workspace/filters.hpp"
#include "runner/workspace/leftovers.hpp"

namespace pastor {
namespace {

constexpr Seconds kSigningTimeout{5};
constexpr std::size_t kMostSentences = 10;

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

/// They have a task's file names in them.
Strings fit_to_show(Strings sentences, const Redactor& redactor) {
    if (const std::size_t count = sentences.size(); count > kMostSentences) {
        sentences.resize(kMostSentences);
        sentences.push_back(fmt::format("There are {} more of these.", count - kMostSentences));
    }
    for (auto& sentence : sentences) {
        sentence = clip(printable_line(trim(redactor(sentence))), 500);
    }
    return sentences;
}

Strings sentences_on(const StringMap& unpushed_submodules) {
    Strings sentences;
    for (const auto& [path, commit] : unpushed_submodules) {
        sentences.push_back(fmt::format(
            "The submodule {} is at {:.12}, a commit that was not pushed.", path, commit));
    }
    return sentences;
}

/// What a task leaves uncommitted is kept as a commit that its checkout never has. Without that as
/// a parent, later work could not be pushed on top of it.
void build_on_kept_commit(const View& view, Snapshot& snapshot) {
    const std::string& kept = view.record().kept;
    const Git git = view.objects();
    const auto holds = [&](const std::string& commit, const std::string& ancestor) {
        return git.ask({"merge-base", "--is-ancestor", ancestor, commit}).has_value();
    };
    Strings& parents = snapshot.parents;
    if (kept.empty() || parents.empty() || !git.commit(kept) ||
        std::any_of(parents.begin(), parents.end(),
                    [&](const std::string& parent) { return holds(parent, kept); })) {
        return;
    }
    std::erase_if(parents, [&](const std::string& parent) { return holds(kept, parent); });
    parents.insert(parents.begin(), kept);
}

/// The tip that the last collection made, if it has just what the snapshot has.
std::optional<std::string> earlier_tip(const View& view, const Snapshot& snapshot) {
    if (!fs::exists(view.folder().repository() / kTipRef)) {
        return std::nullopt;
    }
    Strings words =
        split(view.own()({"log", "-1", "--no-show-signature", "--format=%H %T %P", kTipRef}), ' ');
    const std::string tip = words.at(0);
    const bool has_same_parents = Strings{tip} == snapshot.parents ||
                                  Strings(words.begin() + 2, words.end()) == snapshot.parents;
    return words.at(1) == snapshot.tree && has_same_parents ? std::optional(tip) : std::nullopt;
}

/// Such as "Change export.py and README.md".
std::string subject_from_files(const View& view, const Snapshot& snapshot) {
    const Git git = view.objects();
    const Strings changes =
        git.list({"diff-tree", "-r", "-z", "--name-status",
                  snapshot.parents.empty() ? git({"hash-object", "-t", "tree", "/dev/null"})
                                           : snapshot.parents[0],
                  snapshot.tree});
    std::set<std::string> kinds;
    Strings files;
    for (std::size_t at = 0; at + 1 < changes.size(); at += 2) {
        kinds.insert(changes[at]);
        files.push_back(fs::path(changes[at + 1]).filename());
    }
    const auto are_all = [&](const char* kind) {
        return kinds.size() == 1 && kinds.contains(kind);
    };
    return (are_all("A") ? "Add " : are_all("D") ? "Remove " : "Change ") + some_of(files);
}

/// A forge acts on a commit's message once that is merged, so any order in it is defused.
std::string message_for(const View& view, const Snapshot& snapshot, const Redactor& redactor,
                        const std::string& subject) {
    std::string line = subject;
    if (line.empty() && snapshot.parents.size() > 1 && !view.record().pushed.empty()) {
        line = "Merge the base branch, and resolve its conflicts";
    } else if (line.empty()) {
        line = snapshot.parents.size() > 1 ? fmt::format("Merge {:.12}", snapshot.parents[1])
                                           : subject_from_files(view, snapshot);
    }
    line = clip(printable_line(redactor(line)), kMaxSummaryTitleChars);
    return command_in(line) ? defused(line) : line;
}

/// Its parent, or a commit on top of that with whatever was not committed.
std::string commit_snapshot(const View& view, Snapshot& snapshot, const Redactor& redactor,
                            const std::string& subject) {
    if (snapshot.parents.size() == 1 &&
        snapshot.tree == view.objects()({"rev-parse", snapshot.parents[0] + "^{tree}"})) {
        return snapshot.parents[0];
    }
    StringMap identity = view.record().identity;
    identity.insert({{"user.name", "pastor"}, {"user.email", "pastor@localhost"}});
    const auto as_author = [&](const Git& git) {
        return git.setting("user.name", identity["user.name"])
            .setting("user.email", identity["user.email"]);
    };
    Strings command{"commit-tree", snapshot.tree, "-m",
                    message_for(view, snapshot, redactor, subject)};
    for (const auto& parent : snapshot.parents) {
        command.insert(command.end(), {"-p", parent});
    }
    const auto earlier = earlier_tip(view, snapshot);
    if (!view.users().is_on("commit.gpgsign")) {
        return earlier ? *earlier : as_author(view.objects())(command);
    }
    std::string why = "your key signs nothing that comes from a sandbox";
    if (!view.record().is_enclosed) {
        if (earlier &&
            view.own()({"cat-file", "commit", *earlier}).find("\ngpgsig") != std::string::npos) {
            return *earlier;
        }
        Strings signing = command;
        signing.emplace_back("-S");
        const Captured result = as_author(Git::as_user(view.path(), view.environment()))
                                    .configured_by(users_settings(view.folder().repository()))
                                    .within(kSigningTimeout)
                                    .attempt(signing);
        if (result.succeeded) {
            return std::string(trim(result.output));
        }
        why = result.errors.empty() ? "the key is locked" : std::string(first_line(result.errors));
    }
    snapshot.remarks.push_back(
        fmt::format("Its last commit is not signed ({}); `git commit --amend --no-edit -S` signs "
                    "it once it is kept.",
                    why));
    return earlier ? *earlier : as_author(view.objects())(command);
}

/// Copies, so that the change outlasts whatever becomes of the task's objects.
void store(const View& view, const std::string& tip) {
    const Git own = view.own();
    const WorkspaceRecord& record = view.record();
    if (own.commit(kTipRef) == tip) {
        return;
    }
    fs::remove(view.folder().bundle());
    std::string wanted = tip + "\n";
    for (const auto& known : {record.base, record.trusted}) {
        wanted += known.empty() ? "" : "^" + known + "\n";
    }
    const fs::path pack = view.path() / "change.pack";
    // A partial clone lacks some of what its remote has.
    view.objects()
        .reading(std::string_view(wanted))
        .write_to(
            open_file(pack, O_WRONLY | O_CREAT).get(),
            {"pack-objects", "--quiet", "--revs", "--window=0", "--missing=allow-any", "--stdout"});
    own.reading(open_file(pack, O_RDONLY))({"index-pack", "--stdin", "--fsck-objects"});
    own.reading(std::string_view(wanted))({"rev-list", "--objects", "--quiet", "--stdin"});
    // A collection that was killed may have left its lock, and no other is running.
    fs::remove(view.folder().repository() / fmt::format("{}.lock", kTipRef));
    own.durably()({"update-ref", kTipRef, tip});
}

/// A file that git-crypt would have encrypted, say.
std::optional<std::string> unfiltered_file(const View& view) {
    const Strings withheld = withheld_filters(view.record(), view.users());
    if (withheld.empty() || view.record().base.empty()) {
        return std::nullopt;
    }
    const std::string changed = view.own()
                                    .require({"diff-tree", "-r", "-z", "--name-only",
                                              "--diff-filter=d", view.record().base, kTipRef})
                                    .output;
    const Strings found = view.files()
                              .reading(std::string_view(changed))
                              .list({"check-attr", "-z", "--stdin", "filter"});
    for (std::size_t at = 0; at + 2 < found.size(); at += 3) {
        if (contains(withheld, found[at + 2])) {
            return found[at];
        }
    }
    return std::nullopt;
}

void count_untracked(const Strings& paths, event::Changed& changed) {
    std::map<std::string, int> folders;
    for (const auto& path : paths) {
        ++folders[contains(path, '/') ? path.substr(0, path.find('/')) : "."];
    }
    changed.untracked = std::ssize(paths);
    if (!folders.empty()) {
        changed.untracked_in =
            std::max_element(folders.begin(), folders.end(), [](const auto& a, const auto& b) {
                return a.second < b.second;
            })->first;
    }
}

}  // namespace

Collected collect(const View& view, const Redactor& redactor, const std::string& subject) {
    const WorkspaceRecord& record = view.record();
    Snapshot snapshot = take_snapshot(view);
    const Leftovers leftovers = find_leftovers(view, snapshot);
    const std::size_t own_parents = snapshot.parents.size();
    build_on_kept_commit(view, snapshot);
    // To join the kept commit is not a merge that anyone asked for.
    const std::string title = subject.empty() && snapshot.parents.size() > own_parents
                                  ? subject_from_files(view, snapshot)
                                  : subject;
    const bool is_empty = record.source.empty() && fs::is_empty(record.checkout);
    const std::string tip = is_empty ? "" : commit_snapshot(view, snapshot, redactor, title);

    Collected collected;
    event::Changed& changed = collected.changed;
    if (tip == record.base) {
        fs::remove(view.folder().repository() / kTipRef);
    } else {
        store(view, tip);
        Diff diff = make_diff(view, redactor);
        changed.tip = tip;
        changed.stat = std::move(diff.stat);
        changed.has_secrets = diff.has_secrets;
        collected.diff = std::move(diff.patch);
        if (const auto file = unfiltered_file(view)) {
            snapshot.remarks.push_back(fmt::format(
                "{} has a git filter that no sandbox runs, so it is taken as it was written.",
                *file));
            changed.has_secrets = true;
        }
    }
    append(snapshot.unsaved, leftovers.unsaved);
    changed.unsaved = fit_to_show(snapshot.unsaved, redactor);
    changed.unpushed_submodules = fit_to_show(keys_of(leftovers.unpushed_submodules), redactor);
    count_untracked(snapshot.untracked, changed);
    changed.untracked_in = printable_line(redactor(changed.untracked_in));

    append(snapshot.remarks, leftovers.remarks);
    append(snapshot.remarks, sentences_on(leftovers.unpushed_submodules));
    Strings remarks = changed.unsaved;
    append(remarks, fit_to_show(snapshot.remarks, redactor));
    for (const auto& remark : remarks) {
        changed.stat += remark + "\n";
    }
    changed.any = !changed.tip.empty() || !remarks.empty();

    return collected;
}

Strings unsaved_work(const View& view, const Redactor& redactor) {
    Snapshot snapshot = take_snapshot(view);
    const Leftovers leftovers = find_leftovers(view, snapshot);
    build_on_kept_commit(view, snapshot);
    if (!earlier_tip(view, snapshot)) {
        snapshot.unsaved.push_back(
            fmt::format("{} has changed since it was collected.", view.record().checkout));
    }
    append(snapshot.unsaved, leftovers.unsaved);
    append(snapshot.unsaved, sentences_on(leftovers.unpushed_submodules));
    return fit_to_show(snapshot.unsaved, redactor);
}

}  // namespace pastor
