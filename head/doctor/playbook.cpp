#include "head/doctor/playbook.hpp"

#include "head/state/planning.hpp"

namespace pastor {
namespace {

using Result = Check::Result;
constexpr const char* kUseSandbox = R"(set isolation = "sandbox")";

class Grader {
public:
    Grader(const Config& config, const JobCatalog& catalog, const Flock& flock, const Setup& setup)
        : config_(config), catalog_(catalog), flock_(flock), setup_(setup) {}

    std::vector<Check> grades() const {
        return {
            enclosed_
                ? met("AID-23 sandbox", "isolation is " + name_of(setup_.containment.level))
                : unmet("AID-23 sandbox", "tasks run as your user, among its files", kUseSandbox),
            listed_hosts(),
            skipped_approvals(),
            credentials("AID-25 no production credentials", "is for production"),
            tokens(),
            enclosed_ && sandbox_.read_only.empty()
                ? met("AID-71 own browser profile", "the sandbox's home has none of yours")
                : unknown("AID-71 own browser profile",
                          "a task can read a profile that lies in what it sees"),
            credentials("AID-72 no publishing rights", "can publish"),
            setup_.guarded() && setup_.oversight.has_risky_list(setup_.mode)
                ? met("AID-27 approval for destructive commands",
                      "the risky list holds, with approvals = " +
                          setup_.oversight.approvals_name(setup_.mode))
                : unmet("AID-27 approval for destructive commands", "the risky list is off",
                        R"(set profile = "develop", or approvals = "risky" with no full profile)"),
            spend_caps(),
            setup_.contained() ? met("AID-28 what is read is untrusted",
                                     "a steered agent is read-only or in a sandbox")
                               : unmet("AID-28 what is read is untrusted",
                                       "a steered agent can act outside a sandbox", kUseSandbox),
            authors(),
            unknown("AID-31 provider terms",
                    "only you know them; allowed_agents keeps code with those that you accept"),
            met("AID-76 redacted logs",
                "the machine's secrets, and the usual shapes of tokens, are redacted there"),
            unknown("AID-77 subagents get only the tools they need",
                    "none gets more than its parent, and a round warns of one that lists no tools"),
            audit()};
    }

private:
    static Check met(const char* rule, std::string why) {
        return {rule, Result::ok, std::move(why)};
    }
    static Check unmet(const char* rule, std::string why, std::string fix) {
        return {rule, Result::warning, std::move(why), std::move(fix)};
    }
    static Check unknown(const char* rule, std::string why) {
        return {rule, Result::not_checked, std::move(why)};
    }

    bool holds_login() const { return !setup_.provider && uses_a_model(setup_); }

    /// All that could bring a credential into its sandbox.
    Strings granted() const {
        Strings names = sandbox_.env;
        for (const Strings& more : {sandbox_.read_only, keys_of(setup_.env)}) {
            names.insert(names.end(), more.begin(), more.end());
        }
        if (sandbox_.home) {
            names.push_back("the home " + *sandbox_.home);
        }
        return names;
    }

    Check listed_hosts() const {
        constexpr const char* kRule = "AID-73 listed hosts only";
        if (!enclosed_) {
            return unmet(kRule, "tasks reach the whole network", kUseSandbox);
        }
        Strings hosts = sandbox_.network;
        if (uses_a_model(setup_)) {
            hosts.emplace_back("its model");
        }
        return met(kRule, "a task reaches " + (hosts.empty() ? "no host" : join(hosts, ", ")));
    }

    Check skipped_approvals() const {
        constexpr const char* kRule = "AID-24 no skipped approvals outside a throwaway sandbox";
        if (!enclosed_ && setup_.may_go_unchecked) {
            return unmet(kRule, "a full profile runs with no sandbox", kUseSandbox);
        }
        if (enclosed_ && sandbox_.home) {
            return unmet(kRule, "a task may choose a full profile, and its home outlives it",
                         "remove sandbox.home");
        }
        return met(kRule, enclosed_ ? "each sandbox is thrown away"
                                    : "a full profile is refused outside a sandbox");
    }

    Check credentials(const char* rule, const char* doubt) const {
        if (!enclosed_) {
            return unknown(
                rule, fmt::format("only you know whether a file of the machine's user {}", doubt));
        }
        return granted().empty()
                   ? met(rule, "the sandbox is given no variable or file of yours")
                   : unknown(rule, fmt::format("only you know whether any of these {}: {}", doubt,
                                               join(granted(), ", ")));
    }

    Check tokens() const {
        constexpr const char* kRule = "AID-26 narrow, short-lived tokens";
        if (holds_login()) {
            return unmet(kRule, "the agent holds its own lasting login", "give it a provider");
        }
        const Check rest = credentials(kRule, "is a lasting token");
        return rest.result == Result::ok
                   ? met(kRule, "a task has no token but the gateway's, which dies with its round")
                   : rest;
    }

    Check spend_caps() const {
        constexpr const char* kRule = "AID-62 spend caps";
        const auto& budget = setup_.limits.budget;
        if (!budget) {
            return unmet(kRule, "a task has no budget", "set budget and daily_budget");
        }
        if (uses_a_model(setup_) && !can_be_stopped_by_cost(setup_)) {
            return unmet(kRule, "pastor does not learn in time what the agent uses",
                         "give it a provider, or use another agent");
        }
        return met(kRule, fmt::format("{} a task, and {} a day", format_dollars(*budget),
                                      flock_.daily_budget ? format_dollars(*flock_.daily_budget)
                                                          : "no limit"));
    }

    Check authors() const {
        constexpr const char* kRule = "AID-29 unattended runs only for trusted people";
        Strings open;
        Strings opaque;
        for (const auto& [name, entry] : catalog_.entries()) {
            if (entry.job && entry.job->enabled &&
                &choose_flock(config_, entry.job->request) == &flock_) {
                const Connector& connector = catalog_.connector(entry.job->connector);
                const bool vets = connector.built_in() && connector.config.contains("authors");
                if (connector.from_outside && (!vets || entry.job->authors != Authors::writers)) {
                    (vets ? open : opaque).push_back(name);
                }
            }
        }
        if (!open.empty()) {
            return unmet(kRule, "strangers' items start tasks in " + join(open, ", "),
                         R"(set authors = "writers")");
        }
        return opaque.empty()
                   ? met(kRule, "no job takes a stranger's item")
                   : unknown(kRule, "only you know who can make items for " + join(opaque, ", "));
    }

    Check audit() const {
        constexpr const char* kRule = "AID-34 an audit log kept elsewhere";
        const auto& [syslog, url] = config_.audit;
        if (!syslog && !url) {
            return unmet(kRule, "the trail is only in the head's database",
                         "set syslog or url under [audit]");
        }
        const std::string target = url.value_or(syslog.value_or(""));
        const bool is_here = target.starts_with('/') ||
                             target.find("//127.") != std::string::npos ||
                             target.find("//localhost") != std::string::npos;
        return is_here ? unknown(kRule, "only you know whether the copies leave this computer")
                       : met(kRule, "copies go to " + target);
    }

    const Config& config_;
    const JobCatalog& catalog_;
    const Flock& flock_;
    const Setup& setup_;
    const Sandbox& sandbox_ = setup_.containment.sandbox;
    bool enclosed_ = setup_.containment.enclosed();
};

int rank(const Check& check) {
    return check.result == Result::ok ? 0 : check.result == Result::not_checked ? 1 : 2;
}

}  // namespace

std::vector<Check> grade_flock(const Board& board, const JobCatalog& catalog, const Flock& flock) {
    Task task;
    task.flock = flock.name;
    std::vector<Check> worst =
        Grader(board.config, catalog, flock, *forecast(board, task).setup).grades();
    for (const auto& name : matching_machines(board, task)) {
        const Setup setup = resolve(board.config, flock, board.config.machine(name), {});
        const auto grades = Grader(board.config, catalog, flock, setup).grades();
        for (std::size_t at = 0; at < worst.size(); ++at) {
            worst[at] = rank(grades[at]) > rank(worst[at]) ? grades[at] : worst[at];
        }
    }
    return worst;
}

}  // namespace pastor
