#include "cmd/commands/repo_survey.hpp"

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/confirm.hpp"
#include "cmd/cli/current_repo.hpp"
#include "cmd/cli/output.hpp"
#include "core/api/doctor.hpp"

namespace pastor::cli {
namespace {

Check check_of(const HiddenTool& tool, const api::RepoRow& repo) {
    const std::string cause =
        fmt::format("a sandbox has {} in place of your {}",
                    tool.instead.empty() ? "nothing" : tool.instead, tool.path);
    return {
        tool.name, Check::Result::problem, cause,
        tool.toolchain.empty()
            ? fmt::format("add the folder that it is installed in to `toolchains` of [repos.{}]",
                          repo.name)
            : fmt::format("run `pastor doctor --repo {} --yes`, which adds {} to `toolchains`",
                          repo.name, tool.toolchain)};
}

}  // namespace

Received<api::RepoAsk::Reply> ask_machines(const Invocation& call, const RepoOrder& order,
                                           const std::optional<std::string>& flock) {
    const api::RepoAsk request{order, call.value("--machine"),
                               call.has("--flock") ? call.value("--flock") : flock};
    call.head.call(api::MachineAwait{request.machine, request.flock}, IfDown::start_head,
                   [](const api::Installations&) {});
    auto machines = call.head.call(request);
    for (const api::MachineRepos& machine : machines) {
        if (machine.error) {
            notify(fmt::format("warning: {}: {}", machine.machine, *machine.error));
        }
    }
    return machines;
}

Received<api::RepoRow> find_repo(const Invocation& call, const std::string& typed) {
    const auto repos = call.head.call(api::RepoList{}, IfDown::read_store);
    const fs::path path = fs::path(repo_argument(typed) + "/").lexically_normal().parent_path();
    Strings names;
    for (const Json& row : repos.json) {
        names.push_back(text_at(row, "name"));
        if (names.back() == typed ||
            contains(Strings{typed, path, from_home(path)}, text_at(row, "path"))) {
            return Received<api::RepoRow>(row);
        }
    }
    throw Error("unknown_repo", "there is no repo \"{}\"; {}", clip(typed, 80),
                names.empty() ? "add one with `pastor repo add`" : suggest(typed, names));
}

Strings with_toolchains_for(const std::vector<api::MachineRepos>& machines, Strings known) {
    Strings found;
    for (const api::MachineRepos& machine : machines) {
        for (const HiddenTool& tool : machine.survey.hidden) {
            if (!tool.toolchain.empty() && !contains(found, tool.toolchain)) {
                found.push_back(tool.toolchain);
            }
        }
    }
    // First, since the table may have an older version of the same tool.
    std::erase_if(known, [&](const std::string& entry) { return contains(found, entry); });
    found.insert(found.end(), known.begin(), known.end());
    return found;
}

std::map<std::string, std::vector<Check>> check_repo(const Invocation& call,
                                                     const std::string& typed) {
    const auto repo = find_repo(call, typed);
    RepoOrder order{RepoOrder::Action::survey, repo.path,
                    member(repo.settings, "toolchains").get<Strings>()};
    std::vector<api::MachineRepos> machines = ask_machines(call, order);
    if (const Strings wanted = with_toolchains_for(machines, order.toolchains);
        wanted != order.toolchains &&
        is_confirmed(call, fmt::format("Give the sandboxes of {} these, read-only: {}?", repo.name,
                                       join(wanted, ", ")))) {
        call.head.call(
            api::RepoSave{repo.name, Json::array({Json::array({"toolchains", wanted})})});
        notify(printable_line(
            fmt::format("the toolchains of {} are now {}", repo.name, join(wanted, ", "))));
        order.toolchains = wanted;
        machines = ask_machines(call, order);
    }
    std::map<std::string, std::vector<Check>> checks;
    for (const api::MachineRepos& machine : machines) {
        std::vector<Check>& found = checks[machine.machine];
        const std::string subject = "repo " + repo.name;
        if (machine.is_pool || machine.error) {
            found.push_back({subject,
                             machine.error ? Check::Result::problem : Check::Result::not_checked,
                             machine.error.value_or("its machines exist only for tasks")});
        } else if (!machine.survey.proposal) {
            found.push_back({subject, Check::Result::warning, machine.survey.lack,
                             "clone it there, or run its tasks from inside your own clone"});
        } else if (!contains(repo.trusted_on, machine.machine)) {
            found.push_back({subject, Check::Result::warning, "it is not trusted there",
                             fmt::format("run `pastor trust add {} {}`", machine.machine,
                                         shell_quote(repo.path))});
        } else {
            found.push_back({subject, Check::Result::ok, repo.path});
        }
        for (const HiddenTool& tool : machine.survey.hidden) {
            found.push_back(check_of(tool, repo));
        }
    }
    return checks;
}

}  // namespace pastor::cli
