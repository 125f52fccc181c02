#include "agents/codex/login.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "agents/sessions/home.hpp"
#include "core/base/error.hpp"

namespace pastor::codex {
namespace {

constexpr const char* kMovedLogin = "login/auth.json";

/// The login is at its usual path at every moment.
void move_aside(const fs::path& users) {
    const Fd codexs_lock = open_file(users / "auth.json.lock", O_RDWR | O_CREAT);
    ::flock(codexs_lock.get(), LOCK_EX);
    if (fs::is_symlink(users / "auth.json")) {
        return;
    }
    const fs::path moved = users / kMovedLogin;
    const fs::path link = users / "auth.json.link";
    make_private_folder(moved.parent_path());
    fs::remove(moved);
    fs::remove(link);
    fs::create_hard_link(users / "auth.json", moved);
    fs::create_symlink(kMovedLogin, link);
    fs::rename(link, users / "auth.json");
}

}  // namespace

void share_login(AgentNeeds& needs, const fs::path& users, const Plan& plan,
                 const RoundContext& context) {
    const fs::path login = users / "auth.json";
    const auto is_moved = [&] {
        return fs::is_symlink(login) && fs::read_symlink(login) == kMovedLogin;
    };
    const bool is_walled = plan.limits_writes() || plan.containment.enclosed();
    if (!is_moved() && is_walled &&
        read_file(login, 1 << 20).value_or("").find("\"refresh_token\"") != std::string::npos) {
        move_aside(users);
        if (!is_moved()) {
            throw Error("lacking",
                        "{} is a link, so codex could not store a refreshed login; make it a file",
                        login.string());
        }
    }
    if (!is_moved()) {
        return lend(needs, login, context.home / "auth.json", Access::read);
    }
    // By its name, and not by where it leads: an earlier task could have made it a link.
    const fs::path moved = fs::canonical(users) / kMovedLogin;
    fs::create_symlink(moved, context.home / "auth.json");
    needs.mounts.push_back({moved.parent_path(), moved.parent_path(), true});
}

}  // namespace pastor::codex
