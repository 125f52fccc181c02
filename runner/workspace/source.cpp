#include "runner/workspace/source.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.hpp"
#include "core/policy/containment.hpp"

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
        Git::as_user(cache,
                     environment)({"fetch", "--quiet", "--prune", "--", address,
                                   "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
        return cache;
    }
    const fs::path draft = cache.string() + ".new";
    fs::remove_all(draft);
    Git::as_user({},
                 environment)({"clone", "--quiet", "--bare", "--template=", "--", address, draft});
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

/// With no user or password in a web address, where they would be a token.
std::string without_login(std::string address) {
    if (const auto host = address.find("//") + 2; is_repo_address(address)) {
        const auto at = address.rfind('@', address.find('/', host));
        address.erase(host, at == std::string::npos ? 0 : at + 1 - host);
    }
    return address;
}

StringMap settings_of(const Git& git) {
    StringMap settings;
    const auto listed =
        git.ask({"config", "--get-regexp", R"(^(user\.(name|email)|remote\.origin\.url)$)"});
    for (const auto& line : split(listed.value_or(""), '\n')) {
        settings[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
    }
    return settings;
}

}  // namespace

StringMap identity_in(const Git& git) {
    StringMap settings = settings_of(git);
    settings.erase("remote.origin.url");
    return settings;
}

SourceRepo find_source(const std::string& repo, const fs::path& work,
                       const StringMap& environment) {
    SourceRepo source;
    source.is_cache = is_repo_address(repo);
    const fs::path folder =
        fs::canonical(source.is_cache ? refresh_cache(repo, work, environment)
                                      : fs::path(expand_home(repo, variable(environment, "HOME"))));
    const Git git = Git::as_user({}, environment).in(folder);
    const auto places = git.ask({"rev-parse", "--path-format=absolute", "--git-common-dir",
                                 "--is-bare-repository", "--show-prefix"});
    if (!places) {
        throw Error("lacking", "{} is not a git repository, which this isolation needs",
                    folder.string());
    }
    const Strings lines = split(*places, '\n');
    source.git_dir = lines.at(0);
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

    source.identity = settings_of(git);
    source.origin = without_login(variable(source.identity, "remote.origin.url"));
    source.identity.erase("remote.origin.url");
    const Strings head =
        split(git.ask({"rev-parse", "HEAD", "--abbrev-ref", "HEAD"}).value_or(""), '\n');
    source.head = head.empty() ? "" : head[0];
    constexpr std::string_view kLink = "ref: refs/remotes/origin/";
    const std::string named =
        read_file(source.git_dir / "refs/remotes/origin/HEAD", 4096).value_or("");
    if (named.starts_with(kLink)) {
        source.default_branch = trim(named.substr(kLink.size()));
    } else {
        source.default_branch = head.size() > 1 && head[1] != "HEAD" ? head[1] : "main";
    }
    return source;
}

}  // namespace pastor
