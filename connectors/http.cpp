#include "connectors/http.hpp"

#include <curl/curl.h>

#include "core/base/curl_options.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {
namespace {

constexpr std::size_t kMaxReplyBytes = 64 << 20;
constexpr int kMostRedirects = 5;
constexpr long kConnectSeconds = 15;
constexpr long kSilentSeconds = 30;

/// A part of the address that `reference` leads to from `base`.
std::string url_part(const std::string& base, const std::string& reference, CURLUPart part) {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    if (curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0) != CURLUE_OK ||
        curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), 0) != CURLUE_OK ||
        curl_url_get(url.get(), part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0) !=
            CURLUE_OK) {
        throw Error("runtime_error", "\"{}\" is not an address", clip(reference, 200));
    }
    return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

std::string origin_of(const std::string& url) {
    return fmt::format("{}://{}:{}", url_part(url, url, CURLUPART_SCHEME), host_of(url),
                       url_part(url, url, CURLUPART_PORT));
}

std::string without_query(const std::string& url) { return url.substr(0, url.find('?')); }

bool has_header(const Strings& headers, const std::string& name) {
    return std::any_of(headers.begin(), headers.end(), [&](const std::string& header) {
        return lower(header).starts_with(name + ":");
    });
}

std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t count, Response* response) {
    if (response->on_data) {
        try {
            response->on_data({bytes, count});
            return count;
        } catch (const std::exception&) {
            return 0;  // Nothing may be thrown through libcurl.
        }
    }
    response->body.append(bytes, count);
    return response->body.size() <= kMaxReplyBytes ? count : 0;
}

std::size_t on_header(char* bytes, std::size_t /*one*/, std::size_t count, Response* response) {
    const std::string_view line(bytes, count);
    if (const auto colon = line.find(':');
        colon != std::string_view::npos && response->headers.size() < 1000) {
        response->headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return count;
}

}  // namespace

std::string url_escape(const std::string& text) {
    return std::unique_ptr<char, decltype(&curl_free)>(curl_easy_escape(nullptr, text.c_str(), 0),
                                                       curl_free)
        .get();
}

std::string host_of(const std::string& url) { return lower(url_part(url, url, CURLUPART_HOST)); }

std::optional<Time> date_of(const Response& response) {
    const std::time_t date = curl_getdate(response.header("date").c_str(), nullptr);
    return date < 0 ? std::nullopt : std::optional(Time(Seconds(date)));
}

std::string Response::header(const std::string& name) const { return variable(headers, name); }

Json Response::json() const {
    try {
        return parse_json(body);
    } catch (const Error&) {
        throw Error(kUnclearAnswer, "{} sent a reply that is cut short or is not JSON",
                    without_query(url));
    }
}

std::optional<std::string> Response::next_page() const {
    const std::string links = header("link");
    const auto close = links.rfind('>', links.find("rel=\"next\""));
    const auto open = links.rfind('<', close);
    if (links.find("rel=\"next\"") == std::string::npos || close == std::string::npos ||
        open == std::string::npos) {
        return std::nullopt;
    }
    return url_part(url, links.substr(open + 1, close - open - 1), CURLUPART_URL);
}

std::string Response::complaint() const {
    std::string said;
    try {
        const Json reply = json();
        said = text_at(reply, "message") + text_at(reply, "error");
    } catch (const Error&) {
        // An error page says nothing that the status does not.
    }
    return fmt::format("{} answered {}{}{}", without_query(url), status, said.empty() ? "" : ": ",
                       clip(said, 200));
}

Api::Api(std::string base, std::string token, Strings headers, Login login)
    : base_(std::move(base)),
      token_(std::move(token)),
      headers_(std::move(headers)),
      login_(login),
      curl_(curl_easy_init(), curl_easy_cleanup) {
    base_.erase(base_.find_last_not_of('/') + 1);
    if (printable_line(token_) != token_) {
        throw Error("config_error", "the token holds a control character; copy it again");
    }
}

Response Api::send(const char* method, const std::string& target, const Json& body,
                   const Strings& headers) {
    if (body.is_null()) {
        return send_bytes(method, target, std::nullopt, headers);
    }
    Strings typed = headers;
    if (!has_header(typed, "content-type")) {
        typed.emplace_back("Content-Type: application/json");
    }
    return send_bytes(method, target, json_line(body), typed);
}

Response Api::send_bytes(const char* method, const std::string& target,
                         std::optional<std::string_view> body, const Strings& headers) {
    const std::string first = target.starts_with('/') ? base_ + target : target;
    std::string url = first;
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
        Response response = send_once(method, url, body, headers);
        if (!contains(std::array{301L, 302L, 307L, 308L}, response.status)) {
            return response;
        }
        url = url_part(url, response.header("location"), CURLUPART_URL);
        if (body && origin_of(url) != origin_of(first)) {
            throw Error("runtime_error", "{} has moved to another server; change api_url", base_);
        }
    }
    throw Error("runtime_error", "{} redirects more than {} times", base_, kMostRedirects);
}

Response Api::stream(const std::string& target,
                     const std::function<void(std::string_view)>& on_data) {
    on_data_ = on_data;
    Response response = send("GET", target);
    on_data_ = nullptr;
    return response;
}

Response Api::send_once(const char* method, const std::string& url,
                        std::optional<std::string_view> body, Strings headers) {
    CURL* curl = curl_.get();
    curl_easy_reset(curl);
    headers.insert(headers.end(), headers_.begin(), headers_.end());
    if (!token_.empty() && origin_of(url) == origin_of(base_) &&
        !has_header(headers, "authorization")) {
        if (login_ == Login::bearer) {
            headers.push_back("Authorization: Bearer " + token_);
        } else {
            curl_easy_setopt(curl, CURLOPT_USERNAME, "x-access-token");
            curl_easy_setopt(curl, CURLOPT_PASSWORD, token_.c_str());
        }
    }
    if (body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->data());
        // libcurl repeats a request when a reused connection dies, and a write must not be
        // repeated.
        curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
    }
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list(nullptr, curl_slist_free_all);
    for (const auto& header : headers) {
        list.reset(curl_slist_append(list.release(), header.c_str()));
    }
    Response response;
    response.url = url;
    response.on_data = on_data_;
    std::array<char, CURL_ERROR_SIZE> error{};
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    allow_only_http(curl);
    if (const std::string authorities = variable("SSL_CERT_FILE"); !authorities.empty()) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "pastor/" PASTOR_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list.get());
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silence_ ? silence_->count() : kSilentSeconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &response);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
    const CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_reset(curl);
    if (result != CURLE_OK) {
        throw Error(
            kUnclearAnswer, "no whole reply from {}: {}", without_query(url),
            response.body.size() > kMaxReplyBytes ? "it is larger than 64 MiB" : error.data());
    }
    return response;
}

}  // namespace pastor::connectors
