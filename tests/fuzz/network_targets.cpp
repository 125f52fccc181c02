#include <cmath>

#include "core/base/request_reader.hpp"
#include "head/gateway/meter.hpp"
#include "runner/sandbox/outer_proxy.hpp"
#include "runner/sandbox/proxy_request.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void proxy_requests(std::string_view input) {
    if (const auto request =
            unless_refused([&] { return parse_proxy_request(input); }).value_or(std::nullopt)) {
        const HostPort& target = request->target;
        require(target.port && target.host.find_first_of(" \r\n/@") == std::string::npos,
                "a target is a host and a port");
    }
    RequestReader reader;
    unless_refused([&] {
        reader.feed(input.substr(0, input.size() / 2));
        reader.feed(input.substr(input.size() / 2));
        return true;
    });
}

/// The machine's proxy, the hosts that are exempt from it, and a request.
void proxy_settings(std::string_view input) {
    const auto [url, rest] = halves(input);
    const auto [exempt, bytes] = halves(rest);
    auto request = unless_refused([&, text = bytes] {
                       return parse_proxy_request(text);
                   }).value_or(std::nullopt);
    if (!request) {
        return;
    }
    StringMap environment{{"all_proxy", url}, {"no_proxy", exempt}};
    const auto proxy = unless_refused([&] {
                           return OuterProxy::for_request(*request, environment);
                       }).value_or(std::nullopt);
    if (!proxy) {
        return;
    }
    const std::string_view login = trim(proxy->authorization);
    require(printable_line(login) == login, "a password adds one line to a request");
    require(
        proxy->address.port && proxy->address.host.find_first_of(" \r\n/@") == std::string::npos,
        "a proxy is a host and a port");
    environment["no_proxy"] += "," + request->target.host;
    require(!OuterProxy::for_request(*request, environment), "an exempt host is reached directly");
    proxy->adapt(*request);
    if (request->is_for_outer_proxy && request->opening.size() <= kMaxProxyHeadBytes) {
        const auto sent = parse_proxy_request(request->opening);
        require(sent && sent->target.text() == request->target.text() &&
                    sent->opening.find("\r\n\r\n") == sent->opening.size() - 4,
                "the proxy is asked once, for the host that was allowed");
    }
}

Usage metered(const std::vector<std::string_view>& pieces) {
    static const Prices prices{{"m", {1, 5, 0.1, 1.25}}};
    Meter meter(400);
    for (const std::string_view piece : pieces) {
        meter.feed(piece);
    }
    meter.close();
    const Usage usage = meter.take(prices, meter.model());
    require(meter.take(prices, meter.model()) == Usage{}, "nothing is charged twice");
    return usage;
}

void model_replies(std::string_view input) {
    const Usage usage = metered({input});
    require(usage == metered(pieces_of(input)), "the usage does not depend on the pieces");
    require(usage.turns == 1 && usage.tokens() + usage.cache_read_tokens > 0 &&
                std::isfinite(usage.dollars()),
            "each reply counts");
}

const Strings kReplySamples{
    R"(event: message_start
data: {"message":{"model":"m","usage":{"input_tokens":5,"cache_read_input_tokens":9,"cache_creation":{"ephemeral_1h_input_tokens":2}}}}

data: {"delta":{"text":"hello"},"usage":{"output_tokens":7,"iterations":[{"type":"message","input_tokens":6},{"model":"a","output_tokens":3}]}}

data: {"type":"message_stop"}
)",
    R"({"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4},"cost":0.5,"is_byok":true,"cost_details":{"upstream_inference_cost":1}}})",
    R"([{"modelVersion":"m","candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":5,"cachedContentTokenCount":1,"thoughtsTokenCount":2}}])",
    "data: {\"response\":\r\ndata: {\"usage\": {\"input_tokens\":1}}\rdata: [DONE]"};

}  // namespace

Targets network_targets() {
    return {{"proxy_requests",
             {proxy_requests,
              {"CONNECT [::1]:443 HTTP/1.1\r\nHost: a\r\n\r\n",
               "POST http://Example.org.:80/a?b HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: "
               "chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"}}},
            {"proxy_settings",
             {proxy_settings,
              {"http://me:p%40ss@proxy:3128/\n.corp, *.b:80,10.0.0.0/8\nGET http://a.org/x?y "
               "HTTP/1.1\r\nAccept: b\r\n\r\n",
               "[::2]\n[::3]:443 11.0.0.0/31\nCONNECT 11.0.0.2:443 HTTP/1.1\r\n\r\n"}}},
            {"model_replies", {model_replies, kReplySamples}}};
}

}  // namespace pastor::fuzz
