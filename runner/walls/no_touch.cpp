#include "runner/walls/no_touch.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

bool could_be_made(fs::path path) {
    while (!fs::exists(path)) {
        path = path.parent_path();
    }
    return ::access(path.c_str(), W_OK) == 0;
}

}  // namespace

Strings no_touch_paths(const Plan& plan, const RoundContext& context) {
    const std::string home = variable(context.environment, "HOME");
    const bool has_checkout = plan.containment.level != Isolation::none;
    const fs::path repo =
        plan.repo && !is_repo_address(*plan.repo) ? expand_home(*plan.repo, home) : "";
    const fs::path workdir = fs::canonical(context.workdir);
    Strings found;
    const auto add = [&](const fs::path& path) {
        const fs::path real = fs::weakly_canonical(path);
        if (!fs::exists(real) && has_checkout && lies_within(real, workdir)) {
            fs::create_directories(real);
        }
        if (fs::exists(real)) {
            found.push_back(fs::canonical(real));
        } else if (!plan.containment.enclosed() && could_be_made(real)) {
            throw Error(
                "lacking",
                "no_touch names {}, which does not exist and so cannot be protected; make it",
                path.string());
        }
    };
    for (const auto& written : plan.containment.no_touch) {
        const fs::path path = expand_home(written, home);
        if (path.is_absolute() || plan.repo) {
            add(workdir / path);
        }
        if (has_checkout && path.is_absolute() && begins_with(path.parent_path(), repo)) {
            add(workdir / path.lexically_relative(repo));
        } else if (has_checkout && path.is_relative() && !repo.empty() && fs::exists(repo / path)) {
            add(repo / path);
        }
    }
    return found;
}

}  // namespace pastor
