#include "connectors/github/forge.hpp"
#include "connectors/steps.hpp"
#include "core/base/process.hpp"
#include "core/base/redact.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::connectors {
namespace {

constexpr Seconds kGitPatience = std::chrono::minutes(10);

/// A repository's web address, cut into its server's root and "owner/name".
std::pair<std::string, std::string> root_and_repo(std::string url) {
    url.erase(url.find_last_not_of('/') + 1);
    url.erase(url.size() - (url.ends_with(".git") ? 4 : 0));
    const auto cut = url.rfind('/', url.rfind('/') - 1);
    if (cut == std::string::npos || cut <= url.find("//") + 1) {
        throw Error("usage_error", "{} does not end in /OWNER/NAME", url);
    }
    return {url.substr(0, cut), url.substr(cut + 1)};
}

std::string find_api(const std::string& root) {
    if (host_of(root) == "github.com") {
        return "https://api.github.com";
    }
    return root +
           (Api(root, "", {}).send("GET", "/api/v1/version").status == 404 ? "/api/v3" : "/api/v1");
}

/// The head's own bare copy of the repository, which has no files and so nothing of a task's to
/// run.
class Mirror {
public:
    Mirror(const std::string& root, const Forge& forge)
        : url_(fmt::format("{}/{}.git", root, forge.repo())),
          folder_(fs::path(variable("PASTOR_CONNECTOR_STATE_DIR")) / "mirrors" / url_escape(url_)),
          environment_(current_environment()) {
        environment_.insert({{"GIT_TERMINAL_PROMPT", "0"},
                             {"GIT_CONFIG_GLOBAL", "/dev/null"},
                             {"PASTOR_PUSH_TOKEN", forge.token()}});
        fs::create_directories(folder_);
        require({"init", "--quiet", "--bare", "--template="});
    }

    void push(const Json& input, const std::string& default_branch) const {
        const std::string base = text_at(input, "base");
        const std::string tip = text_at(input, "tip");
        from_hex(base + tip);  // They came from a machine, and go on a command line.
        require({"fetch", "--quiet", url_,
                 fmt::format("+refs/heads/{}:refs/heads/default", default_branch)});
        if (!git({"cat-file", "-e", base}).succeeded &&
            !git({"fetch", "--quiet", url_, base}).succeeded) {
            throw Error("runtime_error",
                        "the commit that the task began at, {:.12}, is not on {}; push it first",
                        base, url_);
        }
        const fs::path bundle = folder_ / "incoming.bundle";
        write_file(bundle, from_hex(text_at(input, "bundle")));
        require({"bundle", "unbundle", bundle});
        fs::remove(bundle);
        require({"push", "--quiet", url_,
                 fmt::format("{}:refs/heads/{}", tip, text_at(input, "branch"))});
    }

private:
    Captured git(const Strings& arguments) const {
        constexpr const char* kHelper =
            R"(credential.helper=!f() { echo username=x-access-token; echo "password=$PASTOR_PUSH_TOKEN"; }; f)";
        Strings argv{"git",
                     "-c",
                     "core.hooksPath=/dev/null",
                     "-c",
                     "http.followRedirects=false",
                     "-c",
                     "credential.helper=",
                     "-c",
                     kHelper};
        argv.insert(argv.end(), arguments.begin(), arguments.end());
        return capture({argv, environment_, folder_}, kGitPatience);
    }

    void require(const Strings& arguments) const {
        if (const Captured result = git(arguments); !result.succeeded) {
            throw Error("runtime_error", "git {} failed: {}", arguments[0],
                        clip(join(split(trim(result.output), '\n'), "; "), 500));
        }
    }

    std::string url_;
    fs::path folder_;
    StringMap environment_;
};

/// The marker is in its text, so an attempt that was cut off after it had opened one is found.
std::optional<std::string> find_pull(Forge& forge, const Json& input) {
    const std::string owner = forge.repo().substr(0, forge.repo().find('/'));
    std::optional<std::string> found;
    forge.each("/pulls?state=all&head=" + url_escape(owner + ":" + text_at(input, "branch")),
               [&](const Json& pull) {
                   if (text_at(pull, "body").find(text_at(input, "marker")) != std::string::npos) {
                       found = text_at(pull, "html_url");
                   }
                   return !found;
               });
    return found;
}

}  // namespace

void github_push(const Json& input) {
    const auto destination = input.at("destination").get<Destination>();
    const auto [root, repo] = root_and_repo(destination.url);
    Forge forge(
        {{"repo", repo}, {"api_url", destination.api_url ? *destination.api_url : find_api(root)}});
    if (!forge.has_token()) {
        throw Error("config_error",
                    "pushing needs a token; put GH_TOKEN in connectors/github-issues/.env");
    }
    const std::string branch = text_at(input, "branch");
    const std::string default_branch =
        text_at(forge.require(forge.request("GET", "")).json(), "default_branch");
    if (branch == default_branch) {
        throw Error("usage_error", "{} is the default branch, and pastor never pushes to that",
                    branch);
    }
    const bool opens_pull = destination.as == Delivery::pr;
    std::optional<std::string> place = opens_pull ? find_pull(forge, input) : std::nullopt;
    if (!place) {
        Mirror(root, forge).push(input, default_branch);
    }
    if (!place && opens_pull) {
        const Redactor redact(StringMap{{"GH_TOKEN", forge.token()}});
        // Gitea knows a draft by its title.
        const Json pull{
            {"title", (forge.is_gitea() ? "WIP: " : "") + redact(text_at(input, "title"))},
            {"body", redact(text_at(input, "body")) + "\n" + text_at(input, "marker")},
            {"head", branch},
            {"base", default_branch},
            {"draft", true}};
        place = text_at(forge.require(forge.request("POST", "/pulls", pull)).json(), "html_url");
    }
    emit({{"type", "delivered"},
          {"as", place.value_or(fmt::format("branch {} of {}/{}", branch, root, repo))}});
}

}  // namespace pastor::connectors
