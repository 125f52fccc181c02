#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// Cursor's agent. It is built from Cursor's docs, and tested only against a stand-in.
class CursorAdapter : public Adapter {
public:
    CursorAdapter();

    void vet(const Setup& setup) const override;
    void plan(const Setup& setup, const std::optional<std::string>& conversation,
              Plan& plan) const override;
    std::vector<Enforcement> enforcement(const Setup& setup,
                                         const std::optional<Walls>& walls) const override;
    bool is_login(std::string_view name, const StringMap& environment) const override;
    AgentNeeds prepare(const Plan& plan, const RoundContext& context) const override;
    std::unique_ptr<Session> open(const Plan& plan, const RoundContext& context,
                                  SessionHost& host) const override;
};

}  // namespace pastor
