#include "core/base/places.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

fs::path locate(const char* own_variable, const char* xdg_variable, const char* below_home) {
    if (const std::string own = variable(own_variable); !own.empty()) {
        return fs::absolute(own);
    }
    if (const fs::path xdg = variable(xdg_variable); xdg.is_absolute()) {
        return xdg / "pastor";
    }
    const fs::path home = variable("HOME");
    const std::string state = variable("PASTOR_STATE_DIR");
    if (!home.is_absolute() && state.empty()) {
        throw Error("config_error", "HOME is not set; set it, or set PASTOR_STATE_DIR");
    }
    return (home.is_absolute() ? home : fs::absolute(state)) / below_home / "pastor";
}

}  // namespace

Places Places::from_environment() {
    return {locate("PASTOR_CONFIG_DIR", "XDG_CONFIG_HOME", ".config"),
            locate("PASTOR_STATE_DIR", "XDG_STATE_HOME", ".local/state"),
            locate("PASTOR_DATA_DIR", "XDG_DATA_HOME", ".local/share")};
}

fs::path sibling_program(const std::string& name) { return own_executable().parent_path() / name; }

}  // namespace pastor
