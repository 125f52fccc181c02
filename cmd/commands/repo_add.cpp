#include <unistd.h>

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/confirm.hpp"
#include "cmd/cli/current_repo.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/commands/commands.hpp"
#include "cmd/commands/repo_survey.hpp"
#include "core/api/flock.hpp"
#include "core/api/oversight.hpp"
#include "core/api/permissions.hpp"
#include "core/api/task_changes.hpp"
#include "core/api/workspace.hpp"
#include "core/base/process.hpp"
#include "core/base/random.hpp"
#include "core/config/editor.hpp"
#include "core/config/values.hpp"
#include "core/repos/proposal.hpp"

namespace pastor::cli {
namespace {

/// Each but the last may find more hosts that the set-up needs.
constexpr int kMostTrials = 6;

std::string path_to_add(const std::string& typed) {
    if (typed.starts_with('~') || is_repo_address(typed) || !fs::is_directory(typed)) {
        return repo_argument(typed);
    }
    const fs::path folder = fs::canonical(typed);
    return from_home(typed == "." ? repo_around(folder).value_or(folder) : folder);
}

std::string name_from(const std::string& path) {
    std::string name = split(path, '/').back();
    name.resize(name.size() - (name.ends_with(".git") ? 4 : 0));
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; },
        '-');
    return name;
}

/// The key under which a survey has the registry's settings for that kind of project.
std::string registry_kind(const std::string& kind) {
    return contains(std::array{"npm", "pnpm", "yarn", "bun"}, kind) ? "node" : kind;
}

class RepoAdder {
public:
    explicit RepoAdder(const Invocation& call)
        : call_(call),
          path_(path_to_add(call.value("PATH").value_or("."))),
          name_(call.value("--name").value_or(name_from(path_))) {}

    void run() {
        find_table();
        look();
        say(proposal_text());
        if (call_.has("--dry-run")) {
            return report({});
        }
        if (!is_confirmed(call_,
                          fmt::format("{} the repo on {}?",
                                      saved_ ? "Trust" : "Add this to pastor.toml, and trust",
                                      join(machines_, ", ")))) {
            throw Error("not_confirmed",
                        "nothing was saved; add --yes to save it without a question");
        }
        if (!saved_) {
            call_.head.call(api::RepoSave{name_, keys()});
        }
        for (const auto& machine : machines_) {
            call_.head.call(api::TrustSet{machine, path_, true});
        }
        try_it();
    }

private:
    void say(const std::string& text) const {
        if (call_.json()) {
            write_all(STDERR_FILENO, printable(text));
        } else {
            print(text);
        }
    }

    void find_table() {
        for (const api::RepoRow& row : call_.head.call(api::RepoList{})) {
            if (row.path == path_) {
                name_ = row.name;
                saved_ = row.settings;
                return;
            }
            if (row.name == name_) {
                throw Error(
                    "repo_exists",
                    "pastor.toml has [repos.{}] already, for {}; choose another name with --name",
                    row.name, row.path);
            }
        }
    }

    std::optional<std::string> default_flock() const {
        for (const api::FlockRow& flock : call_.head.call(api::FlockList{})) {
            if (flock.is_default) {
                return flock.name;
            }
        }
        return std::nullopt;
    }

    void look() {
        const auto answers =
            ask_machines(call_, {RepoOrder::Action::survey, path_}, default_flock());
        const api::MachineRepos* chosen = nullptr;
        const auto rank = [](const api::MachineRepos& machine) {
            return std::tuple(!machine.error, machine.survey.proposal.has_value(),
                              !machine.is_pool);
        };
        for (const api::MachineRepos& machine : answers) {
            machines_.push_back(machine.machine);
            chosen = chosen == nullptr || rank(machine) > rank(*chosen) ? &machine : chosen;
        }
        if (chosen == nullptr || chosen->error) {
            throw Error("machine_unreachable", "no machine could look at {}; see `pastor doctor`",
                        path_);
        }
        trial_machine_ = *chosen;
        const RepoSurvey& survey = chosen->survey;
        proposal_ = survey.proposal
                        ? *survey.proposal
                        : propose(read_project(own_clone(), current_environment()), survey.tools);
        if (saved_) {
            hosts_ = saved_->value("setup_network", Strings{});
            if (const Json& check = member(*saved_, "check"); !check.empty()) {
                proposal_.test = check.is_array() ? join(check.get<Strings>(), " && ")
                                                  : check.get<std::string>();
            }
            return;
        }
        toolchains_ = with_toolchains_for(answers, {});
        for (const auto& kind : proposal_.kinds) {
            if (const auto settings = survey.registries.find(registry_kind(kind));
                settings != survey.registries.end()) {
                add_registry(settings->second);
            }
        }
        open_hosts(std::exchange(hosts_, {}));
    }

    /// For a repo that no machine has.
    fs::path own_clone() const {
        fs::path folder = expand_home(path_, variable("HOME"));
        if (!fs::is_directory(folder) || call_.head.remote()) {
            throw Error(
                "lacking",
                "{} cannot be looked at: {}; run this inside a clone on the head's computer, or on "
                "a machine that has one",
                path_,
                trial_machine_.is_pool ? "a pool has no machine yet" : trial_machine_.survey.lack);
        }
        return folder;
    }

    /// An empty value stands for one with a password in it.
    void add_registry(const StringMap& variables) {
        for (const auto& [name, value] : variables) {
            if (value.empty() || looks_secret(name, value)) {
                setup_env_.push_back(name);
                continue;
            }
            proposal_.env[name] = value;
            for (const auto& address : split(replace_all(value, "|", ","), ',')) {
                if (is_web_address(address) && !contains(hosts_, split(address, '/').at(1))) {
                    hosts_.push_back(split(address, '/').at(1));
                }
            }
        }
    }

    /// A name that leads to a private address opens nothing unless that address is named too.
    void open_hosts(const Strings& hosts) {
        Strings all = hosts;
        if (!hosts.empty() && !trial_machine_.is_pool) {
            const auto answer = call_.head.call(api::RepoAsk{
                {.action = RepoOrder::Action::survey, .hosts = hosts}, trial_machine_.machine});
            const Strings& addresses = answer.at(0).survey.private_addresses;
            all.insert(all.end(), addresses.begin(), addresses.end());
        }
        std::copy_if(all.begin(), all.end(), std::back_inserter(hosts_),
                     [&](const std::string& host) { return !contains(hosts_, host); });
    }

    Json keys() const {
        Json keys = Json::array();
        const auto add = [&](const char* key, const Json& value) {
            if (!value.empty() && value != Json("") && value != false) {
                keys.push_back(Json::array({key, value}));
            }
        };
        add("path", path_);
        add("setup", join(proposal_.setup, " && "));
        add("setup_network", hosts_);
        add("setup_env", setup_env_);
        add("cache_key", proposal_.cache_key);
        add("check", proposal_.has_own_checks ? "" : proposal_.test.value_or(""));
        add("tests", proposal_.tests);
        add("copy", proposal_.ignored);
        add("submodules", proposal_.submodules);
        add("toolchains", toolchains_);
        add("env", proposal_.env);
        return keys;
    }

    std::string proposal_text() const {
        if (saved_) {
            return fmt::format("{} has [repos.{}] already, which stays as it is.\n", path_, name_);
        }
        Editor editor("");
        editor.add_named({"repos", name_});
        for (const Json& pair : keys()) {
            editor.set({"repos", name_}, {pair[0].get<std::string>()}, pair[1]);
        }
        return fmt::format("{} {}:\n\n{}\n", path_,
                           proposal_.kinds.empty()
                               ? "has no build that pastor knows"
                               : "is built with " + join(proposal_.kinds, " and "),
                           editor.text());
    }

    api::TaskRow run_trial() const {
        api::TaskRun run{.prompt = "export CI=1\n" + proposal_.test.value_or("true"),
                         .description = "a trial of `pastor repo add`",
                         .token = random_hex(32)};
        Request& request = run.request;
        request.repo = path_;
        request.flock = call_.value("--flock");
        request.machine = trial_machine_.machine;
        request.layer.agent = "shell";
        request.layer.isolation =
            trial_machine_.survey.has_sandboxes ? Isolation::sandbox : Isolation::worktree;
        if (!trial_machine_.survey.proposal) {
            start_from_head_of(own_clone(), request);
        }
        const TaskId id = call_.head.call(run).id;
        say(fmt::format("Trying it on {}, as {}.\n", trial_machine_.machine, task_name(id)));
        api::TaskRow task = await_task(call_, {.id = id, .output = !call_.json(), .brief = true});
        if (task.workspace && task.workspace->state == Workspace::State::changed) {
            call_.head.call(api::TaskDiscard{id});
        }
        return task;
    }

    Strings refused_hosts(TaskId task) const {
        Strings hosts;
        call_.head.call(
            api::AuditRead{.task = task}, IfDown::start_head, [&](const api::AuditPage& page) {
                for (const api::AuditRow& record : page.records) {
                    if (record.kind == "refused" && record.tool == kNetworkTool && record.command &&
                        HostPort::parse(*record.command) && !contains(hosts, *record.command)) {
                        hosts.push_back(*record.command);
                    }
                }
            });
        return hosts;
    }

    bool opens_more_for(const api::TaskRow& failed) {
        const Strings before = hosts_;
        open_hosts(refused_hosts(failed.id));
        const Strings added(hosts_.begin() + std::ssize(before), hosts_.end());
        if (added.empty() ||
            !is_confirmed(call_,
                          fmt::format("The set-up asked for {}. Open that, during set-up only?",
                                      join(added, ", ")))) {
            hosts_ = before;
            return false;
        }
        call_.head.call(
            api::RepoSave{name_, Json::array({Json::array({"setup_network", hosts_})})});
        call_.head.call(api::TaskClose{failed.id, true});
        say(fmt::format("Added {} to setup_network.\n", join(added, ", ")));
        return true;
    }

    void try_it() {
        api::TaskRow task = run_trial();
        for (int trial = 1; trial < kMostTrials && !task.started_at && opens_more_for(task);
             ++trial) {
            task = run_trial();
        }
        report(task);
        if (task.state != State::done) {
            throw Error(task.started_at ? "tests_failed" : "setup_failed",
                        "[repos.{}] is saved, but {}: {}; see `pastor task read {}`, change "
                        "the table with `pastor config edit`, and run this again",
                        name_, task.started_at ? "its tests fail" : "its trial did not start",
                        task.error.value_or(task.state.text), task_name(task.id));
        }
        call_.head.call(api::TaskClose{task.id, true});
        say(fmt::format(
            "\n{} is ready: {} with isolation {}.\nNext: pastor task run {}--isolation {} \"…\"\n",
            name_,
            proposal_.test ? "`" + *proposal_.test + "` passes"
                           : "no tests were found, but a task starts",
            task.isolation.text, trial_machine_.survey.proposal ? "--repo " + name_ + " " : "",
            task.isolation.text));
    }

    void report(const std::optional<api::TaskRow>& trial) const {
        if (!call_.json()) {
            return;
        }
        Json table = Json::object();
        for (const Json& pair : keys()) {
            table[pair[0].get<std::string>()] = pair[1];
        }
        print_json({{"name", name_},
                    {"table", saved_.value_or(table)},
                    {"kinds", proposal_.kinds},
                    {"test", proposal_.test},
                    {"saved", trial.has_value()},
                    {"trial", trial}});
    }

    const Invocation& call_;
    std::string path_;
    std::string name_;
    /// The table that the repo had before.
    std::optional<Json> saved_;
    Strings machines_;
    api::MachineRepos trial_machine_;
    Proposal proposal_;
    Strings toolchains_;
    Strings hosts_;
    Strings setup_env_;
};

}  // namespace

Command repo_add_command() {
    return {"add",
            "Propose a repo's table from its files, then save it, trust the repo and try its tests",
            "pastor repo add ~/src/app",
            {{"[PATH]", "A folder or an https address; else the repo that you are in"},
             {"--name NAME", "The table's name; else the folder's"},
             {"--flock NAME", "Trust it on this flock's machines, and not the default one's"},
             {"--machine NAME", "Only on this machine"},
             {"-y,--yes", "Ask nothing, and open the hosts that its set-up turns out to need"},
             {"--dry-run", "Only show the table"},
             kJson},
            [](const Invocation& call) { RepoAdder(call).run(); }};
}

}  // namespace pastor::cli
