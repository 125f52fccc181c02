#include "agents/enforcement/modes.hpp"

#include "agents/enforcement/commands.hpp"

namespace pastor {
namespace {

constexpr const char* kHook = "the keeper's check of each tool call";

Enforcement mode_enforcement(const Setup& setup, const Walls& walls, Strings by, bool has_hook) {
    const bool read_only = setup.mode == Mode::read_only;
    const bool enclosed = setup.containment.enclosed();
    by.emplace_back(has_hook ? kHook : "");
    by.emplace_back(read_only ? "the guard's list of programs" : "");
    by.emplace_back(read_only || !enclosed ? walls.wall_on_writes() + std::string(" on all writes")
                                           : "the sandbox");
    std::erase(by, "");
    Strings gaps;
    if (read_only) {
        gaps.emplace_back(
            "a fetch stores objects and refs, and a program that an allow rule names may read "
            "outside the repo");
    } else {
        gaps.push_back(enclosed ? "within the sandbox, commands and reads are not confined"
                                : workspace_gap(walls));
    }
    if (!setup.provider && adapter_for(setup.kind).traits.resumes) {
        gaps.emplace_back("the file with its login can be written too");
    }
    if (!has_hook && !enclosed) {
        gaps.emplace_back("its own tools may read whatever your user can, through links too");
    }
    return {name_of(setup.mode.value()) + " mode", join(by, ", "), join(gaps, "; ")};
}

}  // namespace

std::string workspace_gap(const Walls& walls) {
    return fmt::format(
        "reads are not confined, and what it leaves in the repo or a tool's cache may be run "
        "later{}{}",
        walls.no_mounts ? ", git's config and hooks included" : "",
        walls.writes_by_mounts ? "; devices and named pipes can be written" : "");
}

std::vector<Enforcement> walled_enforcement(const Setup& setup, const std::optional<Walls>& walls,
                                            const std::string& own_flags, bool has_hook) {
    std::vector<Enforcement> held;
    if (setup.mode.value_or(Mode::full) != Mode::full) {
        held.push_back(mode_enforcement(setup, walls.value_or(Walls{}), {own_flags}, has_hook));
    }
    if (has_hook) {
        held.push_back(
            {"what is allowed and what a person is asked about", kHook,
             "a command that is running can kill that check, which the agent then skips"});
    }
    if (has_hook && has_rule_on_tools(setup.lists.deny)) {
        held.push_back({"denied tools", kHook,
                        "an allowed command, or a search of a folder, may be able to do the same"});
    }
    const auto commands = command_enforcement(setup, walls, "");
    held.insert(held.end(), commands.begin(), commands.end());
    return held;
}

}  // namespace pastor
