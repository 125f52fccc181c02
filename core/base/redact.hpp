#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// Whether `text` begins like a well-known kind of credential.
bool has_token_shape(std::string_view text);

/// `text` with each of `secrets` that has four or more characters as `[redacted:NAME]`, and
/// anything in the shape of a token or a private key as `[redacted]`.
std::string redact(std::string text, const StringMap& secrets);

}  // namespace pastor
