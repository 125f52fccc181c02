#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// Any other CLI. pastor sees its output and its exit code, and holds it by the walls alone.
class DeclaredAdapter : public Adapter {
public:
    DeclaredAdapter();

    void vet(const Setup& setup) const override;
    void plan(const Setup& setup, const std::optional<std::string>& conversation,
              Plan& plan) const override;
    std::vector<Enforcement> enforcement(const Setup& setup,
                                         const std::optional<Walls>& walls) const override;

    AgentNeeds prepare(const Plan& plan, const RoundContext& context) const override;
    std::unique_ptr<Session> open(const Plan& plan, const RoundContext& context,
                                  SessionHost& host) const override;
};

}  // namespace pastor
