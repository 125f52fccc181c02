#pragma once

#include "connectors/http.hpp"
#include "core/base/files.hpp"

namespace pastor::connectors {

/// Earlier answers, a file each in the connector's state folder. Losing one costs only a request.
class HttpCache {
public:
    /// Deletes what has not been used for days.
    HttpCache();

    std::optional<Response> find(const std::string& key) const;
    void store(const std::string& key, const Response& response) const;

private:
    fs::path folder_;
};

}  // namespace pastor::connectors
