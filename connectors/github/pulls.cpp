#include "connectors/github/pulls.hpp"

#include "connectors/post_once.hpp"
#include "core/base/redact.hpp"

namespace pastor::connectors {
namespace {

Pull pull_in(const Json& json) {
    const Json& head = member(json, "head");
    const Json& base = member(json, "base");
    // Once the branch is deleted, Gitea has its name only in the label.
    const std::string ref = text_at(head, "ref");
    return {
        .number = count_at(json, "number"),
        .url = text_at(json, "html_url"),
        .body = text_at(json, "body"),
        .is_open = text_at(json, "state") != "closed",
        .is_from_fork = member(member(head, "repo"), "id") != member(member(base, "repo"), "id"),
        .head_branch = ref.starts_with("refs/pull/") ? text_at(head, "label") : ref,
        .head_commit = text_at(head, "sha"),
        .base_branch = text_at(base, "ref")};
}

}  // namespace

std::vector<Pull> pulls_from(Forge& forge, const std::string& branch) {
    const std::string owner = forge.repo().substr(0, forge.repo().find('/'));
    std::vector<Pull> pulls;
    // Gitea ignores the filter.
    forge.each("/pulls?state=all&head=" + url_escape(owner + ":" + branch), [&](const Json& json) {
        if (Pull pull = pull_in(json); pull.is_from(branch)) {
            pulls.push_back(std::move(pull));
        }
        return true;
    });
    std::sort(pulls.begin(), pulls.end(),
              [](const Pull& a, const Pull& b) { return a.number > b.number; });
    return pulls;
}

std::optional<Pull> pull_of_ref(Forge& forge, const std::string& ref) {
    const Strings parts = split(ref.starts_with("refs/") ? ref : "refs/" + ref, '/');
    if (parts.size() != 4 || parts[1] != "pull" ||
        parts[2].find_first_not_of("0123456789") != std::string::npos) {
        return std::nullopt;
    }
    // The task's origin need not be the repository that it is pushed to.
    const Response reply = forge.request("GET", "/pulls/" + parts[2]);
    return reply.status == 404 ? std::nullopt : std::optional(pull_in(forge.require(reply).json()));
}

std::string open_pull(Forge& forge, const Json& input, const std::string& branch,
                      const std::string& base_branch) {
    const Redactor redact(StringMap{{"GH_TOKEN", forge.token()}});
    // Gitea knows a draft by its title.
    const Json pull{{"title", (forge.is_gitea() ? "WIP: " : "") + redact(text_at(input, "title"))},
                    {"body", redact(text_at(input, "body")) + "\n" + text_at(input, "marker")},
                    {"head", branch},
                    {"base", base_branch},
                    {"draft", true}};
    std::string url;
    post_once(input, [&] {
        url = text_at(forge.require(forge.request("POST", "/pulls", pull)).json(), "html_url");
    });
    return url;
}

}  // namespace pastor::connectors
