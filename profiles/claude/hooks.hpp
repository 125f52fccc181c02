#pragma once

#include <set>

#include "profiles/adapter.hpp"

namespace pastor::claude {

/// The keeper's answers to Claude's hooks: its ruling on each tool call, and the project's
/// instructions that Claude does not find by itself while the project's settings are off.
class Hooks {
public:
    Hooks(const Plan& plan, const Site& site) : plan_(plan), site_(site) {}

    Json answer(const Json& hook);

private:
    void rule_on(const Json& call, Json& output) const;
    std::string instructions_at_start();
    std::string instructions_for(const fs::path& file);
    std::string instructions_in(const fs::path& folder, const char* name, const fs::path& root);

    const Plan& plan_;
    const Site& site_;
    std::set<fs::path> given_;
};

}  // namespace pastor::claude
