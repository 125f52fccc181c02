#include "head/config/fleet_edits.hpp"

#include "core/base/json.hpp"
#include "core/config/editor.hpp"

namespace pastor {
namespace {

class FleetEditor {
public:
    FleetEditor(std::string_view text, const Config& config, const api::FleetEdit& edit)
        : file_(text), config_(config), edit_(edit) {}

    std::string run() {
        switch (edit_.verb) {
            case api::FleetVerb::add_machine:
                add_machine();
                break;
            case api::FleetVerb::remove_machine:
                remove_machine();
                break;
            case api::FleetVerb::move_machine:
                move_machine();
                break;
            case api::FleetVerb::add_flock:
                add_flock();
                break;
            case api::FleetVerb::remove_flock:
                remove_flock();
                break;
            case api::FleetVerb::join_flock:
                join_flock();
                break;
            case api::FleetVerb::leave_flock:
                leave_flock();
                break;
            case api::FleetVerb::make_default:
                make_default();
                break;
        }
        return file_.text();
    }

private:
    using Entry = Editor::Entry;

    const Machine& machine() const { return config_.machine(edit_.machine.value_or("")); }
    const Flock& flock() const { return config_.flock(edit_.flock.value_or("")); }
    static Entry entry(const Machine& machine) {
        return {machine.pool ? "pool" : "machine", machine.name};
    }
    static Entry entry(const Flock& flock) { return {"flock", flock.name}; }

    /// A file with no tables stands for one machine and one flock, which a first table would end.
    void spell_out_machine() {
        if (!file_.has_any("machine") && !file_.has_any("pool") && !config_.machines.empty()) {
            file_.add(entry(config_.machines[0]));
            file_.set(entry(config_.machines[0]), {"local"}, true);
        }
    }

    void spell_out_flock() {
        spell_out_machine();
        if (!file_.has_any("flock")) {
            file_.add(entry(config_.default_flock()));
            file_.set(entry(config_.default_flock()), {"default"}, true);
        }
    }

    void add(const Entry& added) {
        if (file_.has(added)) {
            throw Error(added.kind + "_exists",
                        "there is a {0} {1} already; change it with `pastor flock edit`",
                        added.kind, added.name);
        }
        file_.add(added);
    }

    void add_machine() {
        const Entry added{"machine", edit_.machine.value_or("")};
        add(added);
        file_.set(added, {"description"}, edit_.description);
        file_.set(added, {"ssh"}, edit_.ssh);
        file_.set(added, {"local"}, edit_.local);
        file_.set(added, {"flock"}, edit_.flock);
        file_.set(added, {"max_agents"}, edit_.max_agents);
        file_.set(added, {"job_slots"}, edit_.job_slots);
        file_.set(added, {"burst"}, edit_.burst);
        file_.set(added, {"tags"}, edit_.tags);
    }

    void remove_machine() {
        if (!file_.has(entry(machine()))) {
            throw Error(
                "usage_error",
                "local stands in until there is a machine; add one with `pastor machine add`");
        }
        leave_all(machine());
        file_.erase(entry(machine()));
    }

    void move_machine() {
        spell_out_machine();
        const std::string target = flock().name;
        leave_all(machine());
        file_.set(entry(machine()), {"flock"}, target);
    }

    void add_flock() {
        const Entry added{"flock", edit_.flock.value_or("")};
        spell_out_flock();
        add(added);
        file_.set(added, {"description"}, edit_.description);
        if (edit_.is_default) {
            hand_default_to(added);
        }
        for (const auto& name : edit_.machines) {
            file_.set(added, {"machines", name}, config_.machine(name).max_agents);
        }
    }

    void remove_flock() {
        if (flock().is_default) {
            throw Error("usage_error",
                        "{} is the default flock; make another one that first, with `pastor flock "
                        "default set`",
                        flock().name);
        }
        for (const auto& [name, cap] : flock().members) {
            leave(flock(), config_.machine(name));
        }
        file_.erase(entry(flock()));
    }

    void join_flock() {
        spell_out_flock();
        if (!edit_.max && is_listed(flock(), machine())) {
            return;
        }
        if (!file_.has(entry(flock()), {"machines", machine().name})) {
            leave(flock(), machine());
        }
        file_.set(entry(flock()), {"machines", machine().name},
                  edit_.max.value_or(machine().max_agents));
    }

    void leave_flock() {
        if (!flock().members.contains(machine().name)) {
            throw Error("flock_mismatch", "{} is not in flock {}", machine().name, flock().name);
        }
        if (flock().is_default && config_.flocks_of(machine().name).size() == 1) {
            throw Error("usage_error",
                        "a machine in no other flock is in the default one; use `pastor machine "
                        "move` or `remove`");
        }
        leave(flock(), machine());
    }

    void make_default() {
        if (!flock().is_default) {
            hand_default_to(entry(flock()));
        }
    }

    /// The machines that were in the old default flock only for being so stay in it.
    void hand_default_to(const Entry& heir) {
        const Flock& old = config_.default_flock();
        for (const auto& [name, cap] : old.members) {
            if (!is_listed(old, config_.machine(name)) && !contains(edit_.machines, name)) {
                file_.set(entry(config_.machine(name)), {"flock"}, old.name);
            }
        }
        file_.erase(entry(old), {"default"});
        file_.set(heir, {"default"}, true);
    }

    bool is_listed(const Flock& in, const Machine& member) const {
        const auto found = in.members.find(member.name);
        return found != in.members.end() && (found->second || file_.has(entry(member), {"flock"}));
    }

    /// Only the form on the machine's own table has no cap.
    void leave(const Flock& left, const Machine& member) {
        if (const auto found = left.members.find(member.name); found != left.members.end()) {
            if (found->second) {
                file_.erase(entry(left), {"machines", member.name});
            } else {
                file_.erase(entry(member), {"flock"});
            }
        }
    }

    void leave_all(const Machine& member) {
        for (const Flock& left : config_.flocks) {
            leave(left, member);
        }
    }

    Editor file_;
    const Config& config_;
    const api::FleetEdit& edit_;
};

}  // namespace

std::string edited_fleet(std::string_view text, const Config& config, const api::FleetEdit& edit) {
    return FleetEditor(text, config, edit).run();
}

}  // namespace pastor
