#include <set>

#include "connectors/forge/lfs.hpp"
#include "connectors/forge/pull_page.hpp"
#include "connectors/forge/push_rules.hpp"
#include "connectors/post_once.hpp"
#include "connectors/steps.hpp"
#include "core/jobs/outbox_entry.hpp"
#include "core/tasks/workspace.hpp"

namespace pastor::connectors {
namespace {

/// The task's origin need not be the repository that it is pushed to, so there may be none.
std::optional<Pull> pull_of_ref(Forge& forge, const std::string& ref) {
    const auto number = forge.pull_of_ref(ref);
    return number ? forge.pull(*number) : std::nullopt;
}

Error takes_nothing_more(const Pull& closed) {
    return {kNeedsFix,
            "{} has been merged or closed, so its branch takes nothing more; drop this, and name a "
            "new one with --branch",
            closed.issue.url};
}

/// It came from a machine, and goes on a command line.
std::string commit_at(const Json& input, const char* key) {
    return to_hex(from_hex(text_at(input, key)));
}

/// Puts one change on the forge. An attempt may be cut off anywhere, so each step first looks
/// whether it has been done.
class Push {
public:
    Push(const Json& input, Forge& forge, PullPage& page, std::string default_branch)
        : input_(input),
          forge_(forge),
          page_(page),
          default_branch_(std::move(default_branch)),
          started_from_(pull_of_ref(forge, ref_)),
          mirror_(destination_.repo(), forge.token()) {
        if (started_from_) {
            mirror_.fetch(forge.ref_of_pull(started_from_->issue.number));
        }
        if (!mirror_.ask({"cat-file", "-e", base_}) && !mirror_.fetch(base_)) {
            throw base_is_missing();
        }
        bundled_ = mirror_.unbundle(from_hex(text_at(input, "bundle")));
        holders_ = mirror_.branches_with(base_);
    }

    const std::string& branch() const { return branch_; }

    /// Another head has tasks with the same numbers.
    void choose_free_branch() {
        for (int number = 2; member(input_, "any_free_branch") == true && is_branch_taken();
             ++number) {
            branch_ = fmt::format("{}-{}", text_at(input_, "branch"), number);
        }
    }

    void as_branch() {
        if (holders_.empty() && !may_go_unread(Unread::outside_code)) {
            throw Error(kNeedsReview, "it builds on {:.12}, which is on no branch of the repo",
                        base_);
        }
        push(find_base().value_or(holders_.contains(branch_) ? branch_ : default_branch_));
    }

    /// `pulls` are the branch's.
    PushedPull as_pull(const std::vector<Pull>& pulls) {
        if (mirror_.holds(base_, tip_)) {
            throw Error(kNeedsFix, "the change only takes commits away, which a push cannot do");
        }
        const auto open = std::find_if(pulls.begin(), pulls.end(),
                                       [](const Pull& pull) { return pull.issue.is_open; });
        if (open != pulls.end()) {
            if (!holders_.contains(branch_)) {
                throw Error(kNeedsFix,
                            "{} is the branch of {}, which the task did not start from; drop this, "
                            "and name another with --branch",
                            branch_, open->issue.url);
            }
            return onto(*open);
        }
        if (!pulls.empty()) {
            const Pull& closed = pulls.front();
            if (has_change(closed)) {
                return pushed_to(closed);
            }
            if (started_from_ ? started_from_->is_from(branch_)
                              : ref_ == branch_ && !holders_.contains(branch_)) {
                throw takes_nothing_more(closed);
            }
        }
        require_usable_base();
        const auto base_branch = chosen_base();
        if (!base_branch) {
            throw no_base_branch();
        }
        push(*base_branch);
        return page_.complete(page_.open(branch_, *base_branch), tip_);
    }

    /// To a pull request that is open.
    PushedPull onto(const Pull& pull) {
        if (pull.is_from_fork || pull.head_branch == default_branch_) {
            throw Error(kNeedsFix, "{} is from {}, where pastor does not push; drop this",
                        pull.issue.url, pull.is_from_fork ? "a fork" : "the default branch");
        }
        branch_ = pull.head_branch;
        require_usable_base();
        const std::string there = Mirror::ref_of(branch_);
        // A person may also have taken commits away, which a push would bring back.
        const bool has_moved =
            !mirror_.holds(tip_, there) ||
            (!details_.built_on.empty() && !mirror_.holds(there, details_.built_on));
        if (has_moved && !details_.side_branch.empty() && !mirror_.holds(there, tip_)) {
            require_pushable({tip_, pull.issue.base_branch, branch_});
            send(details_.side_branch);
            PushedPull pushed = pushed_to(pull);
            pushed.set_aside = details_.side_branch;
            return pushed;
        }
        if (!mirror_.holds(there, tip_)) {
            require_pushable({tip_, pull.issue.base_branch, branch_});
            send(branch_);
        }
        // Its text may have been edited while the commits were on their way.
        return page_.complete(forge_.pull(pull.issue.number).value_or(pull), tip_);
    }

    bool has_change(const Pull& pull) const {
        return pull.issue.head_commit == tip_ ||
               (mirror_.fetch(forge_.ref_of_pull(pull.issue.number)) &&
                mirror_.holds("FETCH_HEAD", tip_));
    }

private:
    /// For one that the user or the job has named.
    void require_usable_base() const {
        const auto& named = destination_.pull.base;
        if (named && !holders_.contains(*named)) {
            throw Error(
                kNeedsFix, "{}; drop this, and name another base",
                mirror_.tip_of(*named)
                    ? fmt::format("{} lacks {:.12}, where the task began, so a pull request "
                                  "would hold commits that `task diff` does not show",
                                  *named, base_)
                    : "the repo has no branch " + *named);
        }
    }

    std::optional<std::string> chosen_base() const {
        if (destination_.pull.base) {
            return destination_.pull.base;
        }
        const auto& parent = details_.parent;
        if (parent && mirror_.holds(Mirror::ref_of(parent->branch), parent->commit)) {
            return parent->branch;
        }
        return find_base();
    }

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
            if (started_from_->issue.is_open && !started_from_->is_from_fork) {
                likely.push_back(started_from_->head_branch);
            }
            likely.push_back(started_from_->issue.base_branch);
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
                    ? fmt::format("no branch of the repo has those of {}", started_from_->issue.url)
                    : fmt::format("the task began at {:.12}, which {} lacks and {} have", base_,
                                  default_branch_, clip(join(keys_of(holders_), ", "), 150))};
    }

    void require_pushable(const NewCommits& commits) const {
        if (const auto file = unresolved_file(mirror_, commits);
            file && member(input_, "reviewed") != true) {
            throw Error(kNeedsReview, "{} still has the markers of a conflict", clip(*file, 200));
        }
        if (const auto file = may_go_unread(Unread::ci_files) ? std::nullopt
                                                              : changed_ci_file(mirror_, commits)) {
            throw Error(kNeedsReview, "it changes the CI file {}", clip(*file, 200));
        }
        if (const auto words = may_go_unread(Unread::commit_commands)
                                   ? std::nullopt
                                   : command_in_message(mirror_, commits, page_.own_issue())) {
            throw Error(kNeedsReview, "a commit's message says \"{}\"", clip(*words, 200));
        }
    }

    void send(const std::string& branch) const {
        if (!mirror_.holds(Mirror::ref_of(branch), tip_)) {
            upload_lfs_objects(mirror_, forge_.token(), tip_, branch, variable(bundled_, kLfsRef));
            mirror_.push(tip_, branch);
        }
    }

    void push(const std::string& base_branch) const {
        if (!mirror_.holds(Mirror::ref_of(branch_), tip_)) {
            require_pushable({tip_, base_branch});
            send(branch_);
        }
    }

    const Json& input_;
    Forge& forge_;
    PullPage& page_;
    const Destination destination_ = input_.at("destination").get<Destination>();
    const PullDetails details_ = member(input_, "details").get<PullDetails>();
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

/// For a push that has been called off: where an earlier attempt landed. It writes nothing there.
PushedPull find_landed(const Json& input, Forge& forge, const std::string& default_branch) {
    PullPage page(forge, input);
    Push push(input, forge, page, default_branch);
    std::vector<Pull> pulls;
    if (const auto number = input.at("destination").get<Destination>().pull.number; number == 0) {
        push.choose_free_branch();
        for (const auto& branch : std::set{text_at(input, "branch"), push.branch()}) {
            std::ranges::copy(forge.pulls_from(branch), std::back_inserter(pulls));
        }
    } else if (const auto named = forge.pull(number)) {
        pulls = {*named};
    }
    for (const Pull& pull : pulls) {
        if (page.has_opened(pull) || push.has_change(pull)) {
            PushedPull pushed = pushed_to(pull);
            pushed.is_new = page.has_opened(pull);
            return pushed;
        }
    }
    require_no_unanswered_write(text_at(input, "marker"), member(input, "forced") == true);
    throw Error(kNeedsFix, "it was called off, and is in no pull request");
}

PushedPull push_as_pull(const Json& input, Forge& forge, const std::string& default_branch) {
    PullPage page(forge, input);
    if (const auto number = input.at("destination").get<Destination>().pull.number; number > 0) {
        const auto pull = forge.pull(number);
        if (!pull) {
            throw Error(kNeedsFix, "the repo has no pull request {}; drop this", number);
        }
        if (!pull->issue.is_open && pull->issue.head_commit != text_at(input, "tip")) {
            throw takes_nothing_more(*pull);
        }
        return pull->issue.is_open ? Push(input, forge, page, default_branch).onto(*pull)
                                   : pushed_to(*pull);
    }
    const std::string branch = text_at(input, "branch");
    const std::vector<Pull> pulls = forge.pulls_from(branch);
    for (const Pull& pull : pulls) {
        if (page.has_opened(pull)) {
            return page.complete(pull, commit_at(input, "tip"));
        }
    }
    Push push(input, forge, page, default_branch);
    push.choose_free_branch();
    return push.as_pull(push.branch() == branch ? pulls : forge.pulls_from(push.branch()));
}

}  // namespace

void forge_push(const Json& input) {
    const auto destination = input.at("destination").get<Destination>();
    const auto forge = open_forge(destination.repo());
    if (forge->token().empty()) {
        throw Error("config_error", "pushing needs a token; {}", token_advice());
    }
    const std::string default_branch = forge->default_branch();
    if (text_at(input, "branch") == default_branch) {
        throw Error(kNeedsFix, "{} is the default branch, and pastor never pushes to that",
                    default_branch);
    }
    const auto as_branch = [&](const std::string& branch) {
        const auto [root, name] = destination.repo().root_and_name();
        return fmt::format("branch {} of {}/{}", branch, root, name);
    };
    const bool only_looks = member(input, "only_looks") == true;
    if (destination.as == Delivery::branch && !only_looks) {
        PullPage page(*forge, input);
        Push push(input, *forge, page, default_branch);
        push.choose_free_branch();
        push.as_branch();
        return emit({{"type", "delivered"}, {"as", as_branch(push.branch())}});
    }
    const PushedPull pull = only_looks ? find_landed(input, *forge, default_branch)
                                       : push_as_pull(input, *forge, default_branch);
    emit({{"type", "delivered"},
          {"as", pull.set_aside ? as_branch(*pull.set_aside) : pull.url},
          {"pull", pull}});
}

}  // namespace pastor::connectors
