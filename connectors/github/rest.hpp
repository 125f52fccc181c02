#pragma once

#include "connectors/forge/forge.hpp"
#include "connectors/http_cache.hpp"

namespace pastor::connectors {

/// The requests about one repository, to GitHub's API or to one that is modelled on it.
class RestRepo {
public:
    /// `name` is "owner/name".
    RestRepo(const std::string& api_url, std::string name, Caching caching);

    const std::string& api_url() const { return api_.base(); }
    const std::string& name() const { return name_; }
    const std::string& token() const { return token_; }
    Time now() const { return now_.value_or(current_time()); }

    /// `path` is below the repo's address. Throws on a rate limit, a refused token or a server's
    /// error; any other status is for the caller to judge.
    Response request(const char* method, const std::string& path, const Json& body = {},
                     const Strings& headers = {});
    /// Throws, with the fix, unless the request succeeded.
    Response require(Response response) const;
    /// The two together.
    Json call(const char* method, const std::string& path, const Json& body = {});

    /// Visits each element of each page, until `visit` returns false. The list is at `key` of the
    /// page, or with none it is the page.
    void each(const std::string& path, const std::function<bool(const Json&)>& visit,
              const char* key = nullptr);
    std::vector<Json> all(const std::string& path, const char* key = nullptr);

    /// For text that never changes once it is there, and that is known by `name`. `find_path` is
    /// called unless that is in the cache. Nothing if it cannot be had.
    std::optional<std::string> lasting_text(const std::string& name,
                                            const std::function<std::string()>& find_path);

    /// The `data` of the answer; null on any failure.
    Json graphql(const std::string& query, const Json& variables);

private:
    Response get(const std::string& target);
    Response checked(Response response);

    std::string name_;
    std::string token_;
    Api api_;
    std::optional<HttpCache> cache_;
    std::optional<Time> now_;
};

/// The `login` of the user at `key`; empty for a deleted account.
std::string login_at(const Json& object, const char* key);

}  // namespace pastor::connectors
