#include "transport/pools/nomad_api.hpp"

#include <curl/curl.h>

#include "core/base/process.hpp"

namespace pastor::pools {
namespace {

constexpr std::size_t kMaxReplyBytes = 16 << 20;
constexpr const char* kTokenHeader = "X-Nomad-Token";
constexpr long kConnectSeconds = 15;
constexpr long kReplySeconds = 60;

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t count, std::string* reply) {
    reply->append(bytes, count);
    return reply->size() <= kMaxReplyBytes ? count : 0;
}

std::string owned(char* text) {
    return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

std::shared_ptr<void> list_of(const std::string& entry) {
    return {curl_slist_append(nullptr, entry.c_str()), curl_slist_free_all};
}

}  // namespace

NomadApi::NomadApi(const driver::Nomad& cluster)
    : cluster_(cluster), curl_(curl_easy_init(), curl_easy_cleanup), origin_(cluster.address) {
    token_ = trim(variable(cluster.token_env.c_str()));
    if (printable_line(token_) != token_) {
        throw Error("config_error", "{} holds a control character; copy it again",
                    cluster.token_env);
    }
    headers_ = list_of(fmt::format("{}: {}", kTokenHeader, token_));
    if (cluster.tls_server_name.empty()) {
        return;
    }
    // The certificate is checked against the address's name, so that name is routed to the real
    // one.
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    const auto part = [&](CURLUPart which) {
        char* text = nullptr;
        return curl_url_get(url.get(), which, &text, 0) == CURLUE_OK ? owned(text) : "";
    };
    curl_url_set(url.get(), CURLUPART_URL, origin_.c_str(), 0);
    route_ = list_of(fmt::format("::{}:", part(CURLUPART_HOST)));
    curl_url_set(url.get(), CURLUPART_HOST, cluster.tls_server_name.c_str(), 0);
    origin_ = part(CURLUPART_URL);
    origin_.erase(origin_.find_last_not_of('/') + 1);
}

std::string NomadApi::target(const std::string& path, StringMap query) const {
    query.insert({{"namespace", cluster_.name_space}, {"region", cluster_.region}});
    Strings pairs;
    for (const auto& [key, value] : query) {
        if (!value.empty()) {
            pairs.push_back(key + "=" + owned(curl_easy_escape(nullptr, value.c_str(), 0)));
        }
    }
    return fmt::format("/v1{}?{}", path, join(pairs, "&"));
}

void NomadApi::prepare(const std::string& target) {
    CURL* curl = curl_.get();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, (origin_ + target).c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, route_.get());
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, kReplySeconds);
    for (const auto& [option, file] : {std::pair{CURLOPT_CAINFO, cluster_.ca_cert},
                                       {CURLOPT_CAPATH, cluster_.ca_path},
                                       {CURLOPT_SSLCERT, cluster_.client_cert},
                                       {CURLOPT_SSLKEY, cluster_.client_key}}) {
        if (!file.empty()) {
            curl_easy_setopt(curl, option, file.c_str());
        }
    }
}

void NomadApi::perform() {
    std::array<char, CURL_ERROR_SIZE> why{};
    curl_easy_setopt(curl_.get(), CURLOPT_ERRORBUFFER, why.data());
    const CURLcode result = curl_easy_perform(curl_.get());
    curl_easy_setopt(curl_.get(), CURLOPT_ERRORBUFFER, nullptr);
    if (result != CURLE_OK) {
        long sent = 0;
        curl_easy_getinfo(curl_.get(), CURLINFO_REQUEST_SIZE, &sent);
        throw Error(sent == 0 ? "unreachable" : "runtime_error", "Nomad at {} does not answer: {}",
                    cluster_.address, why.data());
    }
}

Json NomadApi::send(const char* method, const std::string& path, const StringMap& query,
                    const Json& body) {
    prepare(target(path, query));
    CURL* curl = curl_.get();
    const std::string payload = json_line(body);
    std::string reply;
    if (!body.is_null()) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, payload.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    perform();
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (curl_header* index = nullptr;
        curl_easy_header(curl, "X-Nomad-Index", 0, CURLH_HEADER, -1, &index) == CURLHE_OK) {
        index_ = index->value;
    }
    if (status == 403) {
        throw Error("refused",
                    "Nomad answered: {}; give the head a token in {} that may submit-job, read-job "
                    "and alloc-exec",
                    clip(trim(reply), 200), cluster_.token_env);
    }
    // Any other 404 may be a proxy's, and must not be taken to mean that a machine is gone.
    if (status != 200 && (status != 404 || std::string_view(method) != "DELETE")) {
        throw Error(status / 100 == 4 ? "refused" : "runtime_error", "Nomad answered {}: {}",
                    status, clip(join(split(trim(reply), '\n'), " "), 400));
    }
    return status == 404 || reply.empty() ? Json() : parse_json(reply);
}

Json NomadApi::await_change(const std::string& path, StringMap query) {
    query.insert({{"index", index_}, {"wait", "5s"}});
    return send("GET", path, query);
}

NomadApi::Connection NomadApi::connect(const std::string& path, const StringMap& query) {
    prepare("/");
    curl_easy_setopt(curl_.get(), CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_HTTPPROXYTUNNEL, 1L);
    perform();
    curl_socket_t socket = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &socket);
    const std::string place = origin_.substr(origin_.find("//") + 2);
    const auto slash = std::min(place.find('/'), place.size());
    return {curl_.get(),
            socket,
            place.substr(0, slash),
            place.substr(slash) + target(path, query),
            {kTokenHeader, token_}};
}

}  // namespace pastor::pools
