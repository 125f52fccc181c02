#pragma once

#include "runner/round/journal.hpp"
#include "runner/sandbox/probe.hpp"
#include "runner/sandbox/sandboxed.hpp"
#include "runner/workspace/overlay.hpp"

namespace pastor {

/// Where a round works: its login, its workspace and its sandbox, from before the agent starts
/// until its processes are gone.
class RoundResources {
public:
    RoundResources(Plan& plan, const RoundFolder& folder)
        : plan_(plan),
          folder_(folder),
          own_folder_(folder.claims(), plan.task),
          workspace_folder_(WorkspaceFolder::of(folder.claims(), plan)) {}

    /// Finds the agent, and any workspace that an earlier round left. Throws an `Error` with the
    /// code `lacking` or `logged_out` if another machine might do, and so does `prepare`.
    void look(bool on_head_machine);

    bool needs_workspace() const {
        return plan_.containment.level != Isolation::none && !workspace_;
    }
    /// For a new workspace, which is given to `take` when it is ready.
    std::optional<Overlay>& overlay() { return overlay_; }
    void take(WorkspaceRecord workspace) { workspace_ = std::move(workspace); }

    /// Lays out all else that the agent needs. Returns what the task goes without.
    Strings prepare();
    const std::map<std::string, Service>& services() const { return recipe_.services; }

    /// Once the agent has started, so that it need not wait for the disk.
    void sync_new_workspace() const;

    Launch& launch() { return launch_; }
    Sandboxed* sandboxed() { return sandboxed_ ? &*sandboxed_ : nullptr; }
    std::optional<Checkout> checkout() const;
    bool has_changes_to_collect() const {
        return workspace_ && !plan_.only_looks() && !plan_.sets_up && !plan_.is_scratch;
    }
    /// For an agent with a provider; in a sandbox, only once that has started.
    Fd take_gateway_listener();

    /// Once every process is gone. Returns the round's end if it passed a limit unnoticed.
    std::optional<event::Ended> tear_down(Journal& journal);

private:
    void enter_workspace();
    void hide_made_files();
    void prepare_services();
    void prepare_agent();
    void brief_agent(const Recipe& repos);

    Plan& plan_;
    const RoundFolder& folder_;
    WorkspaceFolder own_folder_;
    WorkspaceFolder workspace_folder_;
    std::optional<Canaries> canaries_;
    Launch launch_;
    Fd gateway_listener_;
    std::optional<Engine> engine_;
    std::optional<WorkspaceRecord> workspace_;
    std::optional<Overlay> overlay_;
    Recipe recipe_;
    std::optional<Sandboxed> sandboxed_;
    bool has_conversation_ = false;
};

}  // namespace pastor
