#include "runner/guard/agents_own.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/services/supervisor.hpp"

namespace pastor {

bool AgentsOwn::shares_input(const Start& start) {
    struct stat facts {};
    if (::fstat(start.caller.open("", STDIN_FILENO).get(), &facts) != 0) {
        return false;
    }
    const std::pair input{facts.st_dev, facts.st_ino};
    input_ = input_.value_or(input);
    return input_ == input;
}

/// The two starts between the shell that the agent forks and the one that runs its command.
bool AgentsOwn::confines_a_command(Start& start) {
    if ((shells_.empty() && confining_.empty()) || start.caller.lineage().size() < 2) {
        return false;
    }
    const auto& line = start.caller.lineage();
    if (confining_.erase(line[0].identity()) > 0) {
        return true;
    }
    return start.argv.size() == 2 &&
           start.path.ends_with(fmt::format("/{}/{}", plan_.launch, kConfineProgram)) &&
           shells_.erase(line[0].identity()) + shells_.erase(line[1].identity()) > 0 &&
           confining_.insert(line[0].identity()).second;
}

bool AgentsOwn::claims_child(Start& start) {
    const ProcessIdentity child = start.caller.lineage()[0].identity();
    StartPurpose purpose = session_.purpose_of(start.argv);
    purpose = purpose == StartPurpose::unknown && starting_ ? StartPurpose::housekeeping : purpose;
    // Nothing that a chore reads can be written in read-only mode. In any other, a shell's
    // start-up files or the repo's config could make it run what the model likes.
    if (purpose == StartPurpose::login ||
        (purpose == StartPurpose::housekeeping && plan_.mode == Mode::read_only)) {
        housekeeping_.insert(child);
    } else if (plan_.limits_writes() && plan_.mode == Mode::workspace &&
               adapter_for(plan_.kind).traits.holds_rules_itself) {
        if (purpose == StartPurpose::command) {
            shells_.insert(child);
        } else if (start.path.ends_with("/git")) {
            gits_.insert(child);
        }
    }
    return purpose != StartPurpose::unknown;
}

bool AgentsOwn::claims(Start& start) {
    // Nothing tells when any other gets its prompt. `#!/usr/bin/env node` takes it a second start.
    if (const Traits& traits = adapter_for(plan_.kind).traits; !traits.resumes) {
        first_ = first_ != 0 ? first_ : start.notice.thread;
        if (start.notice.thread != first_ ||
            (starting_ && start.argv.size() > 1 && start.argv[1] == kServicesRole &&
             start.path == own_executable().native())) {
            return start.notice.thread == first_;
        }
        const bool first = std::exchange(starting_, false);
        const auto script = std::exchange(script_, {start.notice.thread, first ? start.path : ""});
        return first || (traits.converses && start.argv.size() > 1 &&
                         script == std::pair(start.notice.thread, start.argv[1]));
    }
    if (starting_ && shares_input(start) && !start.caller.lineage().empty()) {
        agents_.insert(start.caller.lineage()[0].identity());
        return true;
    }
    const auto thread = find_process(start.notice.thread);
    if (thread && thread->only_forked && agents_.contains(thread->parent)) {
        // Every thread but a process's first also counts as only forked.
        const auto& line = start.caller.lineage();
        if (line.size() > 1 && line[0].only_forked &&
            contains(agents_, std::pair<const pid_t, std::uint64_t>(line[1].identity()))) {
            return claims_child(start);
        }
    }
    return confines_a_command(start) || (starting_ && plan_.mode == Mode::read_only);
}

}  // namespace pastor
