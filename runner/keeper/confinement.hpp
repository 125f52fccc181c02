#pragma once

#include "runner/guard/guard.hpp"
#include "runner/sandbox/sandboxed.hpp"
#include "runner/walls/git_copy_watch.hpp"
#include "runner/walls/gpg_home.hpp"
#include "runner/walls/hints.hpp"

namespace pastor {

/// The keeper's side of a round that is guarded or sandboxed: it has the walls raised, decides
/// whether those that stand are enough, and starts the guard. The agent starts only after all
/// three.
class Confinement {
public:
    /// Starts a program as the round's process tree, and returns its id.
    using StartTree = std::function<pid_t(const Launch&)>;

    /// Gives the agent's context its temp folder. `sandboxed` is null below that level.
    Confinement(Loop& loop, const Plan& plan, Launch& agent, Sandboxed* sandboxed);

    /// Starts the process that will become the agent, and waits until its walls stand. Fills in
    /// the context's `walls`, and throws an `Error` with the code `lacking` if they are not enough.
    void raise(bool on_head_machine, const StartTree& start_tree);

    void start_guard(SessionHost& host, Session& session);

    /// Lets the agent start.
    void release();

    /// Once every process is gone.
    void tidy();

    /// Null if the round has none.
    Guard* guard() { return guard_ ? &*guard_ : nullptr; }
    /// Null until the guard has started.
    Hints* hints() { return hints_ ? &*hints_ : nullptr; }

    Ruling predict(const Strings& words, const fs::path& cwd) const;

private:
    void start_stage(const Layout& layout, const StartTree& start_tree);
    void require_enough() const;

    Loop& loop_;
    const Plan& plan_;
    Launch& agent_;
    RoundContext& context_;
    Sandboxed* sandboxed_;
    /// A sandbox's init ends it when this closes.
    Fd stage_;
    pid_t stage_process_ = 0;
    Fd listener_;
    std::optional<GitCopies> git_copies_;
    std::optional<GitCopyWatch> git_copy_watch_;
    std::optional<Judge> judge_;
    std::optional<RepoInspector> inspector_;
    std::optional<Guard> guard_;
    std::optional<GpgHome> gpg_home_;
    std::optional<Hints> hints_;
};

}  // namespace pastor
