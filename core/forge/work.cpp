#include "core/forge/work.hpp"

#include <fmt/format.h>

#include "core/tasks/untrusted.hpp"

namespace pastor {
namespace {

constexpr const char* kNoRewriting =
    "Add to the commits that are there. Never amend, rebase or reset them, since pastor does not "
    "push with force.";

std::string prompt_for_failures(const std::vector<CiFailure>& failures, bool with_logs) {
    std::string text =
        "\nCI has failed on its latest commit. Fix the cause. Do not weaken or delete a test to "
        "that end.\n";
    for (const CiFailure& failure : failures) {
        text += fmt::format("\nThis check failed: {}\n", printable_line(clip(failure.name, 100)));
        if (!failure.same_as.empty()) {
            text += fmt::format("It has the same errors as {}.\n",
                                printable_line(clip(failure.same_as, 100)));
        } else if (with_logs && !failure.log.empty()) {
            text += quote_untrusted("The part of its log that matters", failure.log);
        }
    }
    return with_logs ? text
                     : text +
                           "\nYou get no log, since anyone may have written in that. Run the same "
                           "tests yourself.\n";
}

}  // namespace

RoundCause Work::cause() const {
    if (merges) {
        return RoundCause::conflict;
    }
    return failures.empty() ? RoundCause::comment : RoundCause::ci;
}

std::string Work::subject() const {
    Strings parts;
    if (merges) {
        parts.emplace_back("a conflict");
    }
    if (!failures.empty()) {
        parts.emplace_back("failed CI");
    }
    if (!comments.empty()) {
        parts.push_back(comments.size() == 1 ? "a comment"
                                             : fmt::format("{} comments", comments.size()));
    }
    return join(parts, " and ");
}

std::string prompt_for_comments(const std::vector<Comment>& comments) {
    constexpr std::size_t kMaxChars = 500'000;
    std::string text;
    for (const Comment& said : comments) {
        std::string place;
        if (!said.path.empty()) {
            place = fmt::format(", about {}{}", printable_line(clip(said.path, 300)),
                                said.line > 0 ? fmt::format(" line {}", said.line) : "");
        }
        text += fmt::format("\n{}, who has write access to the repo, says{}:\n{}\n",
                            printable_line(said.author), place,
                            printable(clip(trim(replace_all(said.text, "\r\n", "\n")),
                                           kMaxChars / comments.size())));
    }
    return text;
}

std::string prompt_for_work(const Thread& thread, const Work& work, bool with_logs,
                            bool has_moved) {
    if (!thread.pull) {
        return fmt::format("There is news on #{}, which this task is for.\n{}", thread.number,
                           prompt_for_comments(work.comments));
    }
    std::string text = fmt::format("Your workspace has the commits of pull request #{}{}.\n",
                                   thread.number, has_moved ? ", some of which are not yours" : "");
    if (work.merges) {
        text += fmt::format(
            "\nIt conflicts with its base, {}. pastor has begun to merge that in, and `git status` "
            "lists the conflicts. Resolve each so that the work of both sides is kept, and `git "
            "add` the file. Do not abort the merge.\n",
            printable_line(thread.pull->base_branch));
    }
    if (!work.failures.empty()) {
        text += prompt_for_failures(work.failures, with_logs);
    }
    return fmt::format(
        "{}{}\n{} pastor pushes your work there, and posts your summary as the reply, so say what "
        "you did about each point.\n",
        text, prompt_for_comments(work.comments), kNoRewriting);
}

std::string prompt_for_adoption(std::int64_t number) {
    return fmt::format(
        "Your workspace has the commits of pull request #{}, and pastor pushes your work there. "
        "{}\n",
        number, kNoRewriting);
}

}  // namespace pastor
