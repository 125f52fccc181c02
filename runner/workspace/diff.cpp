#include "runner/workspace/diff.hpp"

#include <fmt/core.h>

#include "core/protocol/frames.hpp"

namespace pastor {

namespace {

/// Looking for a file that was moved and edited takes loading it whole.
Diff diff_from_base(const View& view, const Git& own, const Redactor& redactor,
                    const std::string& tip, bool has_big_files) {
    const std::string& start = view.record().base;
    const std::string base =
        start.empty() ? own({"hash-object", "-t", "tree", "/dev/null"}) : start;
    const std::string renames = has_big_files ? "-M100%" : "-M";
    Diff diff;
    diff.stat = redactor(first_chars(
        own.attempt({"diff-tree", "-r", renames, "--stat=120,80,100", "--summary", base, tip},
                    kMaxDiffBytes)
            .output,
        12'000));
    Captured patch = own.attempt({"diff-tree", "--patch", renames, base, tip}, kMaxDiffBytes);
    if (!patch.succeeded || patch.output.size() >= kMaxDiffBytes) {
        const bool is_long = patch.output.size() >= kMaxDiffBytes;
        patch.output.erase(patch.output.rfind('\n') + 1);
        patch.output += fmt::format(
            "[pastor: {}; keep it as a branch to see the rest]\n",
            is_long ? "the diff goes on past 8 MiB" : "git could not make all of the diff");
    }
    diff.patch = redactor(patch.output);
    return diff;
}

}  // namespace

Diff make_diff_to_tree(const View& view, const Redactor& redactor, const std::string& tree) {
    return diff_from_base(view, view.objects(), redactor, tree, true);
}

Diff make_diff(const View& view, const Redactor& redactor) {
    const Git own = view.own();
    // With those of the tasks that it builds on, which would be pushed with it.
    const std::string& known = view.record().known_commit();
    const std::string commits = known.empty() ? kTipRef : known + ".." + kTipRef;
    const bool has_big_files =
        contains(own({"rev-list", "--objects", "--quiet", "--filter-print-omitted",
                      fmt::format("--filter=blob:limit={}", view.big_file_bytes()), commits}),
                 '~');
    Diff diff = diff_from_base(view, own, redactor, kTipRef, has_big_files);

    // A secret that one commit adds and the next removes would be pushed all the same.
    const Captured history =
        has_big_files ? Captured{}
                      : own.attempt({"log", "--patch", "--text", "--unified=0", "--diff-filter=d",
                                     "--no-ext-diff", "--no-textconv", "--no-show-signature",
                                     "--no-color", "--format=medium", commits},
                                    kMaxDiffBytes);
    diff.has_secrets = !history.succeeded || history.output.size() >= kMaxDiffBytes ||
                       redactor(history.output) != history.output;
    return diff;
}

}  // namespace pastor
