#pragma once

#include "runner/prepare/cache.hpp"
#include "runner/prepare/setup_run.hpp"
#include "runner/workspace/check_out.hpp"
#include "runner/workspace/overlay.hpp"

namespace pastor {

/// Makes a task's first workspace, ready to work in: from a prepared copy if the machine has one,
/// else by running the set-up and keeping the result for the next task.
class Preparer {
public:
    struct Handlers {
        std::function<void(WorkspaceRecord, const Strings& warnings)> ready;
        std::function<void(const event::Ended&)> failed;
    };

    /// `overlay` is mounted if the workspace is to be one.
    Preparer(Loop& loop, const Plan& plan, const RoundFolder& round, const StringMap& login,
             Journal& journal, std::optional<Overlay>& overlay, Handlers handlers);

    /// Unless there is a set-up to run or to wait for, a handler runs before this returns.
    void start(bool on_head_machine);

    void obey(const Order& order);
    void stop(const event::Ended& why);

private:
    void choose();
    /// Ends a check whose change would replace a dependency with its own. Returns whether it did.
    bool refuse_doctored(const PreparedCopy& prepared);
    bool may_overlay();
    void await_lock();
    void build(const PreparedCopy& into, const std::string& commit);
    void store();
    void use(const PreparedCopy& prepared, const PreparedManifest& manifest, bool is_cached);
    void finish();
    void fail(const event::Ended& why);
    void or_fail(const Callback& work);

    Loop& loop_;
    const Plan& plan_;
    RoundFolder round_;
    const StringMap& login_;
    Journal& journal_;
    std::optional<Overlay>& overlay_;
    Handlers handlers_;
    bool on_head_machine_ = false;

    std::optional<NewWorkspace> workspace_;
    Recipe recipe_;
    std::optional<bool> may_overlay_;
    std::string key_;
    Timer retry_;
    bool has_waited_ = false;
    std::optional<PreparedCache::Lock> lock_;

    /// While one is being made.
    PreparedCopy building_;
    WorkspaceRecord scratch_;
    StringMap secrets_;
    std::optional<SetupRun> run_;
    std::optional<event::Ended> stopped_;
};

}  // namespace pastor
