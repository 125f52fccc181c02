#include "connectors/github/forge.hpp"

#include "connectors/steps.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {
namespace {

constexpr const char* kPublicApi = "https://api.github.com";
constexpr int kMostPages = 5000;
constexpr Seconds kUnstatedPause{60};

std::string api_url_of(const Json& config) { return config.value("api_url", kPublicApi); }

std::string find_token(const Json& config) {
    if (std::string chosen = variable("GH_TOKEN"); !chosen.empty()) {
        return chosen;
    }
    if (!find_program("gh", variable("PATH"))) {
        return "";
    }
    // By host, so that github.com's login is never sent to another server.
    const std::string host = host_of(api_url_of(config));
    const Captured answer = capture(
        {{"gh", "auth", "token", "--hostname", host.substr(host.starts_with("api.") ? 4 : 0)}},
        Seconds(15));
    return answer.succeeded ? std::string(first_line(answer.output)) : "";
}

std::optional<Seconds> pause_asked_by(const Response& response) {
    const auto number = [&](const char* name) {
        return Seconds(std::strtoll(response.header(name).c_str(), nullptr, 10));
    };
    if (response.status != 403 && response.status != 429) {
        return std::nullopt;
    }
    if (!response.header("retry-after").empty()) {
        return number("retry-after");
    }
    if (response.header("x-ratelimit-remaining") == "0") {
        return seconds_between(date_of(response).value_or(current_time()),
                               Time(number("x-ratelimit-reset"))) +
               Seconds(1);
    }
    const bool limited =
        response.status == 429 || lower(response.body).find("rate limit") != std::string::npos;
    return limited ? std::optional(kUnstatedPause) : std::nullopt;
}

}  // namespace

Forge::Forge(const Json& config)
    : repo_(text_at(config, "repo")),
      token_(find_token(config)),
      api_(api_url_of(config), token_,
           {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"}) {
    if (!has_token() && !variable("PASTOR_TOKEN_IN_DOUBT").empty()) {
        warn("no token was sent; " + token_advice());
    }
}

Response Forge::checked(Response response) const {
    if (const auto pause = pause_asked_by(response)) {
        throw RateLimited(
            fmt::format("the rate limit is reached; waiting {}{}", format_duration(*pause),
                        has_token() ? "" : "; to raise the limit, " + token_advice()),
            *pause);
    }
    return response.status == 401 || response.status >= 500 ? require(std::move(response))
                                                            : std::move(response);
}

Response Forge::require(Response response) const {
    if (response.ok()) {
        return response;
    }
    std::string fix;
    if (response.status == 401) {
        fix = (has_token() ? "; the token was refused, so " : "; ") + token_advice();
    } else if (response.status == 403 || response.status == 404) {
        fix = has_token() ? "; check `repo`, and what the token may do there"
                          : "; check `repo`; for a private one, " + token_advice();
    }
    throw Error(response.error_code(), "{}{}", response.complaint(), fix);
}

Response Forge::request(const char* method, const std::string& path, const Json& body,
                        const Strings& headers) {
    return checked(api_.send(method, "/repos/" + repo_ + path, body, headers));
}

void Forge::each(const std::string& path, const std::function<bool(const Json&)>& visit) {
    Response page =
        require(request("GET", fmt::format("{}{}{}", path, contains(path, '?') ? '&' : '?',
                                           is_gitea() ? "limit=50" : "per_page=100")));
    for (int count = 0; count < kMostPages; ++count) {
        const Json elements = page.json();
        if (!elements.is_array() && !elements.is_null()) {
            throw Error("runtime_error", "{} is not a list; check api_url", page.url);
        }
        const auto next = page.next_page();
        if (!std::all_of(elements.begin(), elements.end(), visit) || !next) {
            return;
        }
        page = require(checked(api_.send("GET", *next)));
    }
    throw Error("too_large", "{} has more than {} pages", path, kMostPages);
}

Json Forge::graphql(const std::string& query, const Json& variables) {
    const std::string& base = api_.base();
    const std::string url =
        (base.ends_with("/v3") ? base.substr(0, base.size() - 3) : base) + "/graphql";
    const Response response =
        checked(api_.send("POST", url, {{"query", query}, {"variables", variables}}));
    return response.ok() ? member(response.json(), "data") : Json();
}

std::string token_advice() { return variable("PASTOR_TOKEN_ADVICE"); }

std::string login_at(const Json& object, const char* key) {
    return text_at(member(object, key), "login");
}

Time time_at(const Json& object, const char* key) {
    return parse_time(text_at(object, key)).value_or(Time());
}

}  // namespace pastor::connectors
