#include "runner/workspace/seed.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/workspace/file_tree.hpp"
#include "runner/workspace/record.hpp"
#include "runner/workspace/starting_point.hpp"

namespace pastor {
namespace {

/// A break of the link cuts a pack short, and so does a full disk.
constexpr int kAttempts = 5;
constexpr std::size_t kMaxListBytes = 8 << 20;

constexpr std::size_t kMostKnownCommits = 20;

/// Lists the newest commits that have arrived whole.
fs::path known_commits(const fs::path& git_dir) { return git_dir / "received"; }

Json pack_list(const fs::path& own, const SeedOrder& order, const StringMap& environment) {
    const std::string& repo = order.repo;
    if (!is_repo_address(repo) &&
        !fs::is_directory(expand_home(repo, variable(environment, "HOME")))) {
        throw Error("lacking",
                    "it takes its repo from the head, which has no {}; clone it there, or give "
                    "its address",
                    repo);
    }
    const SourceRepo source = find_source(repo, own.parent_path().parent_path(), environment);
    const StartingPoint start =
        choose_start(source, {.own = own, .ref = order.ref, .commit = order.commit}, environment);
    const Strings list_tags{"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"};
    const auto as_file = [](const std::string& lines) { return lines.empty() ? "" : lines + "\n"; };
    write_file(own / "packed-refs", as_file(Git::as_user(source.git_dir, environment)(list_tags)));
    Strings list_reached = list_tags;
    list_reached.push_back("--merged=" + start.trusted);
    const Git git = Git::without_user_config(own, environment);
    const std::string tags = git(list_reached);
    Strings wanted{start.trusted, start.base};
    // A pull request may have moved on to a commit that the user has not fetched.
    if (!order.foundation.empty() && !git.commit(order.foundation) && !source.remote.empty()) {
        own_git(own, environment)
            .ask({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", source.remote,
                  order.foundation});
    }
    if (!order.foundation.empty() && git.commit(order.foundation)) {
        wanted.push_back(order.foundation);
    }
    for (const auto& line : split(tags, '\n')) {
        wanted.push_back(line.substr(0, line.find(' ')));
    }
    for (const auto& id : order.known) {
        if (id.size() == start.base.size() && git.commit(id)) {
            wanted.push_back("^" + id);
        }
    }
    write_file(own / "wanted", as_file(join(wanted, "\n")));
    return {{"name", source.name},
            {"prefix", source.prefix},
            {"origin", source.origin},
            {"default_branch", start.default_branch},
            {"identity", identity_in(source.settings)},
            {"trusted", start.trusted},
            {"base", start.base},
            {"shallow", read_file(own / "shallow", kMaxListBytes)},
            {"tags", as_file(tags)},
            {"ignored", find_ignored_files(source, order.copy, environment)}};
}

SourceRepo unpack(const Fd& stream, const fs::path& git_dir, const StringMap& environment) {
    const Json list = parse_json(read_own_line(stream).value_or(""));
    Strings known = split(read_file(known_commits(git_dir), 1 << 16).value_or(""), ',');
    if (known.empty()) {
        remove_tree(git_dir);
        make_repository(git_dir, {}, text_at(list, "trusted"), true);
    }
    Git::without_user_config(git_dir, environment).reading(stream)({"index-pack", "--stdin"});
    replace_file(git_dir / "packed-refs", text_at(list, "tags"));
    if (!list.at("shallow").is_null()) {
        // The earlier cuts stay, since nothing below a known commit is sent.
        const Strings cuts = split(
            read_file(git_dir / "shallow", kMaxListBytes).value_or("") + text_at(list, "shallow"),
            '\n');
        const std::set<std::string> distinct(cuts.begin(), cuts.end());
        replace_file(git_dir / "shallow", join({distinct.begin(), distinct.end()}, "\n") + "\n");
    }
    for (const char* key : {"trusted", "base"}) {
        std::erase(known, text_at(list, key));
        known.insert(known.begin(), text_at(list, key));
    }
    known.resize(std::min(known.size(), kMostKnownCommits));
    replace_file(known_commits(git_dir), join(known, ","));
    GitSettings settings = GitSettings::of(Git::as_user(git_dir, environment));
    for (const auto& [key, value] : list.at("identity").get<StringMap>()) {
        settings.add(key, value);
    }
    const std::string origin = text_at(list, "origin");
    if (!origin.empty()) {
        settings.add("remote.origin.url", origin);
    }
    return {.git_dir = git_dir,
            .root = {},
            .prefix = text_at(list, "prefix"),
            .name = text_at(list, "name"),
            .objects = {git_dir / "objects"},
            .remote = origin.empty() ? "" : "origin",
            .origin = origin,
            .default_branch = text_at(list, "default_branch"),
            .head = text_at(list, "trusted"),
            .is_cache = true,
            .settings = settings,
            .chosen_base = text_at(list, "base"),
            .sent_files = list.at("ignored").get<IgnoredFiles>()};
}

}  // namespace

void send_seed(const fs::path& folder, const SeedOrder& order) {
    const StringMap environment = current_environment();
    const fs::path own = folder / fmt::format("seed-{}.git", random_hex(8));
    Json list;
    if (answer_head_stream([&] { list = pack_list(own, order, environment); })) {
        write_all(STDOUT_FILENO, json_line(list));
        const Fd wanted = open_file(own / "wanted", O_RDONLY);
        try {
            own_git(own, environment)
                .reading(wanted)
                .write_to(STDOUT_FILENO, {"pack-objects", "--quiet", "--revs", "--include-tag",
                                          "--delta-base-offset", "--stdout"});
        } catch (const Error&) {
            // The machine finds the pack cut short, and asks again.
        }
    }
    remove_tree(own);
}

SourceRepo receive_seed(const fs::path& claims, const std::string& launch, const fs::path& git_dir,
                        const StringMap& environment) {
    fs::create_directories(git_dir.parent_path());
    const Fd lock = lock_repository(git_dir.parent_path());
    for (int attempt = 1;; ++attempt) {
        const Fd stream =
            open_head_stream(claims, launch,
                             fmt::format("{}/{}", kRepoStream,
                                         read_file(known_commits(git_dir), 1 << 16).value_or("")));
        try {
            return unpack(stream, git_dir, environment);
        } catch (const Error& failure) {
            if (attempt == kAttempts || failure.code() == "lacking") {
                throw Error("lacking", "the repo did not arrive from the head: {}", failure.what());
            }
        }
    }
}

}  // namespace pastor
