#include "runner/workspace/seed.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "runner/round/head_stream.hpp"
#include "runner/workspace/record.hpp"
#include "runner/workspace/start.hpp"

namespace pastor {
namespace {

/// A break of the link cuts a pack short, and so does a full disk.
constexpr int kAttempts = 5;
constexpr std::size_t kMaxListBytes = 8 << 20;

Json pack_list(const fs::path& own, const std::string& repo, const std::optional<std::string>& ref,
               const StringMap& environment) {
    if (!is_repo_address(repo) &&
        !fs::is_directory(expand_home(repo, variable(environment, "HOME")))) {
        throw Error("lacking",
                    "a pool takes its repo from the head, which has no {}; clone it there, or give "
                    "its address",
                    repo);
    }
    const SourceRepo source = find_source(repo, own.parent_path().parent_path(), environment);
    const StartingPoint start = choose_start(source, {own, ref}, environment);
    const Strings list_tags{"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"};
    const auto as_file = [](const std::string& lines) { return lines.empty() ? "" : lines + "\n"; };
    write_file(own / "packed-refs", as_file(Git::as_user(source.git_dir, environment)(list_tags)));
    Strings list_reached = list_tags;
    list_reached.push_back("--merged=" + start.trusted);
    write_file(own / "wanted", fmt::format("{}\n{}\n", start.trusted, start.base));
    return {{"name", source.name},
            {"prefix", source.prefix},
            {"origin", source.origin},
            {"default_branch", start.default_branch},
            {"identity", identity_in(source.settings)},
            {"trusted", start.trusted},
            {"base", start.base},
            {"shallow", read_file(own / "shallow", kMaxListBytes)},
            {"tags", as_file(Git::bare_of_config(own, environment)(list_reached))}};
}

SourceRepo unpack(const Fd& stream, const fs::path& git_dir, const StringMap& environment) {
    const Json list = parse_json(read_own_line(stream).value_or(""));
    remove_tree(git_dir);
    make_repository(git_dir, {}, text_at(list, "trusted"), true);
    Git::bare_of_config(git_dir, environment).reading(stream)({"index-pack", "--stdin"});
    write_file(git_dir / "packed-refs", text_at(list, "tags"));
    if (!list.at("shallow").is_null()) {
        write_file(git_dir / "shallow", text_at(list, "shallow"));
    }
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
            .chosen_base = text_at(list, "base")};
}

}  // namespace

void send_seed(const fs::path& folder, const std::string& repo,
               const std::optional<std::string>& ref) {
    const StringMap environment = current_environment();
    const fs::path own = folder / fmt::format("seed-{}.git", random_hex(8));
    Json list;
    if (answer_head_stream([&] { list = pack_list(own, repo, ref, environment); })) {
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
    for (int attempt = 1;; ++attempt) {
        const Fd stream = open_head_stream(claims, launch, kRepoStream);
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
