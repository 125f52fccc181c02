#pragma once

#include "runner/guard/guard.hpp"
#include "runner/site.hpp"

namespace pastor {

/// The keeper's side of a guarded round: it has the walls raised, decides whether those that stand
/// are enough, and posts the guard. The agent starts only after all three.
class Enclosure {
public:
    /// Gives `site` its temp folder.
    Enclosure(Loop& loop, const Plan& plan, RoundFolder folder, Site& site);

    /// Starts, with `spawn`, the process that will become the agent, and waits until its walls
    /// stand. Fills in the site's `walls`, and says what is missing that the round cannot do
    /// without.
    std::optional<Lack> raise(const Launch& agent, bool on_head_machine,
                              const std::function<void(const Launch&)>& spawn);

    void post_guard(SessionHost& host, Session& session);

    /// Lets the agent start.
    void release();

    /// Null on a machine that cannot run it.
    Guard* guard() { return guard_ ? &*guard_ : nullptr; }

    Ruling foresee(const Strings& words, const fs::path& cwd) const;

private:
    std::optional<Lack> lack() const;

    Loop& loop_;
    const Plan& plan_;
    RoundFolder folder_;
    Site& site_;
    Fd stage_;
    Fd listener_;
    std::optional<Judge> judge_;
    std::optional<Lookout> lookout_;
    std::optional<Guard> guard_;
};

}  // namespace pastor
