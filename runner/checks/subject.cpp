#include "runner/checks/subject.hpp"

#include <fmt/core.h>

namespace pastor {
namespace {

constexpr std::size_t kMostNamedTests = 20;

/// Pairs of ":MODE MODE ID ID STATUS" and a path.
Strings differences_in(const Git& own, const std::string& from, const std::string& to,
                       const Strings& patterns, const std::string& prefix) {
    Strings command{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none",
                    from,        to,   "--"};
    for (const auto& pattern : patterns) {
        command.push_back(fmt::format(":(glob){}{}", prefix, pattern));
    }
    return own.list(command);
}

/// For `update-index --index-info`, to go from one side of the differences to the other.
std::string index_entries(const Strings& differences, bool with_deletions) {
    std::string entries;
    for (std::size_t at = 0; at + 1 < differences.size(); at += 2) {
        if (with_deletions || !differences[at].ends_with('D')) {
            const Strings fields = split(differences[at], ' ');
            entries +=
                fmt::format("{} {}\t{}", fields.at(1), fields.at(3), differences[at + 1]) + '\0';
        }
    }
    return entries;
}

std::string commit_on(const Git& indexed, const std::string& code, std::string_view entries) {
    indexed({"read-tree", code});
    indexed.reading(entries)({"update-index", "-z", "--index-info"});
    return commit_as_pastor(indexed, indexed({"write-tree", "--missing-ok"}), "Swap the tests",
                            code);
}

}  // namespace

std::string commit_to_check(const Git& own, const fs::path& scratch_index, const Plan& plan,
                            const std::string& prefix) {
    const Change& change = plan.change.value();
    const CheckRun& run = plan.check.value();
    const Git indexed = own.with("GIT_INDEX_FILE", scratch_index);
    const auto tests = [&](const std::string& from, const std::string& to) {
        return differences_in(own, from, to, run.tests, prefix);
    };
    switch (run.subject) {
        case CheckSubject::base:
            return change.base;
        case CheckSubject::old_tests:
            // As before the whole chain; but a test that this task has changed, as it found it.
            return commit_on(indexed, change.tip,
                             index_entries(tests(change.tip, change.foundation), true) +
                                 index_entries(tests(change.tip, change.base), false));
        case CheckSubject::new_tests:
            return commit_on(indexed, change.foundation,
                             index_entries(tests(change.foundation, change.tip), true));
        case CheckSubject::change:
            break;
    }
    return change.tip;
}

std::optional<event::TestsCompared> compare_tests(const Git& own, const Plan& plan,
                                                  const std::string& prefix) {
    const Change& change = plan.change.value();
    const CheckRun& run = plan.check.value();
    if (run.subject != CheckSubject::change || run.tests.empty() || change.base.empty()) {
        return std::nullopt;
    }
    // From the foundation, since keeping a change keeps what its parents did to the tests too.
    const Strings changes = differences_in(own, change.foundation, change.tip, run.tests, prefix);
    bool has_new = false;
    for (std::size_t at = 0; at < changes.size(); at += 2) {
        has_new = has_new || !changes[at].ends_with('D');
    }
    event::TestsCompared compared;
    compared.tests_a_fix =
        has_new &&
        differences_in(own, change.foundation, change.tip, {}, "").size() > changes.size();
    const Strings its_own = change.base == change.foundation
                                ? Strings{}
                                : differences_in(own, change.base, change.tip, run.tests, prefix);
    for (const Strings* list : {&its_own, &changes}) {
        for (std::size_t at = 0; at + 1 < list->size() && compared.changed.size() < kMostNamedTests;
             at += 2) {
            if (const std::string path = printable_line((*list)[at + 1]);
                !(*list)[at].ends_with('A') && !contains(compared.changed, path)) {
                compared.changed.push_back(path);
            }
        }
    }
    return compared;
}

}  // namespace pastor
