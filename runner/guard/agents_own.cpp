#include "runner/guard/agents_own.hpp"

#include <unistd.h>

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

bool AgentsOwn::claims(Start& start) {
    if (!adapter_for(plan_.kind).converses()) {
        return std::exchange(starting_, false);
    }
    if (starting_ && shares_input(start) && !start.caller.lineage().empty()) {
        agents_.insert(start.caller.lineage()[0].identity());
        return true;
    }
    // Nothing that a chore reads can be written in read-only mode. In any other, a shell's
    // start-up files or the repo's config could make it run what the model likes.
    const bool read_only = plan_.mode == Mode::read_only;
    const auto thread = find_process(start.notice.thread);
    if (thread && thread->only_forked && agents_.contains(thread->parent)) {
        // Every thread but a process's first also counts as only forked.
        const auto& line = start.caller.lineage();
        if (line.size() > 1 && line[0].only_forked &&
            contains(agents_, std::pair<const pid_t, std::uint64_t>(line[1].identity()))) {
            const Errand errand = session_.errand_of(start.argv);
            if (errand == Errand::login || (errand == Errand::chore && read_only)) {
                chores_.insert(line[0].identity());
            }
            return true;
        }
    }
    return starting_ && read_only;
}

}  // namespace pastor
