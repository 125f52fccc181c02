#include "core/base/error.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {
namespace {

/// The limits are today's, so that a task which ran out of memory can go on once they are raised.
void tighten(Setup& earlier, const Setup& today) {
    Containment& containment = earlier.containment;
    if (today.containment.level != containment.level) {
        // A folder in place, a worktree and a clone cannot be turned into one another.
        if (containment.level < Isolation::clone) {
            throw Error("isolation_changed",
                        "it began with isolation {}, and {} now asks for {}; retry it instead",
                        name_of(containment.level), today.from.at("isolation"),
                        name_of(today.containment.level));
        }
        containment.level = today.containment.level;
        earlier.from["isolation"] = today.from.at("isolation");
    }
    containment.add_no_touch(today.containment.no_touch);
    Sandbox sandbox = today.containment.sandbox;
    Sandbox granted = containment.sandbox;
    granted.intersect(sandbox);
    sandbox.network = granted.network;
    sandbox.env = granted.env;
    sandbox.read_only = granted.read_only;
    sandbox.home = granted.home;
    containment.sandbox = sandbox;
    earlier.may_go_unchecked = today.may_go_unchecked;
}

/// Who pays, and how much, is today's too.
void update_spending(Setup& earlier, const Setup& today) {
    earlier.provider = today.provider;
    earlier.api = today.api;
    earlier.account = today.account;
    earlier.fallback = today.fallback;
    earlier.limits = today.limits;
    earlier.has_daily_budget = today.has_daily_budget;
    for (const char* key : {"budget", "max_tokens", "max_turns"}) {
        earlier.from.erase(key);
        if (today.from.contains(key)) {
            earlier.from[key] = today.from.at(key);
        }
    }
}

}  // namespace

Setup resolve_again(const Config& config, const Flock& flock, const Machine& machine,
                    Request request, Setup earlier) {
    request.layer.agent = earlier.agent;
    request.layer.model.reset();
    request.layer.isolation = earlier.containment.level;
    // The profile that it would inherit today may tighten it, but not loosen it.
    const Setup inherited = resolve(config, flock, machine, request);
    request.layer.profile = earlier.profile;
    Setup today = resolve(config, flock, machine, request);
    today.lists.add({}, inherited.lists.deny, inherited.lists.ask);

    if (inherited.mode && (!earlier.mode || inherited.mode < earlier.mode)) {
        earlier.profile = inherited.profile;
        earlier.from["profile"] = inherited.from.at("profile");
    }
    for (const auto& mode : {today.mode, inherited.mode}) {
        earlier.mode = mode ? std::min(*mode, earlier.mode.value_or(Mode::full)) : earlier.mode;
    }
    if (request.layer.timeout) {
        earlier.timeout = today.timeout;
        earlier.from["timeout"] = today.from["timeout"];
    }
    earlier.lists.allow.clear();
    earlier.lists.add(today.lists.allow, today.lists.deny, today.lists.ask);
    const auto approvals_before = earlier.oversight.approvals;
    earlier.oversight.add(today.oversight);
    if (earlier.oversight.approvals != approvals_before) {
        earlier.from["approvals"] = today.from["approvals"];
    }
    earlier.env = today.env;
    tighten(earlier, today);
    update_spending(earlier, today);
    std::erase_if(earlier.writable,
                  [&](const std::string& path) { return !contains(today.writable, path); });
    std::erase_if(earlier.pass_env,
                  [&](const std::string& name) { return !contains(today.pass_env, name); });
    return earlier;
}

}  // namespace pastor
