#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// The kind of agent that `pastor sandbox check` runs. It is the runner itself.
constexpr const char* kProbeKind = "probe";

/// A probe's prompt. The last two end their task if the limit holds, so each is a task of its own.
enum class Trial { reach, memory, pids };
constexpr auto names(Trial) { return std::array{"reach", "memory", "pids"}; }

/// Probes run under these low limits, so that passing one does the machine no harm.
constexpr std::int64_t kProbeMemory = 16 << 20;
constexpr int kProbePids = 8;

class ProbeAdapter : public Adapter {
public:
    ProbeAdapter() : Adapter({}) {}
    void vet(const Setup& /*setup*/) const override {}
    void plan(const Setup& setup, const std::optional<std::string>& conversation,
              Plan& plan) const override;
    std::vector<Enforcement> enforcement(const Setup& /*setup*/,
                                         const std::optional<Walls>& /*walls*/) const override {
        return {};
    }
    std::unique_ptr<Session> open(const Plan& plan, const RoundContext& context,
                                  SessionHost& host) const override;
};

}  // namespace pastor
