#include "head/api/destination.hpp"

#include "core/config/values.hpp"

namespace pastor::api {
namespace {

/// "host" and "owner/name", from a web or ssh address.
std::pair<std::string, std::string> forge_place(std::string address) {
    const auto scheme = address.find("://");
    address.erase(0, scheme == std::string::npos ? 0 : scheme + 3);
    const std::string authority =
        address.substr(0, address.find_first_of(scheme == std::string::npos ? ":" : "/"));
    const Strings path = split(address.substr(std::min(authority.size() + 1, address.size())), '/');
    const std::string host = authority.substr(authority.rfind('@') + 1);
    if (path.size() < 2) {
        return {};
    }
    const std::string name =
        path.back().substr(0, path.back().size() - (path.back().ends_with(".git") ? 4 : 0));
    return {lower(host.substr(0, host.find(':'))), path[path.size() - 2] + "/" + name};
}

Destination named_destination(const std::string& address) {
    if (!is_web_address(address)) {
        throw Error("usage_error", "--to takes an address such as https://github.com/owner/name");
    }
    return {Delivery::pr, address, {}};
}

/// The repo at that address, if the head is polling that, or its server is github.com or a job's.
std::optional<Destination> on_known_server(const Call& call, const std::string& origin) {
    const auto [host, repo] = forge_place(origin);
    for (const Thread& thread : call.ledger.threads().watched()) {
        if (ForgeRepo{origin, {}}.key() == thread.repo.key()) {
            return Destination{Delivery::pr, thread.repo.url, thread.repo.api_url};
        }
    }
    Strings apis{"https://api.github.com"};
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        if (entry.job && entry.job->forge) {
            apis.push_back(entry.job->forge->api_url.value());
        }
    }
    // Two servers may differ only in their port.
    std::stable_partition(apis.begin(), apis.end(), [&](const std::string& api) {
        return origin.starts_with(web_root_of(api) + "/");
    });
    for (const auto& api : apis) {
        if (!host.empty() && forge_place(web_root_of(api) + "/a/b").first == host) {
            return Destination{Delivery::pr, fmt::format("{}/{}", web_root_of(api), repo), api};
        }
    }
    return std::nullopt;
}

/// That of a job which works in the same repo.
std::optional<Destination> of_job_in(const Call& call, const std::string& repo) {
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        const auto& job = entry.job;
        if (job && job->repo && job->repo->source() == repo &&
            (job->request.deliver || job->forge)) {
            const ForgeRepo found =
                job->request.deliver ? job->request.deliver->repo() : *job->forge;
            return Destination{Delivery::pr, found.url, found.api_url};
        }
    }
    return std::nullopt;
}

}  // namespace

Destination destination_for(const Call& call, const Task& task,
                            const std::optional<std::string>& named) {
    if (named) {
        return named_destination(*named);
    }
    if (const auto thread = call.ledger.threads().pull_of(task.id)) {
        return {Delivery::pr, thread->repo.url, thread->repo.api_url};
    }
    if (const auto& deliver = task.request->deliver) {
        Destination destination = *deliver;
        destination.as = Delivery::pr;
        destination.pull.follow = {};  // Its job goes on saying that.
        return destination;
    }
    const std::string origin = task.workspace ? task.workspace->checkout.origin : "";
    if (auto known = on_known_server(call, origin)) {
        return std::move(*known);
    }
    if (const auto parent = call.ledger.threads().pull_of(task.from.value_or(0))) {
        return {Delivery::pr, parent->repo.url, parent->repo.api_url};
    }
    throw Error("unknown_forge",
                "the origin of {} is \"{}\", which is neither github.com nor a job's server; say "
                "where to with --to https://HOST/OWNER/NAME",
                task_name(task.id), clip(origin, 200));
}

Destination destination_for(const Call& call, const Request& request, const Adoption& adoption) {
    const std::string repo = request.repo.value_or("");
    auto found = adoption.to
                     ? named_destination(*adoption.to)
                     : on_known_server(call, is_repo_address(repo) ? repo : adoption.origin);
    if (!found) {
        found = of_job_in(call, repo);
    }
    if (!found) {
        throw Error("unknown_forge",
                    "pastor cannot tell which repository has that pull request; say so with --to "
                    "https://HOST/OWNER/NAME");
    }
    found->repo().root_and_name();
    found->pull = {.follow = {FollowSettings::all_triggers()}, .number = adoption.number};
    return *found;
}

std::optional<OutboxEntry> replaceable_push(const Call& call, TaskId id) {
    auto push = call.ledger.job_store().unsettled_push(id);
    return push && push->asked_by && push->error && push->state != OutboxState::review &&
                   !call.jobs.sender().is_sending(push->id)
               ? push
               : std::nullopt;
}

}  // namespace pastor::api
