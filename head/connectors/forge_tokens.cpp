#include "head/connectors/forge_tokens.hpp"

#include "connectors/sha256.hpp"
#include "core/base/process.hpp"
#include "core/config/values.hpp"
#include "core/jobs/item_origin.hpp"
#include "head/config/connector_env.hpp"

namespace pastor {
namespace {

constexpr const char* kGitHub = "github.com";

using Hosts = std::set<std::string>;

std::string host_in(const std::string& url) {
    const Strings parts = split(lower(url), '/');
    const std::string host = parts.size() > 1 ? parts[1] : "";
    const std::string_view usual_port = url.starts_with("https:") ? ":443" : ":80";
    return host.substr(0, host.size() - (host.ends_with(usual_port) ? usual_port.size() : 0));
}

std::string host_of_api(const std::optional<std::string>& api_url) {
    return api_url ? host_in(web_root_of(*api_url)) : kGitHub;
}

/// A hyphen is doubled, so that git-a.org and git.a.org differ.
std::string variable_for(const std::string& host) {
    std::string name(kHostTokenPrefix);
    for (const unsigned char letter : replace_all(host, "-", "__")) {
        name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
    }
    return name;
}

std::string binding_key(const std::string& token) {
    return "token_host:" + connectors::sha256_of(token);
}

/// A connector's `.env`, or the head's environment.
struct TokenSource {
    /// Empty for the environment.
    std::string connector;
    StringMap variables;

    std::string value_of(const std::string& name) const {
        return std::string(trim(variable(variables, name)));
    }
    /// The variable of its token that names no host.
    const char* plain_name() const {
        return value_of(kPlainTokenNames[0]).empty() ? kPlainTokenNames[1] : kPlainTokenNames[0];
    }
    std::string plain() const { return value_of(plain_name()); }
};

class TokenFinder {
public:
    TokenFinder(const JobServices& services, const std::string& connector) : services_(services) {
        for (const auto& id : joined_without_repeats(
                 {connector}, {kForgeConnector, kIssuesConnector, kPullsConnector})) {
            sources_.push_back({id, env_file_of(services.places, services.saved_files, id)});
        }
        if (sources_[0].plain().empty() &&
            (connector != kForgeConnector || sources_[1].plain().empty())) {
            StringMap& inherited = sources_.emplace_back().variables;
            for (const char* name : kPlainTokenNames) {
                inherited[name] = variable(name);
            }
        }
    }

    ForgeToken find(const std::string& host, bool to_push) const {
        const std::string named = variable_for(host);
        if (const TokenSource* source = source_of(named)) {
            return {host, source->value_of(named), advice(*source, named)};
        }
        ForgeToken none{host, "",
                        advice(sources_[0], hosts_for("").size() > 1 ? named : "GH_TOKEN")};
        for (const TokenSource& source : sources_) {
            if (source.plain().empty() || (!to_push && is_spare(source))) {
                continue;
            }
            const auto owner = owner_of(source, host);
            if (owner == host) {
                return {host, source.plain(), advice(source, source.plain_name())};
            }
            none.in_doubt = none.in_doubt || !owner;
            none.advice = fmt::format(
                "{}, since {} {}", advice(sources_[0], named), source.plain_name(),
                owner ? "belongs to " + *owner : "does not say which of the jobs' hosts it is for");
        }
        return none;
    }

private:
    /// Whether it is the file of `github-prs`, and nothing has shown its token to be in use. Then
    /// it must not take the place of the login that a job of `github-issues` has.
    bool is_spare(const TokenSource& source) const {
        return source.connector == kPullsConnector && &source != sources_.data() &&
               hosts_for(source.connector).empty() &&
               !services_.ledger.store().meta(binding_key(source.plain()));
    }

    const TokenSource* source_of(const std::string& name) const {
        const auto found = std::find_if(sources_.begin(), sources_.end(), [&](const auto& source) {
            return !source.value_of(name).empty();
        });
        return found != sources_.end() ? &*found : nullptr;
    }

    std::string advice(const TokenSource& source, const std::string& name) const {
        const std::string& id = source.connector.empty() ? sources_[0].connector : source.connector;
        return fmt::format("put a token in {} as {}", services_.places.env_file(id).string(), name);
    }

    /// Those that the connector's jobs reach, or with "" all jobs. The token of `github-issues`
    /// also serves any job that only pushes.
    Hosts hosts_for(const std::string& connector) const {
        Hosts hosts;
        for (const auto& [name, entry] : services_.catalog.entries()) {
            const Job* job = entry.job.get();
            if (job == nullptr || (!connector.empty() &&
                                   connector != (job->forge ? job->connector : kIssuesConnector))) {
                continue;
            }
            if (job->forge) {
                hosts.insert(host_in(job->forge->url));
            }
            if (job->request.deliver) {
                hosts.insert(host_in(job->request.deliver->url));
            }
        }
        return hosts;
    }

    /// The host that a token with no host in its name belongs to, if that can be told.
    std::optional<std::string> owner_of(const TokenSource& source,
                                        const std::string& wanted) const {
        const std::string token = source.plain();
        if (auto bound = services_.ledger.store().meta(binding_key(token))) {
            return bound;
        }
        Hosts hosts = hosts_for(source.connector);
        if (hosts.empty()) {
            hosts = hosts_for("");
        }
        if (hosts.empty()) {
            return wanted;
        }
        if (hosts.size() > 1) {
            std::erase_if(
                hosts, [&](const auto& host) { return source_of(variable_for(host)) != nullptr; });
        }
        if (hosts.size() == 1) {
            return *hosts.begin();
        }
        const bool looks_like_giteas =
            token.size() == 40 && token.find_first_not_of("0123456789abcdef") == std::string::npos;
        return hosts.contains(kGitHub) && !looks_like_giteas ? std::optional<std::string>(kGitHub)
                                                             : std::nullopt;
    }

    const JobServices& services_;
    /// The connector's own is first.
    std::vector<TokenSource> sources_;
};

}  // namespace

StringMap ForgeToken::variables() const {
    if (host.empty()) {
        return {};
    }
    return {{"GH_TOKEN", value},
            {"PASTOR_TOKEN_ADVICE", advice},
            {"PASTOR_TOKEN_IN_DOUBT", in_doubt ? "1" : ""}};
}

ForgeToken forge_token_for(const JobServices& services, const Job& job) {
    return job.forge ? TokenFinder(services, job.connector).find(host_in(job.forge->url), false)
                     : ForgeToken{};
}

ForgeToken forge_token_for(const JobServices& services, const ForgeRepo& repo, const Job* job) {
    if (job != nullptr && job->forge && host_in(job->forge->url) == host_in(repo.url)) {
        return forge_token_for(services, *job);
    }
    return TokenFinder(services, kForgeConnector).find(host_in(repo.url), true);
}

ForgeToken forge_token_for(const JobServices& services, const OutboxEntry& entry) {
    if (lists_a_forge(entry.connector)) {
        return TokenFinder(services, entry.connector).find(host_of_api(entry.url), false);
    }
    if (!entry.is_for_any_forge()) {
        return {};
    }
    const auto job = services.catalog.job(entry.job.value_or(""));
    if (entry.kind != OutboxKind::push) {
        return forge_token_for(services, {entry.url.value(), {}}, job.get());
    }
    // Not that of `github-prs` first, which may be meant only for reviewing.
    const bool has_own = job && job->connector == kIssuesConnector;
    return TokenFinder(services, has_own ? kIssuesConnector : kForgeConnector)
        .find(host_in(entry.url.value()), true);
}

void bind_to_host(Store& store, const ForgeToken& token) {
    if (!token.value.empty() && !store.meta(binding_key(token.value))) {
        store.set_meta(binding_key(token.value), token.host);
    }
}

}  // namespace pastor
