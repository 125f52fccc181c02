#pragma once

#include "agents/adapter.hpp"

namespace pastor::claude {

constexpr const char* kCredentialsFile = ".credentials.json";

/// Whether the user has a subscription login, even one that has expired.
bool has_subscription_login(const StringMap& environment);

/// The key of a Console login, which Claude keeps among its other state; empty if there is none.
std::string console_key(const StringMap& environment);

/// Keeps a sandbox's copy of a subscription login in step with the user's. Claude replaces that
/// file by a rename, which a mount of the file does not follow, and its folder cannot be lent.
/// A refresh token works only once, so a refresh on either side has to reach the other.
class LoginMirror {
public:
    /// `copy` is what the sandbox has mounted, in a folder that it cannot reach.
    LoginMirror(fs::path users, fs::path copy);

    void sync();

private:
    fs::path users_;
    fs::path copy_;
    /// The user's file when it was last read.
    std::string seen_;
};

}  // namespace pastor::claude
