#include "runner/keeper/confinement.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/sockets.hpp"
#include "runner/round/linux.hpp"
#include "runner/walls/stage.hpp"
#include "runner/walls/tool_folders.hpp"

namespace pastor {

Confinement::Confinement(Loop& loop, const Plan& plan, Launch& agent, Sandboxed* sandboxed)
    : loop_(loop), plan_(plan), agent_(agent), context_(agent.context), sandboxed_(sandboxed) {
    forbid_tracing();
    if (sandboxed != nullptr) {
        context_.temp = "/tmp";
        return;
    }
    const fs::path shared = variable(context_.environment, "TMPDIR");
    context_.temp = RoundFolder{context_.folder}.make_temp(shared.is_absolute() ? shared : "/tmp");
    context_.environment["TMPDIR"] = context_.temp;
    if (plan.mode == Mode::workspace) {
        StringMap redirected = context_.command_environment();
        redirect_tools(redirected, context_.workdir, plan.writable);
        for (const auto& [name, value] : redirected) {
            if (!context_.restored_for_commands.contains(name)) {
                context_.environment[name] = value;
            }
        }
        gpg_home_.emplace(loop, context_, plan.writable);
    }
}

void Confinement::start_stage(const Layout& layout, const StartTree& start_tree) {
    const RoundFolder folder{context_.folder};
    write_file(folder.layout(), json_line(layout));
    if (layout.writable) {
        fs::create_symlink(own_executable(), folder.confine());
    }
    Strings stage{own_executable(), "enclose", folder.path};
    const Strings& argv = sandboxed_ != nullptr ? sandboxed_->box().argv : agent_.argv;
    stage.insert(stage.end(), agent_.wrapper.begin(), agent_.wrapper.end());
    stage.insert(stage.end(), argv.begin(), argv.end());
    if (sandboxed_ != nullptr) {
        stage_process_ = start_tree(sandboxed_->wrap(stage));
        return;
    }
    auto [near, far] = make_socket_pair();
    static_assert(kStageSocket == 3);
    stage_process_ = start_tree({context_, stage, {}, far.get()});
    stage_ = std::move(near);
}

void Confinement::raise(bool on_head_machine, const StartTree& start_tree) {
    if (plan_.mode == Mode::workspace && sandboxed_ == nullptr) {
        git_copies_.emplace(plan_, context_,
                            WorkspaceFolder::of(RoundFolder{context_.folder}.claims(), plan_));
        git_copy_watch_.emplace(loop_, *git_copies_);
    }
    Layout layout = lay_out(plan_, context_, agent_.needs, git_copies_ ? &*git_copies_ : nullptr,
                            on_head_machine);
    const auto blind =
        sandboxed_ != nullptr && plan_.guarded ? sandboxed_->blind_to_commands() : std::nullopt;
    layout.guarded = plan_.guarded && !blind;
    layout.inside = sandboxed_ != nullptr ? std::optional(sandboxed_->inside()) : std::nullopt;
    start_stage(layout, start_tree);
    if (plan_.guarded) {  // While the walls go up.
        judge_.emplace(plan_.lists, plan_.oversight.has_risky_list(plan_.mode));
        inspector_.emplace(plan_, context_);
    }
    if (sandboxed_ != nullptr) {
        stage_ = sandboxed_->await_stage(stage_process_);
        stage_process_ = sandboxed_->agent();
    }
    Packet report = receive_packet(stage_.get());
    if (git_copies_) {
        git_copies_->on_mounted();
    }
    if (report.bytes.empty() || (layout.guarded && !report.descriptor &&
                                 member(parse_json(report.bytes), "no_guard").is_null())) {
        throw Error("runtime_error", "its walls could not be raised");
    }
    context_.walls = parse_json(report.bytes).get<Walls>();
    context_.walls.no_guard = blind ? blind : context_.walls.no_guard;
    context_.walls.has_cgroup = sandboxed_ != nullptr && sandboxed_->has_cgroup();
    listener_ = std::move(report.descriptor);
    require_enough();
}

void Confinement::require_enough() const {
    const Walls& walls = context_.walls;
    const bool required = plan_.oversight.guard_required;
    if (walls.no_mounts && !plan_.containment.no_touch.empty()) {
        throw Error("lacking", "no_touch cannot be held there: {}", *walls.no_mounts);
    }
    if (!required && adapter_for(plan_.kind).traits.holds_rules_itself) {
        return;  // The agent's own enforcement stands, and `describe` says so.
    }
    const std::string why = required ? "guard = \"required\""
                                     : fmt::format("{} has no other enforcement",
                                                   plan_.kind == "shell" ? "a script" : plan_.kind);
    if (walls.no_guard) {
        throw Error("lacking", "the guard cannot run there, and {}: {}", why, *walls.no_guard);
    }
    if (walls.no_write_limits) {
        throw Error("lacking", "writes cannot be limited there, and {}: {}", why,
                    *walls.no_write_limits);
    }
    if (walls.no_mounts && required) {
        throw Error("lacking", "pastor's files cannot be kept from the task there, and {}: {}", why,
                    *walls.no_mounts);
    }
}

void Confinement::start_guard(SessionHost& host, Session& session) {
    if (listener_) {
        guard_.emplace(loop_, std::move(listener_),
                       Guard::Round{plan_, context_, judge_.value(), inspector_.value(), host,
                                    session, stage_process_});
    }
    if (git_copy_watch_ && !context_.walls.no_mounts) {
        git_copy_watch_->start(stage_process_,
                               [&host](const std::string& why) { host.abort(why); });
    }
    hints_.emplace(plan_, context_, guard());
}

void Confinement::release() {
    write_all(stage_.get(), json_line(sandboxed_ != nullptr ? sandboxed_->box().environment
                                                            : inspector_.value().variables()));
}

void Confinement::tidy() {
    git_copy_watch_.reset();
    if (git_copies_ && !plan_.visit) {
        git_copies_->tidy();
    }
}

Ruling Confinement::predict(const Strings& words, const fs::path& cwd) const {
    return judge_ ? judge_->rule_on(words, inspector_.value().context_at(cwd, stage_process_))
                  : Ruling{};
}

}  // namespace pastor
