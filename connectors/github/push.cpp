#include "connectors/github/ci_files.hpp"
#include "connectors/github/lfs.hpp"
#include "connectors/github/pulls.hpp"
#include "connectors/steps.hpp"
#include "core/jobs/outbox_entry.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::connectors {
namespace {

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

/// It came from a machine, and goes on a command line.
std::string commit_at(const Json& input, const char* key) {
    return to_hex(from_hex(text_at(input, key)));
}

/// Puts one change on the forge. An attempt may be cut off anywhere, so each step first looks
/// whether it has been done.
class Push {
public:
    Push(const Json& input, Forge& forge, const std::string& root, std::string default_branch)
        : input_(input),
          forge_(forge),
          default_branch_(std::move(default_branch)),
          started_from_(pull_of_ref(forge, ref_)),
          mirror_(fmt::format("{}/{}.git", root, forge.repo()), forge.token()) {
        if (started_from_) {
            mirror_.fetch(started_from_->ref());
        }
        if (!mirror_.ask({"cat-file", "-e", base_}) && !mirror_.fetch(base_)) {
            throw base_is_missing();
        }
        bundled_ = mirror_.unbundle(from_hex(text_at(input, "bundle")));
        holders_ = mirror_.branches_with(base_);
        // Another head has tasks with the same numbers.
        for (int number = 2; member(input, "any_free_branch") == true && is_branch_taken();
             ++number) {
            branch_ = fmt::format("{}-{}", text_at(input, "branch"), number);
        }
    }

    const std::string& branch() const { return branch_; }

    void as_branch() {
        if (holders_.empty() && !may_go_unread(Unread::outside_code)) {
            throw Error(kNeedsReview, "it builds on {:.12}, which is on no branch of the repo",
                        base_);
        }
        push(find_base().value_or(holders_.contains(branch_) ? branch_ : default_branch_));
    }

    /// Returns the pull request's address. `pulls` are the branch's.
    std::string as_pull(const std::vector<Pull>& pulls) {
        if (mirror_.holds(base_, tip_)) {
            throw Error(kNeedsFix, "the change only takes commits away, which a push cannot do");
        }
        const auto open = std::find_if(pulls.begin(), pulls.end(), std::mem_fn(&Pull::is_open));
        if (open != pulls.end()) {
            if (!holders_.contains(branch_)) {
                throw Error(kNeedsFix,
                            "{} is the branch of {}, which the task did not start from; drop this, "
                            "and name another with --branch",
                            branch_, open->url);
            }
            push(branch_);
            return open->url;
        }
        if (!pulls.empty()) {
            const Pull& closed = pulls.front();
            if (closed.head_commit == tip_ ||
                (mirror_.fetch(closed.ref()) && mirror_.holds("FETCH_HEAD", tip_))) {
                return closed.url;
            }
            if (started_from_ ? started_from_->is_from(branch_)
                              : ref_ == branch_ && !holders_.contains(branch_)) {
                throw Error(kNeedsFix,
                            "{} has been merged or closed, so its branch takes nothing more; drop "
                            "this, and name a new one with --branch",
                            closed.url);
            }
        }
        const auto base_branch = find_base();
        if (!base_branch) {
            throw no_base_branch();
        }
        push(*base_branch);
        return open_pull(forge_, input_, branch_, *base_branch);
    }

private:
    bool is_branch_taken() const {
        const std::string there = Mirror::ref_of(branch_);
        return mirror_.ask({"cat-file", "-e", there}) && !mirror_.holds(tip_, there) &&
               !mirror_.holds(there, tip_);
    }

    bool may_go_unread(Unread what) const {
        return contains(member(input_, "unread"), name_of(what));
    }

    /// The branch that the task started from. It has to hold the task's first commit, or a pull
    /// request against it would have more in it than `task diff` showed.
    std::optional<std::string> find_base() const {
        Strings likely;
        if (started_from_) {
            if (started_from_->is_open && !started_from_->is_from_fork) {
                likely.push_back(started_from_->head_branch);
            }
            likely.push_back(started_from_->base_branch);
        }
        // `release` may have been written as `origin/release` or `refs/heads/release`.
        for (Strings parts = split(ref_, '/'); !parts.empty(); parts.erase(parts.begin())) {
            likely.push_back(join(parts, "/"));
        }
        likely.push_back(default_branch_);
        for (const auto& name : likely) {
            if (name != branch_ && holders_.contains(name)) {
                return name;
            }
        }
        if (holders_.contains(branch_) && !mirror_.holds(Mirror::ref_of(branch_), tip_)) {
            return std::nullopt;
        }
        // For a tag, a commit or a machine's own HEAD: a branch that ends there, or the only one.
        Strings others = other_holders();
        if (others.size() > 1) {
            std::erase_if(others, [&](const auto& name) { return holders_.at(name) != base_; });
        }
        return others.size() == 1 ? std::optional(others[0]) : std::nullopt;
    }

    Strings other_holders() const {
        Strings names = keys_of(holders_);
        std::erase_if(names, [&](const std::string& name) {
            return name == branch_ || name.starts_with("pastor/");
        });
        return names;
    }

    Error base_is_missing() const {
        return {"runtime_error",
                "the commit that the task began at, {:.12}, is on no branch of {}; push it first",
                base_, mirror_.url()};
    }

    Error no_base_branch() const {
        constexpr const char* kLead =
            "a pull request would hold commits that `task diff` does not show";
        if (holders_.contains(branch_)) {
            return {kNeedsFix, "{}, those of {}; drop this, and name a new branch with --branch",
                    kLead, branch_};
        }
        if (!started_from_ && holders_.empty()) {
            return base_is_missing();
        }
        return {kNeedsFix, "{}: {}; drop this, and keep it with --here", kLead,
                holders_.empty()
                    ? fmt::format("no branch of the repo has those of {}", started_from_->url)
                    : fmt::format("the task began at {:.12}, which {} lacks and {} have", base_,
                                  default_branch_, clip(join(keys_of(holders_), ", "), 150))};
    }

    /// By the commits themselves, and not by what the machine said of them.
    void require_no_unread_ci_change(const std::string& base_branch) const {
        const std::string known = Mirror::ref_of(base_branch);
        const std::string paths =
            mirror_.read({"diff", "-z", "--name-only", "--no-renames", known + "..." + tip_}) +
            mirror_.read(
                {"log", "-z", "--name-only", "--no-renames", "--format=", known + ".." + tip_});
        for (const auto& path : split(paths, '\0')) {
            if (is_ci_file(path)) {
                throw Error(kNeedsReview, "it changes the CI file {}", clip(path, 200));
            }
        }
    }

    void push(const std::string& base_branch) {
        if (mirror_.holds(Mirror::ref_of(branch_), tip_)) {
            return;
        }
        if (!may_go_unread(Unread::ci_files)) {
            require_no_unread_ci_change(base_branch);
        }
        upload_lfs_objects(mirror_, forge_.token(), tip_, branch_, variable(bundled_, kLfsRef));
        mirror_.push(tip_, branch_);
    }

    const Json& input_;
    Forge& forge_;
    std::string branch_ = text_at(input_, "branch");
    const std::string ref_ = text_at(input_, "ref");
    const std::string base_ = commit_at(input_, "base");
    const std::string tip_ = commit_at(input_, "tip");
    std::string default_branch_;
    std::optional<Pull> started_from_;
    Mirror mirror_;
    /// The commit of each of the bundle's refs.
    StringMap bundled_;
    /// The tip of each branch that holds `base_`.
    StringMap holders_;
};

}  // namespace

void github_push(const Json& input) {
    const auto destination = input.at("destination").get<Destination>();
    const auto [root, repo] = root_and_repo(destination.url);
    Forge forge(
        {{"repo", repo}, {"api_url", destination.api_url ? *destination.api_url : find_api(root)}});
    if (!forge.has_token()) {
        throw Error("config_error", "pushing needs a token; {}", token_advice());
    }
    const std::string branch = text_at(input, "branch");
    const std::string default_branch =
        text_at(forge.require(forge.request("GET", "")).json(), "default_branch");
    if (branch == default_branch) {
        throw Error(kNeedsFix, "{} is the default branch, and pastor never pushes to that", branch);
    }
    const auto delivered = [](const std::string& as) { emit({{"type", "delivered"}, {"as", as}}); };
    if (destination.as == Delivery::branch) {
        Push push(input, forge, root, default_branch);
        push.as_branch();
        return delivered(fmt::format("branch {} of {}/{}", push.branch(), root, repo));
    }
    const std::vector<Pull> pulls = pulls_from(forge, branch);
    for (const Pull& pull : pulls) {
        if (pull.body.find(text_at(input, "marker")) != std::string::npos) {
            return delivered(pull.url);
        }
    }
    Push push(input, forge, root, default_branch);
    delivered(push.as_pull(push.branch() == branch ? pulls : pulls_from(forge, push.branch())));
}

}  // namespace pastor::connectors
