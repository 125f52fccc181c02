#pragma once

#include <array>
#include <optional>

#include "core/base/text.hpp"

namespace pastor {

/// The dialect that a provider speaks.
enum class ModelApi { anthropic, openai, gemini };
constexpr auto names(ModelApi) { return std::array{"anthropic", "openai", "gemini"}; }

/// A model service that only the head talks to.
struct Provider {
    std::string name;
    ModelApi api = ModelApi::anthropic;
    /// With no slash at its end. Only for `openai` does it include the API's version.
    std::string base_url;
    /// With neither of these two, the key is in the keyring, or there is none.
    std::optional<std::string> key_env;
    Strings key_command;
    std::optional<double> daily_budget;

    bool operator==(const Provider&) const = default;
};

/// The model that answers requests under `approvals = "auto"`.
struct ApproverModel {
    std::string provider;
    std::string model;
    /// The user's own guidance for it.
    std::string instructions;
};

/// The command that does `action` (store, lookup or clear) with a provider's key in the keyring.
inline Strings keyring_command(const std::string& action, const std::string& provider) {
    Strings command{"secret-tool", action, "service", "pastor", "provider", provider};
    if (action == "store") {
        command.insert(command.begin() + 2, "--label=pastor: " + provider);
    }
    return command;
}

}  // namespace pastor
