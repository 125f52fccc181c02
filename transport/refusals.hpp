#pragma once

#include "core/config/address.hpp"

// Why ssh would not let pastor in, and what to do about it.
namespace pastor {

enum class Refusal { unknown_host_key, changed_host_key, revoked_host_key, login };

std::optional<Refusal> refusal_in(std::string_view ssh_errors);
std::string explain(Refusal refusal, const Address& address);

/// `ssh`, with the config file that pastor.toml names.
Strings ssh_with_config(const Address& address);

}  // namespace pastor
