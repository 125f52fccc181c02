#include "connectors/http_cache.hpp"

#include "connectors/expiring_folder.hpp"
#include "connectors/sha256.hpp"

namespace pastor::connectors {
namespace {

constexpr std::chrono::days kLongestUnused{2};

}  // namespace

HttpCache::HttpCache() : folder_(expiring_folder("answers", kLongestUnused)) {}

std::optional<Response> HttpCache::find(const std::string& key) const {
    const fs::path file = folder_ / sha256_of(key);
    const std::string text = read_file(file, SIZE_MAX).value_or("");
    if (!Json::accept(text)) {
        return std::nullopt;
    }
    std::error_code gone;
    fs::last_write_time(file, fs::file_time_type::clock::now(), gone);
    const Json kept = parse_json(text);
    return Response{text_at(kept, "url"), 200, kept.at("headers").get<StringMap>(),
                    text_at(kept, "body")};
}

void HttpCache::store(const std::string& key, const Response& response) const {
    const StringMap headers{{"etag", response.header("etag")}, {"link", response.header("link")}};
    replace_file(folder_ / sha256_of(key),
                 json_line({{"url", response.url}, {"headers", headers}, {"body", response.body}}));
}

}  // namespace pastor::connectors
