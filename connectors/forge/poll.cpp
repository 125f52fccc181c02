// One request finds what has changed in the whole repo. Only those threads are read, and the few
// that the head names as due, since neither CI nor a conflict counts as a change.

#include "connectors/forge/poll.hpp"

#include "connectors/forge/ci_report.hpp"
#include "connectors/forge/intents.hpp"
#include "connectors/forge/items.hpp"
#include "connectors/forge/pull_history.hpp"
#include "connectors/http.hpp"
#include "connectors/steps.hpp"
#include "core/jobs/comment_text.hpp"

namespace pastor::connectors {
namespace {

class Poll {
public:
    Poll(Forge& forge, const ReadHistory& read_history, const PollRequest& request,
         const std::function<void(const Json&)>& print)
        : forge_(forge), read_history_(read_history), request_(request), print_(print) {}

    void run() {
        const Time since = std::max(request_.cursor.updated - kForgeLag, Time(Seconds(1)));
        std::optional<Time> began;
        Time newest = request_.cursor.updated;
        forge_.each_issue({.updated_since = since}, [&](const Issue& issue) {
            began = began.value_or(forge_.now());
            newest = std::max(newest, issue.updated_at);
            changed_[issue.number] = issue;
        });
        began = began.value_or(forge_.now());
        bool has_read_all = true;
        for (const WatchedThread& thread : request_.threads) {
            const auto change = changed_.extract(thread.number);
            const bool has_changed =
                change && may_be_after(change.mapped().updated_at, thread.looked_at);
            if ((thread.is_due || has_changed) && !try_to_look(thread)) {
                // A pull request is read again in its turn. An item may not be watched by then.
                has_read_all &= thread.is_own_pull || !has_changed;
            }
        }
        if (look_at_others(since, *began) && has_read_all) {
            print_({{"type", "cursor"}, {"cursor", PollCursor{std::min(newest, *began), *began}}});
        }
        if (failure_) {
            throw Error(*failure_);
        }
    }

private:
    static bool may_be_after(Time update, Time look) { return update + kForgeLag >= look; }

    void warn(const std::string& message) const {
        print_({{"type", "log"}, {"level", "warn"}, {"message", message}});
    }

    /// Returns whether it could read all that it had to.
    bool look_at_others(Time since, Time listed_at) {
        const Time polled_at = request_.cursor.polled_at;
        std::erase_if(changed_, [&](const auto& entry) {
            return !entry.second.is_open || !may_be_after(entry.second.updated_at, polled_at);
        });
        if (changed_.empty()) {
            return true;
        }
        Json numbers = Json::array();
        for (const auto& [number, issue] : changed_) {
            numbers.push_back(number);
        }
        print_({{"type", "open"}, {"numbers", numbers}, {"at", listed_at}});
        if (request_.mention.empty()) {
            return true;
        }
        bool has_read_all = !forge_.token().empty();  // Or nobody is known to be a writer.
        for (const Post& post : forge_.conversations_since(since)) {
            if (changed_.contains(post.thread) && may_be_after(post.at, polled_at) &&
                mentions(post.text, request_.mention) && !post.is_by_bot &&
                vetting_.access_of(post.author) == Access::write) {
                changed_.erase(post.thread);
                has_read_all &= try_to_look({.number = post.thread, .mention = request_.mention});
            }
        }
        return has_read_all;
    }

    /// One thread's trouble does not keep the others waiting, unless the forge seems to be down.
    bool try_to_look(const WatchedThread& thread) {
        constexpr int kMostFailures = 3;
        try {
            look(thread);
            return true;
        } catch (const RateLimited&) {
            throw;
        } catch (const Error& failure) {
            failure_ = Error(failure.code(), "#{}: {}", thread.number, failure.what());
            if (failure.code() != kTurnedDown && ++failures_ == kMostFailures) {
                throw Error(*failure_);
            }
            return false;
        }
    }

    void look(const WatchedThread& thread) {
        ThreadReport report{
            .number = thread.number, .state = ThreadState::closed, .at = forge_.now()};
        auto issue = thread.is_own_pull ? std::nullopt : forge_.issue(thread.number);
        const auto pull = thread.is_own_pull || (issue && issue->is_pull)
                              ? forge_.pull(thread.number)
                              : std::nullopt;
        if (pull) {
            issue = pull->issue;
            report.pull = {.branch = pull->head_branch,
                           .base_branch = issue->base_branch,
                           .head = issue->head_commit,
                           .ref = forge_.ref_of_pull(thread.number),
                           .is_draft = pull->is_draft,
                           .is_from_fork = pull->is_from_fork,
                           .is_pastors = marker_in(issue->body).has_value()};
        }
        if (pull && pull->is_merged) {
            report.state = ThreadState::merged;
            report.pull->closes_issues = issue->base_branch == forge_.default_branch();
        }
        report.url = issue ? issue->url : "";
        if (issue && issue->is_open) {
            report.state = ThreadState::open;
            read_comments(thread, *issue, report);
            if (thread.is_own_pull && !pull->is_from_fork) {
                read_commits(thread, *pull, report);
            }
        } else {
            report.at = forge_.now();  // So that no look which found it open seems the later one.
        }
        print_({{"type", "thread"}, {"thread", report}});
    }

    /// All of them, each time. No cursor can then skip one that shows late.
    void read_comments(const WatchedThread& thread, const Issue& issue, ThreadReport& report) {
        std::vector<Post> posts = forge_.conversation(issue.number);
        if (thread.is_own_pull) {
            for (Post& post : forge_.reviews(issue.number, [&](const std::string& id) {
                     return !thread.seen.contains(id);
                 })) {
                posts.push_back(std::move(post));
            }
        }
        report.comments = comments_in(std::move(posts), thread, vetting_);
        const auto last =
            std::find_if(report.comments.rbegin(), report.comments.rend(),
                         [](const Comment& said) { return said.kind == Comment::Kind::mention; });
        if (last != report.comments.rend() && !request_.listing.empty()) {
            report.item = json_line(ItemMaker(forge_, vetting_, parse_json(request_.listing))
                                        .item_of(issue, false, last->at));
        }
    }

    void read_commits(const WatchedThread& thread, const Pull& pull, ThreadReport& whole) {
        PullReport& report = whole.pull.value();
        const bool merges = contains(thread.on, Trigger::conflicts);
        const bool is_asked =
            thread.is_asked ||
            std::any_of(whole.comments.begin(), whole.comments.end(),
                        [](const Comment& said) { return said.kind == Comment::Kind::mention; });
        const auto wants_commits = [&](const PullHistory& history) {
            return (history.head != thread.known_tip && (is_asked || !thread.on.empty())) ||
                   (history.has_conflict &&
                    (thread.may_merge || (merges && is_asked && !thread.is_asked)));
        };
        PullHistory history{report.head, pull.has_conflict.value_or(false)};
        if (wants_commits(history) || report.head != thread.known_head ||
            (merges && !pull.has_conflict.has_value())) {
            history = read_history_(pull, wants_commits);
        }
        if (history.doubt && merges) {
            warn(*history.doubt);
        }
        report.head = history.head;
        report.has_conflict = history.has_conflict;
        report.commits = history.commits;
        report.no_commits = history.no_commits;
        if (const auto unread =
                report_ci(forge_, pull, contains(thread.on, Trigger::checks), report);
            unread && contains(thread.on, Trigger::checks)) {
            warn("not all of CI can be read, see `pastor doctor`: " + *unread);
        }
        constexpr std::size_t kPieceBytes = 1 << 20;
        for (std::size_t at = 0; at < history.bundle.size(); at += kPieceBytes) {
            print_({{"type", "bundle"}, {"bytes", to_hex(history.bundle.substr(at, kPieceBytes))}});
        }
    }

    Forge& forge_;
    const ReadHistory& read_history_;
    const PollRequest& request_;
    const std::function<void(const Json&)>& print_;
    Vetting vetting_{forge_};
    /// Since the cursor, less those that have been dealt with.
    std::map<std::int64_t, Issue> changed_;
    std::optional<Error> failure_;
    int failures_ = 0;
};

}  // namespace

void poll_forge(Forge& forge, const ReadHistory& read_history, const PollRequest& request,
                const std::function<void(const Json&)>& print) {
    Poll(forge, read_history, request, print).run();
}

void forge_poll(const Json& input) {
    const auto request = input.get<PollRequest>();
    const auto forge = open_forge(request.repo, Caching::on);
    if (forge->token().empty() && request.threads.empty()) {
        return;  // Nobody can be shown to be a writer.
    }
    std::optional<Mirror> mirror;
    const ReadHistory read_history = [&](const Pull& pull, const auto& wants_commits) {
        // Fetched after the forge was asked, so that it is never the older of the two.
        if (!mirror || mirror->tip_of(pull.head_branch) != pull.issue.head_commit) {
            mirror.reset();
            mirror.emplace(request.repo, forge->token());
        }
        return history_of(*forge, *mirror, pull, wants_commits);
    };
    poll_forge(*forge, read_history, request, emit);
}

}  // namespace pastor::connectors
