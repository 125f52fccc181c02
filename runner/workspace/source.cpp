#include "runner/workspace/source.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.hpp"
#include "core/policy/containment.hpp"
#include "runner/workspace/durability.hpp"

namespace pastor {
namespace {

fs::path refresh_cache(const std::string& address, const fs::path& work,
                       const StringMap& environment) {
    // One folder for each address, with no two addresses sharing one.
    fs::path cache =
        work / "cache" /
        replace_all(replace_all(address.substr(address.find("//") + 2), "%", "%25"), "/", "%2F");
    fs::create_directories(cache.parent_path());
    const Fd lock = open_file(cache.string() + ".lock", O_WRONLY | O_CREAT);
    ::flock(lock.get(), LOCK_EX);
    if (fs::exists(cache)) {
        Git::as_user(cache, environment)
            .durably()({"fetch", "--quiet", "--prune", "--", address, "+refs/heads/*:refs/heads/*",
                        "+refs/tags/*:refs/tags/*"});
        return cache;
    }
    const fs::path draft = cache.string() + ".new";
    fs::remove_all(draft);
    Git::as_user({},
                 environment)({"clone", "--quiet", "--bare", "--template=", "--", address, draft});
    sync_file_systems({draft});
    fs::rename(draft, cache);
    return cache;
}

void add_objects(const fs::path& objects, Strings& all) {
    std::error_code absent;
    const fs::path real = fs::canonical(objects, absent);
    if (absent || contains(all, real.native())) {
        return;
    }
    all.push_back(real);
    for (const auto& line :
         split(read_file(real / "info/alternates", 1 << 20).value_or(""), '\n')) {
        add_objects(real / line, all);
    }
}

/// Empty if it has none, or several with nothing to choose between them.
std::string main_remote(const GitSettings& settings, const std::string& branch) {
    Strings remotes = settings.subsections("remote");
    std::erase_if(remotes, [&](const std::string& name) {
        return settings.value("remote." + name + ".url").empty();
    });
    for (const std::string& name :
         {std::string("origin"), settings.value("checkout.defaultremote"),
          settings.value("branch." + branch + ".remote"), settings.value("branch.main.remote"),
          settings.value("branch.master.remote")}) {
        if (contains(remotes, name)) {
            return name;
        }
    }
    return remotes.size() == 1 ? remotes[0] : "";
}

/// With no user or password in a web address, where they would be a token.
std::string without_login(std::string address) {
    if (const auto host = address.find("//") + 2; is_repo_address(address)) {
        const auto at = address.rfind('@', address.find('/', host));
        address.erase(host, at == std::string::npos ? 0 : at + 1 - host);
    }
    return address;
}

std::string address_of(const SourceRepo& source, const Git& git) {
    const std::string written = source.settings.values("remote." + source.remote + ".url").at(0);
    // Such as gh:owner/name, which only the user's `insteadOf` makes an address.
    const bool is_alias = contains(written, ':') && !contains(written, '@') &&
                          written.find("://") == std::string::npos;
    return without_login(is_alias ? git({"remote", "get-url", source.remote}) : written);
}

}  // namespace

bool is_partial_clone(const GitSettings& settings) {
    const Strings remotes = settings.subsections("remote");
    return std::any_of(remotes.begin(), remotes.end(), [&](const std::string& name) {
        return settings.is_on("remote." + name + ".promisor");
    });
}

SourceRepo find_source(const std::string& repo, const fs::path& work,
                       const StringMap& environment) {
    SourceRepo source;
    source.is_cache = is_repo_address(repo);
    const fs::path folder =
        fs::canonical(source.is_cache ? refresh_cache(repo, work, environment)
                                      : fs::path(expand_home(repo, variable(environment, "HOME"))));
    const Git git = Git::as_user({}, environment).in(folder);
    const auto places =
        git.ask({"rev-parse", "--git-common-dir", "--is-bare-repository", "--show-prefix"});
    if (!places) {
        throw Error("lacking", "{} is not a git repository, which this isolation needs",
                    folder.string());
    }
    const Strings lines = split(*places, '\n');
    source.git_dir = fs::canonical(folder / lines.at(0));
    source.prefix = lines.size() > 2 ? lines[2] : "";
    if (lines.at(1) == "false") {
        source.root = folder;
        for (std::size_t depth = split(source.prefix, '/').size(); depth > 0; --depth) {
            source.root = source.root.parent_path();
        }
    }
    source.name = (source.is_cache       ? fs::path(repo)
                   : source.root.empty() ? folder
                                         : source.root)
                      .filename();
    source.name =
        source.name.ends_with(".git") ? fs::path(source.name).stem().string() : source.name;
    add_objects(source.git_dir / "objects", source.objects);

    source.settings = GitSettings::of(git);
    const Strings head =
        split(git.ask({"rev-parse", "HEAD", "--abbrev-ref", "HEAD"}).value_or(""), '\n');
    source.head = head.empty() ? "" : head[0];
    source.default_branch = head.size() > 1 && head[1] != "HEAD" ? head[1] : "main";
    source.remote = main_remote(source.settings, source.default_branch);
    if (!source.remote.empty()) {
        source.origin = address_of(source, git);
        const std::string tracking = "refs/remotes/" + source.remote + "/";
        if (const auto named = git.ask({"symbolic-ref", "--quiet", tracking + "HEAD"});
            named && named->starts_with(tracking)) {
            source.default_branch = named->substr(tracking.size());
        }
    }
    return source;
}

}  // namespace pastor
