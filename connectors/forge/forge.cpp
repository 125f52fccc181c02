#include "connectors/forge/forge.hpp"

#include "connectors/gitea/gitea.hpp"
#include "connectors/steps.hpp"

namespace pastor::connectors {
namespace {

std::string find_api(const std::string& root) {
    if (host_of(root) == "github.com") {
        return "https://api.github.com";
    }
    return root +
           (Api(root, "", {}).send("GET", "/api/v1/version").status == 404 ? "/api/v3" : "/api/v1");
}

}  // namespace

std::unique_ptr<Forge> open_forge(const ForgeRepo& repo, Caching caching) {
    const auto [root, name] = repo.root_and_name();
    RestRepo rest(repo.api_url ? *repo.api_url : find_api(root), name, caching);
    if (rest.api_url().ends_with("/api/v1")) {
        return std::make_unique<Gitea>(std::move(rest));
    }
    return std::make_unique<GitHub>(std::move(rest));
}

std::string token_advice() { return variable("PASTOR_TOKEN_ADVICE"); }

Time time_at(const Json& object, const char* key) {
    return parse_time(text_at(object, key)).value_or(Time());
}

void forge_check(const Json& input) {
    const auto duties = input.get<TokenDuties>();
    emit({{"type", "checks"}, {"checks", open_forge(duties.repo)->check_permissions(duties)}});
}

}  // namespace pastor::connectors
