#include "head/config/fleet_edits.hpp"

#include "core/base/json.hpp"
#include "core/config/editor.hpp"

namespace pastor {
namespace {

class FleetEdit {
public:
    FleetEdit(std::string_view text, const Config& config, const Json& edit)
        : file_(text), config_(config), edit_(edit) {}

    std::string run() {
        using Verb = void (FleetEdit::*)();
        static const std::map<std::string, Verb> verbs{
            {"machine.add", &FleetEdit::add_machine},
            {"machine.remove", &FleetEdit::remove_machine},
            {"machine.move", &FleetEdit::move_machine},
            {"flock.add", &FleetEdit::add_flock},
            {"flock.remove", &FleetEdit::remove_flock},
            {"flock.join", &FleetEdit::join_flock},
            {"flock.leave", &FleetEdit::leave_flock},
            {"flock.default", &FleetEdit::make_default}};
        (this->*verbs.at(text_at(edit_, "verb")))();
        return file_.text();
    }

private:
    using Entry = Editor::Entry;

    const Machine& machine() const { return config_.machine(text_at(edit_, "machine")); }
    const Flock& flock() const { return config_.flock(text_at(edit_, "flock")); }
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
        const Entry added{"machine", text_at(edit_, "machine")};
        add(added);
        for (const char* key :
             {"description", "ssh", "local", "flock", "max_agents", "job_slots", "burst", "tags"}) {
            file_.set(added, {key}, member(edit_, key));
        }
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
        const Entry added{"flock", text_at(edit_, "flock")};
        spell_out_flock();
        add(added);
        file_.set(added, {"description"}, member(edit_, "description"));
        if (member(edit_, "default") == true) {
            hand_default_to(added);
        }
        for (const auto& name : member(edit_, "machines").get<Strings>()) {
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
        const Json& most = member(edit_, "max");
        if (most.is_null() && is_listed(flock(), machine())) {
            return;
        }
        if (!file_.has(entry(flock()), {"machines", machine().name})) {
            leave(flock(), machine());
        }
        file_.set(entry(flock()), {"machines", machine().name},
                  most.is_null() ? Json(machine().max_agents) : most);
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
        const Json& joining = member(edit_, "machines");
        for (const auto& [name, cap] : old.members) {
            if (!is_listed(old, config_.machine(name)) && !contains(joining, name)) {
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
            found->second ? file_.erase(entry(left), {"machines", member.name})
                          : file_.erase(entry(member), {"flock"});
        }
    }

    void leave_all(const Machine& member) {
        for (const Flock& left : config_.flocks) {
            leave(left, member);
        }
    }

    Editor file_;
    const Config& config_;
    const Json& edit_;
};

}  // namespace

std::string edited_fleet(std::string_view text, const Config& config, const Json& edit) {
    return FleetEdit(text, config, edit).run();
}

}  // namespace pastor
