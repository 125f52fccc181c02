#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"

namespace pastor {

/// Whether `text` begins like a well-known kind of credential.
bool has_token_shape(std::string_view text);

/// Whether `text` holds an address with a password in it.
bool has_url_password(std::string_view text);

/// Writes each known secret as `[redacted:NAME]`, and anything in the shape of a token, an
/// address's password or a private key as `[redacted]`. Shapes cover only characters that mean
/// nothing to a shell, so no command can hide from its reader by posing as a secret.
class Redactor {
public:
    Redactor() = default;
    /// Values of fewer than four characters are left alone.
    explicit Redactor(const StringMap& secrets);

    std::string operator()(std::string_view text) const;

    /// For text that comes in pieces. `key_lines` carries a private key from one to the next.
    std::string operator()(std::string_view text, int& key_lines) const;

    /// Every string in `json`.
    void apply_to(Json& json) const;

    /// How many bytes at the end of `text` may belong to a secret whose rest is yet to come.
    std::size_t unsettled(std::string_view text) const;

private:
    /// Values and their replacements, the longest first.
    std::vector<std::pair<std::string, std::string>> known_;
};

}  // namespace pastor
