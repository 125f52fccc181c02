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

/// A commit on top of `code`, with exactly the tests that `tests` has.
std::string with_tests_of(const Git& indexed, const std::string& code, const std::string& tests,
                          const Strings& patterns, const std::string& prefix) {
    const Strings changes = differences_in(indexed, code, tests, patterns, prefix);
    std::string entries;
    for (std::size_t at = 0; at + 1 < changes.size(); at += 2) {
        const Strings fields = split(changes[at], ' ');
        entries += fmt::format("{} {}\t{}", fields.at(1), fields.at(3), changes[at + 1]) + '\0';
    }
    indexed({"read-tree", code});
    indexed.reading(std::string_view(entries))({"update-index", "-z", "--index-info"});
    return commit_as_pastor(indexed, indexed({"write-tree", "--missing-ok"}), "Swap the tests",
                            code);
}

}  // namespace

std::string commit_to_check(const Git& own, const fs::path& scratch_index, const Plan& plan,
                            const std::string& prefix) {
    const Change& change = plan.change.value();
    const CheckRun& run = plan.check.value();
    const Git indexed = own.with("GIT_INDEX_FILE", scratch_index);
    switch (run.subject) {
        case CheckSubject::base:
            return change.base;
        case CheckSubject::old_tests:
            return with_tests_of(indexed, change.tip, change.foundation, run.tests, prefix);
        case CheckSubject::new_tests:
            return with_tests_of(indexed, change.foundation, change.tip, run.tests, prefix);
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
    event::TestsCompared compared;
    bool has_new = false;
    for (std::size_t at = 0; at + 1 < changes.size(); at += 2) {
        has_new = has_new || !changes[at].ends_with('D');
        if (!changes[at].ends_with('A') && compared.changed.size() < kMostNamedTests) {
            compared.changed.push_back(printable_line(changes[at + 1]));
        }
    }
    compared.tests_a_fix =
        has_new &&
        differences_in(own, change.foundation, change.tip, {}, "").size() > changes.size();
    return compared;
}

}  // namespace pastor
