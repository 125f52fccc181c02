#include "core/tasks/destination.hpp"

#include "core/base/json.hpp"

namespace pastor {
namespace {

std::string without_git_suffix(std::string url) {
    url.erase(url.find_last_not_of('/') + 1);
    url.erase(url.size() - (url.ends_with(".git") ? 4 : 0));
    return url;
}

}  // namespace

PASTOR_JSON_FIELDS(ForgeRepo, url, api_url)
PASTOR_JSON_FIELDS(FollowSettings, on, rounds, delay)
PASTOR_JSON_SET_FIELDS(PullOptions, title, body, base, ready, labels, reviewers, follow, number)
PASTOR_JSON_FIELDS(Destination, as, url, api_url, pull)

std::string ForgeRepo::key() const { return lower(without_git_suffix(url)); }

std::pair<std::string, std::string> ForgeRepo::root_and_name() const {
    const std::string plain = without_git_suffix(url);
    const auto cut = plain.rfind('/', plain.rfind('/') - 1);
    if (cut == std::string::npos || cut <= plain.find("//") + 1) {
        throw Error("usage_error", "{} does not end in /OWNER/NAME", plain);
    }
    return {plain.substr(0, cut), plain.substr(cut + 1)};
}

}  // namespace pastor
