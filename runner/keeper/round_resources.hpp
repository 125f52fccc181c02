#pragma once

#include "runner/round/journal.hpp"
#include "runner/sandbox/probe.hpp"
#include "runner/sandbox/sandboxed.hpp"

namespace pastor {

/// Where a round works: its login, its workspace and its sandbox, from before the agent starts
/// until its processes are gone.
class RoundResources {
public:
    RoundResources(Plan& plan, const RoundFolder& folder)
        : plan_(plan),
          folder_(folder),
          own_folder_(folder.claims(), plan.task),
          workspace_folder_(folder.claims(), plan.workspace_owner()) {}

    /// Throws an `Error` with the code `lacking` or `logged_out` if another machine might do.
    void prepare(bool on_head_machine);

    Launch& launch() { return launch_; }
    Sandboxed* sandboxed() { return sandboxed_ ? &*sandboxed_ : nullptr; }
    std::optional<Checkout> checkout() const;
    bool has_changes_to_collect() const { return workspace_ && !plan_.only_looks(); }
    /// For an agent with a provider; in a sandbox, only once that has started.
    Fd take_gateway_listener();

    /// Once every process is gone. Returns the round's end if it passed a limit unnoticed.
    std::optional<event::Ended> tear_down(Journal& journal);

private:
    void enter_workspace();
    void prepare_agent();

    Plan& plan_;
    const RoundFolder& folder_;
    WorkspaceFolder own_folder_;
    WorkspaceFolder workspace_folder_;
    std::optional<Canaries> canaries_;
    Launch launch_;
    Fd gateway_listener_;
    std::optional<WorkspaceRecord> workspace_;
    std::optional<Sandboxed> sandboxed_;
};

}  // namespace pastor
