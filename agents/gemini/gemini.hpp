#pragma once

#include "agents/adapter.hpp"

namespace pastor {

/// Gemini CLI, headless.
class GeminiAdapter : public Adapter {
public:
    GeminiAdapter();

    void vet(const Setup& setup) const override;
    void plan(const Setup& setup, const std::optional<std::string>& conversation,
              Plan& plan) const override;
    std::vector<Enforcement> enforcement(const Setup& setup,
                                         const std::optional<Walls>& walls) const override;
    bool is_login(std::string_view name, const StringMap& environment) const override;
    bool lacks_login(const std::string& program, const RoundContext& context) const override;
    std::optional<Diagnosis> login_gap_in_sandbox(const Plan& plan,
                                                  const RoundContext& context) const override;
    fs::path settings_folder(const StringMap& environment) const override;
    bool loads_itself(const Plan& plan, const SetupItem& item) const override;
    Strings unloaded_mcp_servers(const Plan& plan, const RoundContext& context) const override;
    void adopt_conversation(const RoundContext& context) const override;
    AgentNeeds prepare(const Plan& plan, const RoundContext& context) const override;
    std::unique_ptr<Session> open(const Plan& plan, const RoundContext& context,
                                  SessionHost& host) const override;
};

}  // namespace pastor
