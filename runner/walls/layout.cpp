#include "runner/walls/layout.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/places.hpp"
#include "core/base/process.hpp"
#include "profiles/modes/modes.hpp"
#include "runner/walls/no_touch.hpp"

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

Covers covers_for(const Plan& plan, const Site& site, bool on_head_machine) {
    const auto folder = [&](const char* name) {
        return fs::path(variable(plan.head_folders, name));
    };
    const Places head{folder("config"), folder("state"), folder("data")};
    const fs::path programs = own_executable().parent_path();
    CoverPlanner planner(site.workdir);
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
    Covers covers = planner.showing({programs, site.folder});
    for (auto& path : no_touch_paths(plan, site)) {
        if (lies_within(site.workdir, path) && plan.containment.level != Isolation::none) {
            throw Error("lacking", "no_touch names {}, which holds the task's own workspace", path);
        }
        covers.read_only.push_back(std::move(path));
    }
    return covers;
}

/// The folder that a file such as `.git` or `commondir` points to; else `otherwise`.
fs::path pointed_to(const fs::path& file, std::string_view label, const fs::path& otherwise) {
    const std::string text = fs::is_regular_file(file) ? read_file(file, 1 << 20).value_or("") : "";
    return !text.empty() && text.starts_with(label)
               ? file.parent_path() / trim(text.substr(label.size()))
               : otherwise;
}

/// Not `.git` itself: whoever can make a file there can replace the config.
Strings what_a_fetch_writes(const fs::path& repo) {
    const fs::path own = pointed_to(repo / ".git", "gitdir:", repo / ".git");
    const fs::path common = pointed_to(own / "commondir", "", own);

    return {own / "FETCH_HEAD", common / "objects", common / "refs", common / "logs",
            common / "reftable"};
}

}  // namespace

PASTOR_JSON_FIELDS(Covers, hidden, read_only, shown)
PASTOR_JSON_FIELDS(InsideSandbox, workdir, task, cpus, most_processes, git_config)
PASTOR_JSON_FIELDS(Layout, covers, writable, per_command, guarded, inside)

std::optional<fs::path> repo_root_of(fs::path folder) {
    for (std::error_code ignored; !fs::exists(folder / ".git", ignored);
         folder = folder.parent_path()) {
        if (!folder.has_relative_path()) {
            return std::nullopt;
        }
    }
    return folder;
}

Layout lay_out(const Plan& plan, const Site& site, bool on_head_machine) {
    Layout layout{plan.containment.enclosed() ? Covers{} : covers_for(plan, site, on_head_machine),
                  {},
                  adapter_for(plan.kind).converses()};
    if (plan.mode == Mode::read_only) {
        const auto repo = plan.repo ? repo_root_of(fs::canonical(site.workdir)) : std::nullopt;
        layout.writable = repo && (may_fetch(plan.lists.allow) || plan.oversight.may_ask(plan.mode))
                              ? what_a_fetch_writes(*repo)
                              : Strings{};
        layout.writable->insert(layout.writable->end(), {site.temp, "/dev/null", "/dev/tty"});
    }
    return layout;
}

}  // namespace pastor
