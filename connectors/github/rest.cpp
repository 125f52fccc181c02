#include "connectors/github/rest.hpp"

#include "connectors/steps.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {
namespace {

constexpr int kMostPages = 5000;
constexpr Seconds kUnstatedPause{60};

std::string find_token(const std::string& api_url) {
    if (std::string chosen = variable("GH_TOKEN"); !chosen.empty()) {
        return chosen;
    }
    if (!find_program("gh", variable("PATH"))) {
        return "";
    }
    // By host, so that github.com's login is never sent to another server.
    const std::string host = host_of(api_url);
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

RestRepo::RestRepo(const std::string& api_url, std::string name, Caching caching)
    : name_(std::move(name)),
      token_(find_token(api_url)),
      api_(api_url, token_,
           {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"}) {
    if (token_.empty() && !variable("PASTOR_TOKEN_IN_DOUBT").empty()) {
        warn("no token was sent; " + token_advice());
    }
    if (caching == Caching::on) {
        cache_.emplace();
    }
}

Response RestRepo::checked(Response response) {
    if (const auto date = date_of(response)) {
        now_ = date;
    }
    if (const auto pause = pause_asked_by(response)) {
        throw RateLimited(
            fmt::format("the rate limit is reached; waiting {}{}", format_duration(*pause),
                        token_.empty() ? "; to raise the limit, " + token_advice() : ""),
            *pause);
    }
    return response.status == 401 || response.status >= 500 ? require(std::move(response))
                                                            : std::move(response);
}

Response RestRepo::require(Response response) const {
    if (response.ok()) {
        return response;
    }
    std::string fix;
    if (response.status == 401) {
        fix = (token_.empty() ? "; " : "; the token was refused, so ") + token_advice();
    } else if (response.status == 403 || response.status == 404) {
        fix = token_.empty() ? "; check `repo`; for a private one, " + token_advice()
                             : "; check `repo`, and what the token may do there";
    }
    const bool is_final = contains(std::array{400L, 403L, 404L, 410L, 422L}, response.status);
    throw Error(is_final ? kTurnedDown : response.error_code(), "{}{}", response.complaint(), fix);
}

/// GitHub does not count an answer of 304 against its rate limit.
Response RestRepo::get(const std::string& target) {
    const std::string key = api_url() + " " + target;
    auto known = cache_ ? cache_->find(key) : std::nullopt;
    Response response = checked(api_.send(
        "GET", target, {}, known ? Strings{"If-None-Match: " + known->header("etag")} : Strings{}));
    if (known && response.status == 304) {
        return std::move(*known);
    }
    if (cache_ && response.ok() && !response.header("etag").empty() &&
        Json::accept(response.body)) {
        cache_->store(key, response);
    }
    return response;
}

Response RestRepo::request(const char* method, const std::string& path, const Json& body,
                           const Strings& headers) {
    const std::string target = "/repos/" + name_ + path;
    return std::string_view(method) == "GET" && headers.empty()
               ? get(target)
               : checked(api_.send(method, target, body, headers));
}

Json RestRepo::call(const char* method, const std::string& path, const Json& body) {
    return require(request(method, path, body)).json();
}

void RestRepo::each(const std::string& path, const std::function<bool(const Json&)>& visit,
                    const char* key) {
    constexpr std::size_t kPageSize = 100;
    // GitHub reads the first of these, and Gitea the second.
    Response page =
        require(request("GET", fmt::format("{0}{1}per_page={2}&limit={2}", path,
                                           contains(path, '?') ? '&' : '?', kPageSize)));
    for (int count = 0; count < kMostPages; ++count) {
        const Json whole = page.json();
        const Json& elements = key != nullptr ? member(whole, key) : whole;
        if (!elements.is_array() && !elements.is_null()) {
            throw Error("runtime_error", "{} is not a list; check api_url", page.url);
        }
        if (cache_ && elements.size() == kPageSize && !page.next_page()) {
            // A full page may be unchanged, and yet have gained a next one.
            page = require(checked(api_.send("GET", page.url)));
        }
        const auto next = page.next_page();
        if (!std::all_of(elements.begin(), elements.end(), visit) || !next) {
            return;
        }
        page = require(get(*next));
    }
    throw Error("too_large", "{} has more than {} pages", path, kMostPages);
}

std::vector<Json> RestRepo::all(const std::string& path, const char* key) {
    std::vector<Json> elements;
    const auto add = [&](const Json& element) {
        elements.push_back(element);
        return true;
    };
    each(path, add, key);
    return elements;
}

std::optional<std::string> RestRepo::lasting_text(const std::string& name,
                                                  const std::function<std::string()>& find_path) {
    // The end of a log says why it failed.
    constexpr std::size_t kMaxKeptChars = 1 << 20;
    const std::string key = fmt::format("{} {} {}", api_url(), name_, name);
    if (auto known = cache_ ? cache_->find(key) : std::nullopt) {
        return std::move(known->body);
    }
    try {
        Response response = checked(api_.send("GET", "/repos/" + name_ + find_path()));
        if (!response.ok()) {
            return std::nullopt;
        }
        response.body = last_chars(response.body, kMaxKeptChars);
        if (cache_) {
            cache_->store(key, response);
        }
        return std::move(response.body);
    } catch (const RateLimited&) {
        throw;
    } catch (const Error&) {
        return std::nullopt;
    }
}

Json RestRepo::graphql(const std::string& query, const Json& variables) {
    const std::string& base = api_.base();
    const std::string url =
        (base.ends_with("/v3") ? base.substr(0, base.size() - 3) : base) + "/graphql";
    const Response response =
        checked(api_.send("POST", url, {{"query", query}, {"variables", variables}}));
    return response.ok() ? member(response.json(), "data") : Json();
}

std::string login_at(const Json& object, const char* key) {
    return text_at(member(object, key), "login");
}

}  // namespace pastor::connectors
