#include "agents/probe/probe.hpp"

#include <fmt/core.h>

#include "core/base/process.hpp"

namespace pastor {
namespace {

class ProbeSession : public Session {
public:
    explicit ProbeSession(SessionHost& host) : host_(host) {}

    void on_output(std::string_view bytes) override { host_.show(bytes); }

    event::Ended on_exit(int wait_status) override {
        return wait_status == 0 ? event::Ended{Ending::finished}
                                : event::Ended{Ending::failed, "the probe ended with " +
                                                                   describe_exit(wait_status)};
    }

private:
    SessionHost& host_;
};

}  // namespace

void ProbeAdapter::plan(const Setup& /*setup*/, const std::optional<std::string>& /*conversation*/,
                        Plan& plan) const {
    plan.argv = {"pastor-runner", "probe", prompt_in_plan()};
}

std::unique_ptr<Session> ProbeAdapter::open(const Plan& /*plan*/, const RoundContext& /*context*/,
                                            SessionHost& host) const {
    return std::make_unique<ProbeSession>(host);
}

}  // namespace pastor
