#include "runner/workspace/old_git.hpp"

#include "core/base/process.hpp"

namespace pastor {
namespace {

void link_all(const fs::path& real, const fs::path& copy, const Strings& except) {
    fs::create_directories(copy);
    std::error_code ignored;  // It is absent, or an earlier call made the link.
    for (const auto& entry : fs::directory_iterator(real, ignored)) {
        if (const std::string name = entry.path().filename(); !contains(except, name)) {
            fs::create_symlink(entry, copy / name, ignored);
        }
    }
}

}  // namespace

StringMap home_with_config(const fs::path& file, const StringMap& environment) {
    const bool is_replaced = environment.contains("PASTOR_HOME");
    const fs::path home = variable(environment, is_replaced ? "PASTOR_HOME" : "HOME");
    const fs::path named = variable(environment, is_replaced ? "PASTOR_XDG" : "XDG_CONFIG_HOME");
    const fs::path xdg = named.empty() ? home / ".config" : named;
    const fs::path links = file == "/dev/null" ? file : fs::path(file.string() + ".home");
    if (links != file) {
        link_all(home, links, {".gitconfig", ".config"});
        link_all(xdg, links / ".config", {"git"});
        link_all(xdg / "git", links / ".config/git", {"config"});
        if (!fs::is_symlink(links / ".gitconfig")) {
            fs::create_symlink(file, links / ".gitconfig");
        }
    }
    return {{"HOME", links},
            {"XDG_CONFIG_HOME", links / ".config"},
            {"PASTOR_HOME", home},
            {"PASTOR_XDG", xdg}};
}

}  // namespace pastor
