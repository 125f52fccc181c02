#pragma once

#include "runner/round/journal.hpp"
#include "runner/round/pane.hpp"

namespace pastor {

/// The keeper's side of a round's services. Any process of the task could speak for them, so all
/// that it takes is text, of a limited size.
class ServiceLogs {
public:
    ServiceLogs(const std::map<std::string, Service>& services, const Redactor& redactor,
                Journal& journal);

    /// Returns why the round has to end, if a service has failed to start.
    std::optional<std::string> on_request(const Json& request);

    void close();

private:
    struct Log {
        Pane pane;
        /// For the task's own pane, should the service fail.
        std::string last = {};
        bool has_ended = false;
    };

    void send(const std::string& name, Log& log);

    Journal& journal_;
    std::map<std::string, Log> logs_;
};

}  // namespace pastor
