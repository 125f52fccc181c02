#include "agents/claude/login.hpp"

#include <fcntl.h>

#include "agents/claude/settings.hpp"
#include "core/base/json.hpp"

namespace pastor::claude {
namespace {

constexpr std::size_t kMaxCredentialBytes = 1 << 20;
/// That file also holds the history of every project.
constexpr std::size_t kMaxStateBytes = 64 << 20;
constexpr const char* kSubscriptionKey = "claudeAiOauth";

/// Zero for one that cannot be refreshed, as Claude leaves it after a refresh has failed.
double expiry_of(const Json& credentials) {
    const Json& login = member(credentials, kSubscriptionKey);
    const Json& expiry = member(login, "expiresAt");
    const bool whole = !text_at(login, "accessToken").empty() &&
                       !text_at(login, "refreshToken").empty() && expiry.is_number();
    return whole ? expiry.get<double>() : 0;
}

}  // namespace

bool has_subscription_login(const StringMap& environment) {
    return read_json(users_folder(environment) / kCredentialsFile, kMaxCredentialBytes)
        .contains(kSubscriptionKey);
}

std::string console_key(const StringMap& environment) {
    return text_at(read_json(users_state_file(environment), kMaxStateBytes), "primaryApiKey");
}

LoginMirror::LoginMirror(fs::path users, fs::path copy)
    : users_(std::move(users)),
      copy_(std::move(copy)),
      seen_(read_json(copy_, kMaxCredentialBytes).dump()) {}

void LoginMirror::sync() {
    Json users = read_json(users_, kMaxCredentialBytes);
    const Json inside = read_json(copy_, kMaxCredentialBytes);
    if (!users.is_object()) {
        return;
    }
    const bool changed_outside = users.dump() != seen_;
    // After a logout, or a login as someone else, the user's file has the last word.
    const bool lost_a_race = users.contains(kSubscriptionKey) && expiry_of(users) == 0;
    if (users.contains(kSubscriptionKey) && expiry_of(inside) > expiry_of(users) &&
        (!changed_outside || (lost_a_race && inside.dump() != seen_))) {
        users[kSubscriptionKey] = inside[kSubscriptionKey];
        replace_file(fs::weakly_canonical(users_), users.dump());
    } else if (changed_outside || (inside.is_object() && expiry_of(inside) < expiry_of(users))) {
        // In place, since the mount is of this very file.
        write_all(open_file(copy_, O_WRONLY | O_TRUNC).get(), users.dump());
    }
    seen_ = users.dump();
}

}  // namespace pastor::claude
