#pragma once

#include <functional>

#include "connectors/http.hpp"

namespace pastor::connectors {

/// One repository on GitHub, GitHub Enterprise or Gitea.
class Forge {
public:
    /// From a job's `[connector]` table.
    explicit Forge(const Json& config);

    bool is_gitea() const { return api_.base().ends_with("/api/v1"); }
    bool has_token() const { return api_.has_token(); }
    const std::string& repo() const { return repo_; }
    const std::string& token() const { return token_; }

    /// `path` is below the repo's address. Throws on a rate limit, a refused token or a server's
    /// error; any other status is for the caller to judge.
    Response request(const char* method, const std::string& path, const Json& body = {},
                     const Strings& headers = {});

    /// Throws, with the fix, unless the request succeeded.
    Response require(Response response) const;

    /// Visits each element of each page, until `visit` returns false.
    void each(const std::string& path, const std::function<bool(const Json&)>& visit);

    /// The `data` of the answer; null on any failure.
    Json graphql(const std::string& query, const Json& variables);

private:
    Response checked(Response response) const;

    std::string repo_;
    std::string token_;
    Api api_;
};

/// "put a token in FILE as NAME", for this run's host. The head chooses the token, and words this.
std::string token_advice();

/// The `login` of the user at `key`; empty for a deleted account.
std::string login_at(const Json& object, const char* key);

/// The time at `key`; the dawn of time if there is none.
Time time_at(const Json& object, const char* key);

}  // namespace pastor::connectors
