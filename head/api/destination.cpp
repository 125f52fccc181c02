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

}  // namespace

Destination destination_for(const Call& call, const Task& task,
                            const std::optional<std::string>& named) {
    if (named) {
        return is_web_address(*named)
                   ? Destination{Delivery::pr, *named, {}}
                   : throw Error("usage_error",
                                 "--to takes an address such as https://github.com/owner/name");
    }
    if (task.request.deliver) {
        return {Delivery::pr, task.request.deliver->url, task.request.deliver->api_url};
    }
    const std::string origin = task.workspace ? task.workspace->checkout.origin : "";
    const auto [host, repo] = forge_place(origin);
    Strings apis{"https://api.github.com"};
    for (const auto& [name, entry] : call.jobs.catalog().entries()) {
        if (entry.job && entry.job->connector.starts_with("github-")) {
            apis.push_back(text_at(parse_json(entry.job->connector_config), "api_url"));
        }
    }
    // Two servers may differ only in their port.
    std::stable_partition(apis.begin(), apis.end(), [&](const std::string& api) {
        return !api.empty() && origin.starts_with(web_root_of(api) + "/");
    });
    for (const auto& api : apis) {
        if (!host.empty() && forge_place(web_root_of(api) + "/a/b").first == host) {
            return {Delivery::pr, fmt::format("{}/{}", web_root_of(api), repo), api};
        }
    }
    throw Error("unknown_forge",
                "the origin of {} is \"{}\", which is neither github.com nor a job's server; say "
                "where to with --to https://HOST/OWNER/NAME",
                task_name(task.id), clip(origin, 200));
}

}  // namespace pastor::api
