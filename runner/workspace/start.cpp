#include "runner/workspace/start.hpp"

#include "core/base/error.hpp"

namespace pastor {
namespace {

constexpr const char* kBaseRef = "refs/pastor/base";
constexpr const char* kDefaultRef = "refs/pastor/default";

struct Finder {
    /// With the source's own settings for reaching its origin, and into pastor's repository.
    std::string fetch(const std::string& ref, const char* as) const {
        const Git git =
            Git::as_user(own, environment).in(source.root.empty() ? source.git_dir : source.root);
        git({"-c", "include.path=" + (source.git_dir / "config").string(), "-c",
             "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "fetch", "--quiet",
             "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--refmap=", "origin",
             fmt::format("+{}:{}", ref, as)});
        return Git::bare_of_config(
            own, environment)({"rev-parse", "--verify", fmt::format("{}^{{commit}}", as)});
    }

    std::string find(const std::string& ref) const {
        try {
            return source.origin.empty() ? throw Error("runtime_error", "the repo has no origin")
                                         : fetch(ref, kBaseRef);
        } catch (const Error& failure) {
            const auto local = Git::as_user(source.git_dir, environment)
                                   .ask({"rev-parse", "--verify", ref + "^{commit}"});
            return local ? *local
                         : throw Error("runtime_error", "cannot find {}: {}", ref, failure.what());
        }
    }

    const SourceRepo& source;
    const fs::path& own;
    const StringMap& environment;
};

}  // namespace

void copy_shallow_list(const fs::path& from, const fs::path& to) {
    if (fs::exists(from / "shallow")) {
        fs::copy_file(from / "shallow", to / "shallow");
    }
}

StartingPoint choose_start(const SourceRepo& source, const fs::path& own,
                           const std::optional<std::string>& ref, const StringMap& environment) {
    make_repository(own, source.objects, source.head, true);
    copy_shallow_list(source.git_dir, own);
    if (!source.chosen_base.empty()) {
        return {source.head, source.chosen_base};
    }
    const Finder finder{source, own, environment};
    StartingPoint start;
    try {
        const bool stays_local = source.is_cache || source.origin.empty() || ref == "HEAD";
        start.trusted = stays_local ? source.head : finder.fetch("HEAD", kDefaultRef);
    } catch (const Error& failure) {
        throw Error("lacking",
                    "{}; mend the repo's origin, or start from what it has with --ref HEAD",
                    failure.what());
    }
    if (start.trusted.empty()) {
        throw Error("lacking", "the repo has no commit yet; make one");
    }
    start.base = ref.value_or("HEAD") == "HEAD" ? start.trusted : finder.find(*ref);
    return start;
}

}  // namespace pastor
