#pragma once

#include <memory>

#include "core/base/json.hpp"
#include "core/config/pool.hpp"

namespace pastor::pools {

/// Nomad's HTTP API, one request at a time.
class NomadApi {
public:
    explicit NomadApi(const driver::Nomad& cluster);

    /// Throws an `Error` with Nomad's words on a failure. A DELETE of what is gone succeeds.
    Json send(const char* method, const std::string& path, const StringMap& query = {},
              const Json& body = {});
    /// The same GET again, answered once its result has changed, or after a while.
    Json await_change(const std::string& path, StringMap query = {});

    /// A connection on which to speak something else than plain HTTP.
    struct Connection {
        void* curl;
        int socket;
        /// What a request for `path` has to say.
        std::string host;
        std::string target;
        std::pair<std::string, std::string> token_header;
    };
    Connection connect(const std::string& path, const StringMap& query);

private:
    std::string target(const std::string& path, StringMap query) const;
    void prepare(const std::string& target);
    void perform();

    const driver::Nomad& cluster_;
    std::shared_ptr<void> curl_;
    std::shared_ptr<void> headers_;
    std::shared_ptr<void> route_;
    std::string origin_;
    std::string token_;
    std::string index_ = "1";
};

}  // namespace pastor::pools
