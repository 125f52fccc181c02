#include "head/gateway/dialect.hpp"

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/config/values.hpp"

namespace pastor::dialect {
namespace {

/// The beginnings of their names. Others could choose another account, or another host.
constexpr std::array kPassedHeaders{"anthropic-beta",
                                    "anthropic-version",
                                    "openai-beta",
                                    "user-agent",
                                    "x-app",
                                    "x-stainless-",
                                    "x-goog-api-client",
                                    "originator",
                                    "session-id",
                                    "session_id",
                                    "x-openai-internal-codex-responses-lite",
                                    "x-openai-subagent",
                                    "x-codex-beta-features",
                                    "x-codex-turn-state"};
/// Begins the tokens of `claude setup-token`.
constexpr std::string_view kSubscriptionToken = "sk-ant-oat";
constexpr const char* kSubscriptionBeta = "oauth-2025-04-20";

std::optional<Route> gemini_route(const std::string& base, bool is_post, const std::string& path) {
    const Strings parts = split(path, '/');
    if (parts.size() < 2 || join(parts, "/") != path.substr(1) ||
        (parts[0] != "v1beta" && parts[0] != "v1") || parts[1] != "models") {
        return std::nullopt;
    }
    if (parts.size() != 3 || !is_post) {
        return parts.size() == 2 && !is_post ? std::optional(Route{base + path}) : std::nullopt;
    }
    const std::string model = parts[2].substr(0, parts[2].find(':'));
    const std::string action = parts[2].substr(model.size());
    if (!is_name(model, true) ||
        !contains(std::array{":generateContent", ":streamGenerateContent", ":countTokens"},
                  action)) {
        return std::nullopt;
    }
    return Route{base + path, action != ":countTokens", model};
}

}  // namespace

std::optional<Route> route_of(const Provider& provider, const std::string& method,
                              std::string_view target) {
    const std::string path(target.substr(0, target.find('?')));
    const bool is_post = method == "POST";
    const auto posts_to = [&](const auto& paths) { return is_post && contains(paths, path); };
    std::optional<Route> route;
    if (!path.starts_with("/v1") || (!is_post && method != "GET")) {
        return route;
    }
    const bool lists_models = !is_post && path == "/v1/models";
    if (provider.api == ModelApi::gemini) {
        route = gemini_route(provider.base_url, is_post, path);
    } else if (provider.api == ModelApi::anthropic) {
        if (lists_models || posts_to(std::array{"/v1/messages", "/v1/messages/count_tokens"})) {
            route = {provider.base_url + path, path == "/v1/messages"};
        }
    } else if (lists_models || posts_to(std::array{"/v1/responses", "/v1/responses/compact",
                                                   "/v1/chat/completions"})) {
        route = {provider.base_url + path.substr(3), is_post};
    }
    if (const std::string_view query = target.substr(path.size());
        route && (query == "?alt=sse" || query == "?beta=true")) {
        route->url += query;
    }
    return route;
}

bool shows_token(const StringMap& headers, const std::string& token) {
    // By digests, so that the time taken tells nothing of where a guess went wrong.
    const std::hash<std::string> digest;
    const auto is_token = [&](const std::string& shown) {
        return digest(shown) == digest(token) && shown == token;
    };
    return !token.empty() &&
           (is_token(replace_all(variable(headers, "authorization"), "Bearer ", "")) ||
            is_token(variable(headers, "x-api-key")) ||
            is_token(variable(headers, "x-goog-api-key")));
}

Strings headers_for(const Provider& provider, const StringMap& agents, const std::string& key) {
    StringMap headers{{"content-type", "application/json"}};
    for (const auto& entry : agents) {
        if (std::any_of(kPassedHeaders.begin(), kPassedHeaders.end(),
                        [&](const char* start) { return entry.first.starts_with(start); }) &&
            printable_line(entry.first + entry.second) == entry.first + entry.second) {
            headers.insert(entry);
        }
    }
    const bool is_anthropic = provider.api == ModelApi::anthropic;
    if (is_anthropic) {
        headers.emplace("anthropic-version", "2023-06-01");
    }
    if (is_anthropic && key.starts_with(kSubscriptionToken)) {
        Strings betas = split(variable(headers, "anthropic-beta"), ',');
        std::erase(betas, kSubscriptionBeta);
        betas.emplace_back(kSubscriptionBeta);
        headers["anthropic-beta"] = join(betas, ",");
    } else if (!key.empty() && provider.api != ModelApi::openai) {
        headers[is_anthropic ? "x-api-key" : "x-goog-api-key"] = key;
    }
    // Services that speak Anthropic's API differ over which of its two headers they read.
    if (!key.empty() && provider.api != ModelApi::gemini &&
        (!headers.contains("x-api-key") || provider.base_url != "https://api.anthropic.com")) {
        headers["authorization"] = "Bearer " + key;
    }
    Strings lines;
    for (const auto& [name, value] : headers) {
        lines.push_back(fmt::format("{}: {}", name, value));
    }
    return lines;
}

std::optional<std::string> objection_to_key(const Provider& provider, const std::string& key,
                                            const std::string& user) {
    if (!key.starts_with(kSubscriptionToken)) {
        return std::nullopt;
    }
    return fmt::format(
        "the key of provider {} is a token of `claude setup-token`, which is for Claude Code "
        "alone; give {} a provider with an API key",
        provider.name, user);
}

std::string error_body(int status, const std::string& message) {
    return json_line(
        {{"type", "error"},
         {"error",
          {{"type", "pastor_error"}, {"code", status}, {"message", "pastor: " + message}}}});
}

}  // namespace pastor::dialect
