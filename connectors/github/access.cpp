// What users and the token may do.

#include "connectors/github/github.hpp"

namespace pastor::connectors {

/// Not by `author_association`: a member or a collaborator may be able only to read.
Access GitHub::access_of(const std::string& user) {
    const Response reply =
        rest_.request("GET", "/collaborators/" + url_escape(user) + "/permission");
    if (reply.status == 403) {
        return Access::unknown;
    }
    return reply.ok() && contains(std::array{"owner", "admin", "write"},
                                  text_at(reply.json(), "permission"))
               ? Access::write
               : Access::none;
}

std::vector<GitHub::Probe> GitHub::probes(const TokenDuties& duties) {
    const std::string tip = duties.reads_ci ? url_escape(default_branch()) : "";
    return {{duties.lists || duties.opens_pulls, "read issues", "GET", "/issues?per_page=1",
             "Issues: read"},
            {duties.comments, "comment", "POST", "/issues", "Issues: write"},
            {duties.pushes, "push", "POST", "/git/refs", "Contents: write"},
            {duties.opens_pulls, "open a pull request", "POST", "/pulls", "Pull requests: write"},
            {duties.opens_pulls, "set a commit status", "POST", "/statuses/" + std::string(40, '0'),
             "Commit statuses: write"},
            {duties.reads_ci, "read commit statuses", "GET", "/commits/" + tip + "/status",
             "Commit statuses: read"},
            {duties.reads_ci, "read CI's results and logs", "GET", "/actions/runs?per_page=1",
             "Actions: read"}};
}

bool GitHub::sees_all_checks() {
    return rest_.request("GET", "/commits/" + url_escape(default_branch()) + "/check-runs")
               .status != 403;
}

std::vector<Check> GitHub::check_permissions(const TokenDuties& duties) {
    using Result = Check::Result;
    const Json repo = rest_.call("GET", "");
    if (token().empty()) {
        const bool writes = duties.comments || duties.pushes;
        return {{"", writes ? Result::problem : Result::warning,
                 writes ? "there is no token to write with"
                        : "there is no token, so everyone counts as a stranger",
                 token_advice()}};
    }
    std::vector<Check> missing;
    if (access_of(login_at(repo, "owner")) == Access::unknown) {
        missing.push_back({"", Result::warning, "the token cannot tell writers from strangers",
                           "that takes " + what_access_takes()});
    }
    for (const Probe& probe : probes(duties)) {
        if (!probe.is_needed) {
            continue;
        }
        const bool is_write = std::string_view(probe.method) == "POST";
        const long status =
            rest_.request(probe.method, probe.path, is_write ? Json::object() : Json()).status;
        if (status == 403 || (status == 404 && is_write)) {
            missing.push_back({"", Result::problem,
                               fmt::format("the token may not {}", probe.purpose),
                               fmt::format("give it the permission \"{}\"", probe.permission)});
        }
    }
    if (missing.empty() && duties.reads_ci && !sees_all_checks()) {
        return {{"", Result::ok,
                 "the token may do all that the jobs need; it sees the CI of Actions and of commit "
                 "statuses, but not the check runs of other apps"}};
    }
    if (missing.empty()) {
        return {{"", Result::ok, "the token may do all that the jobs need"}};
    }
    return missing;
}

}  // namespace pastor::connectors
