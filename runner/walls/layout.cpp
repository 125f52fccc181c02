#include "runner/walls/layout.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "runner/walls/git_copies.hpp"
#include "runner/walls/landlock.hpp"
#include "runner/walls/no_touch.hpp"
#include "runner/walls/writable.hpp"

namespace pastor {
namespace {

class CoverPlanner {
public:
    explicit CoverPlanner(const fs::path& workdir) : workspace_(fs::canonical(workdir)) {}

    void hide(const fs::path& folder) {
        const auto real = uncovered(folder);
        if (!real) {
            return;
        }
        if (begins_with(workspace_, *real)) {
            throw Error("agent_refused",
                        "the repo lies in {}, which is pastor's own and closed to a task with "
                        "restrictions",
                        real->string());
        }
        // Among a user's dotfiles, say, where git would take a hidden file for a deleted one.
        if (begins_with(*real, workspace_) && !covers_.hidden.empty() &&
            fs::exists(workspace_ / ".git")) {
            return covers_.read_only.push_back(*real);
        }
        std::erase_if(covers_.hidden, [&](const auto& inner) { return begins_with(inner, *real); });
        covers_.hidden.push_back(*real);
    }

    void protect(const fs::path& path) {
        if (const auto real = uncovered(path); real && !begins_with(workspace_, *real)) {
            covers_.read_only.push_back(*real);
        }
    }

    /// Config is often a link into a folder of dotfiles, and so is a linked connector.
    void protect_link_targets(const fs::path& folder) {
        std::error_code absent;
        for (const auto& entry : fs::directory_iterator(folder, absent)) {
            if (entry.is_symlink(absent)) {
                protect(entry);
            }
        }
    }

    Covers showing(const std::vector<fs::path>& folders) {
        for (const auto& folder : folders) {
            covers_.shown.push_back(fs::canonical(folder));
        }
        return covers_;
    }

    bool is_in_workspace(const fs::path& path) const { return lies_within(path, workspace_); }

private:
    std::optional<fs::path> uncovered(const fs::path& path) const {
        std::error_code absent;
        const fs::path real = fs::canonical(path, absent);
        const bool covered =
            std::any_of(covers_.hidden.begin(), covers_.hidden.end(),
                        [&](const auto& outer) { return begins_with(real, outer); });
        return absent || covered ? std::nullopt : std::optional(real);
    }

    fs::path workspace_;
    Covers covers_;
};

/// In a new program, since a keeper's child may not write its own map of user ids.
bool can_limit_by_mounts() {
    return ::geteuid() != 0 && wait_for(spawn({{own_executable(), "try-mounts"}, {}})) == 0;
}

Covers covers_for(const Plan& plan, const RoundContext& context, const GitCopies* copies,
                  bool on_head_machine) {
    const auto folder = [&](const char* name) {
        return fs::path(variable(plan.head_folders, name));
    };
    const Places head{folder("config"), folder("state"), folder("data")};
    const fs::path programs = own_executable().parent_path();
    CoverPlanner planner(context.workdir);
    planner.hide(programs.parent_path().parent_path());  // ROOT/bin/HASH, beside ROOT/heads.
    for (const fs::path& own : {head.state, head.config, head.data}) {
        std::error_code ignored;
        if (on_head_machine) {
            fs::create_directories(own, ignored);  // Or the task could make it.
        }
        planner.hide(own);
    }
    for (const fs::path& links : {head.config, head.jobs(), head.connectors()}) {
        planner.protect_link_targets(links);
    }
    // A task whose work is pastor's own source may build it.
    if (const fs::path installed = folder("programs");
        on_head_machine && !planner.is_in_workspace(installed)) {
        for (const char* name : {"pastor", "pastor-head", "pastor-runner", "pastor-connector"}) {
            if (::access(installed.c_str(), W_OK) == 0) {
                planner.protect(installed / name);
            }
        }
    }
    for (const auto& file : copies != nullptr ? copies->read_only() : Strings{}) {
        planner.protect(file);
    }
    Covers covers = planner.showing({programs, context.folder});
    for (auto& path : no_touch_paths(plan, context)) {
        if (lies_within(context.workdir, path) && plan.containment.level != Isolation::none) {
            throw Error("lacking", "no_touch names {}, which holds the task's own workspace", path);
        }
        covers.read_only.push_back(std::move(path));
    }
    return covers;
}

}  // namespace

PASTOR_JSON_FIELDS(Covers, hidden, read_only, shown, opened, replaced)
PASTOR_JSON_FIELDS(InsideSandbox, workdir, task, cpus, most_processes, git_config, has_gateway,
                   forbids_user_namespaces)
PASTOR_JSON_FIELDS(Layout, covers, writable, per_command, guarded, inside, by_mounts)

bool needs_read_only_box(const Plan& plan, const fs::path& workspace) {
    return plan.limits_writes() && !landlock_can_grant({workspace});
}

Layout lay_out(const Plan& plan, const RoundContext& context, const AgentNeeds& needs,
               const GitCopies* copies, bool on_head_machine) {
    Layout layout{
        plan.containment.enclosed() ? Covers{} : covers_for(plan, context, copies, on_head_machine),
        {},
        adapter_for(plan.kind).traits.holds_rules_itself};
    if (plan.limits_writes()) {
        layout.writable = writable_paths(plan, context);
    }
    if (!plan.containment.enclosed()) {
        layout.covers.opened.push_back(fs::canonical(context.out()));
    }
    if (copies != nullptr) {
        layout.covers.replaced = copies->replaced();
        layout.covers.opened.push_back(copies->folder());
        layout.writable.value().push_back(copies->folder());
    }
    for (const Mount& mount : layout.per_command ? std::vector<Mount>{} : needs.mounts) {
        if (mount.writable && layout.writable) {
            layout.writable->push_back(plan.containment.enclosed() ? mount.inside : mount.outside);
        }
        if (mount.outside == context.home || mount.outside == context.conversation) {
            layout.covers.opened.push_back(fs::canonical(mount.outside));
        }
    }
    // A named home would outlast the round, and must be writable for the agent.
    layout.by_mounts =
        plan.containment.enclosed()
            ? needs_read_only_box(plan, context.workdir) && !plan.containment.sandbox.home
            : layout.writable && !landlock_can_grant(*layout.writable) && can_limit_by_mounts();
    return layout;
}

}  // namespace pastor
