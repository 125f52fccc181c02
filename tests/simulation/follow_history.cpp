#include "tests/simulation/follow_history.hpp"

#include <iostream>

#include "core/base/json.hpp"
#include "head/events/log.hpp"
#include "head/jobs/poll_driver.hpp"
#include "head/outbox/replies.hpp"
#include "head/outbox/sender.hpp"
#include "head/state/dispatch.hpp"
#include "head/state/job_run.hpp"
#include "head/state/planning.hpp"
#include "head/state/reports.hpp"
#include "tests/simulation/agent_machine.hpp"
#include "tests/simulation/empty_store.hpp"
#include "tests/simulation/model_steps.hpp"
#include "tests/simulation/people.hpp"
#include "tests/simulation/story.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {
namespace {

constexpr int kFollowSteps = 220;
constexpr int kFollowRounds = 3;
constexpr int kMostCalmRuns = 30;
constexpr int kMostCalmSteps = 1000;

const Config& follow_config() {
    static const Config config = [] {
        Problems problems;
        Config made = load_config({"", "[[machine]]\nname = 'a'\nssh = 'a'\nmax_agents = 4\n"}, "",
                                  built_ins(), problems);
        throw_first_error(problems);
        return made;
    }();
    return config;
}

const JobCatalog& follow_catalog(const Board& board, bool is_contained) {
    const auto catalog_with = [&](const char* settings) {
        JobCatalog made({});
        made.load(
            {{{"issues",
               {fmt::format("every = '1m'\n[connector]\nuse = 'github-issues'\nrepo = 'o/r'\n"
                            "label = 'pastor'\ncomment = 'auto'\n[dispatch]\nprompt = 'Fix it'\n"
                            "repo = '~/app'\ndeliver = 'pr'\nfollow_rounds = {}\n"
                            "follow = ['checks', 'reviews', 'conflicts']\n{}",
                            kFollowRounds, settings)}}}},
            board);
        throw_first_error(made.problems());
        return made;
    };
    static const JobCatalog contained = catalog_with("isolation = 'sandbox'\nfollow_delay = '0s'");
    static const JobCatalog uncontained = catalog_with("isolation = 'worktree'");
    return is_contained ? contained : uncontained;
}

/// Not a `std::exception`, so that the head cannot handle its own death.
struct HeadDied {};

class FollowHistory {
public:
    FollowHistory(std::uint64_t seed, Tally& faults) : dice_{std::mt19937_64(seed), faults} {
        start_head();
        transaction([&] { ledger_->set_trust("a", "~/app", true); });
    }

    void run() {
        run_job();  // What is said before a job's first run is not meant for it.
        settle();
        someone_begins(dice_, repo_);
        for (int count = 0; count < kFollowSteps; ++count) {
            dice_.is_stormy = true;
            try {
                step();
            } catch (const HeadDied&) {
                steps_.on_head_died();
                start_head();
            } catch (const Error& failure) {
                if (failure.code() != "store_error") {
                    throw;
                }
            }
            require(broken_.empty(), broken_);
        }
        calm_down();
        check_end();
    }

    std::string story() { return story_of(repo_, *ledger_); }

private:
    /// A run of the job, in the order of `RunDriver`: its listing, its poll, and its new tasks.
    struct Run {
        JobRun job;
        std::optional<ItemUpdate> listed = {};
        std::optional<PollDriver> poll = {};
        bool has_polled = false;
    };

    void start_head() {
        run_.reset();
        heads_poll_.reset();
        sender_.reset();
        ledger_.emplace(store_, dice_.now);
        record_events(*ledger_);
        ledger_->set_config(follow_config());
        services_.emplace(JobServices{{},
                                      saved_files_,
                                      *ledger_,
                                      [this](const auto& work) { transaction(work); },
                                      std::bind_front(&ModelSteps::start, &steps_),
                                      follow_catalog(ledger_->board(), is_contained_),
                                      [](std::string_view) {}});
        fill_outbox_from(*ledger_, services_->catalog);
        sender_.emplace(*services_, [this] { woken_ = true; });
        woken_ = true;
        connect();
    }

    /// No fault strikes this, so a round is sent in the transaction that decides on it.
    void connect() {
        dice_.is_stormy = false;
        transaction([&] {
            on_link_down(*ledger_, "a", Channel::lost, "the connection closed");
            on_frame(*ledger_, "a", machine_.connect());
        });
    }

    /// The head takes an error for that of one poll or one entry, so the history notes it too.
    void transaction(const std::function<void()>& work) {
        try {
            commit(work);
        } catch (const std::exception& failure) {
            if (code_of(failure) != "store_error" && broken_.empty()) {
                broken_ = failure.what();
            }
            throw;
        }
    }

    void commit(const std::function<void()>& work) {
        Effects effects = ledger_->transaction(dice_.now, [&] {
            work();
            dispatch(*ledger_);
            if (dice_.strikes("forge: crashes before a commit", 70)) {
                throw HeadDied{};
            }
            if (dice_.strikes("forge: commits that failed", 40)) {
                throw Error("store_error", "the disk is full");
            }
        });
        for (auto& [link, frame] : effects.frames) {
            if (const auto* start = std::get_if<frame::Start>(&frame)) {
                witness_.on_start(*start, steps_.read_at());
            }
            machine_.from_head.push_back(std::move(frame));
        }
        for (const std::string& event : effects.events) {
            witness_.on_event(event);
        }
        if (dice_.strikes("forge: crashes after a commit", 50)) {
            throw HeadDied{};
        }
        woken_ = woken_ || effects.outbox_changed;
    }

    void run_job() {
        const auto job = services_->catalog.job("issues");
        JobRun begun(*ledger_, job, services_->catalog.connector(job->connector),
                     RunPurpose::scheduled, dice_.now);
        std::string request;
        transaction([&] { request = begun.begin(); });
        std::optional<ItemUpdate> listed;
        if (const ModelRepo::Page& issue = repo_.issue(); !issue.is_open()) {
            listed = Withdrawal{std::to_string(kTheIssue)};
        } else if (issue.labelled_at) {
            listed = Item{std::to_string(kTheIssue),
                          json_line({{"number", kTheIssue}, {"url", forge_.as_listed(issue).url}}),
                          {}};
        }
        run_ = std::make_unique<Run>(Run{std::move(begun), std::move(listed)});
        const auto on_end = [this, began = dice_.now](const PollResult& result) {
            run_->has_polled = true;
            if (!result.failure) {
                witness_.on_polled(began);
            }
        };
        run_->poll.emplace(*services_, run_->job.poller(true), services_->transaction, on_end)
            .start();
    }

    bool end_run() {
        if (!run_ || !run_->has_polled) {
            return false;
        }
        const auto run = std::move(run_);
        transaction([&] {
            run->job.store_batch([&] { return std::exchange(run->listed, {}); }, false);
            run->job.take_batch();
            run->job.succeed({});
        });
        return true;
    }

    /// As `task follow` does. That poll and the job's may overtake one another.
    void poll_by_hand() {
        if (!heads_poll_ && repo_.pages.back().is_pull() && repo_.pages.back().is_open() &&
            dice_.strikes("forge: polls beside the job's", 2)) {
            heads_poll_
                .emplace(*services_, Poller{.asked_for = {store_.last_task_id()}},
                         services_->transaction, [this](const PollResult&) { heads_poll_.reset(); })
                .start();
        }
    }

    bool poll_outbox() {
        if (!std::exchange(woken_, false) && alarm_.value_or(Time::max()) > dice_.now) {
            return false;
        }
        alarm_ = sender_->poll(dice_.now);
        return true;
    }

    bool hear_machine() {
        const auto frames = std::exchange(machine_.to_head, {});
        if (frames.empty()) {
            return false;
        }
        try {
            transaction([&] {
                for (const MachineFrame& frame : frames) {
                    on_frame(*ledger_, "a", frame);
                }
            });
        } catch (const Error&) {
            connect();
            throw;
        }
        return true;
    }

    void step() {
        dice_.now += Seconds(dice_.below(5));
        const std::size_t choice = dice_.below(40);
        if (choice < 2) {
            someone_acts(dice_, repo_);
        } else if (choice < 3) {
            dice_.now += Seconds(dice_.below(120));
        } else if (choice < 4) {
            poll_by_hand();
        } else if (choice < 7 && !run_) {
            run_job();
        } else if (choice < 11) {
            machine_.work();
        } else if (choice < 20) {
            if (!machine_.receive()) {
                hear_machine();
            }
        } else if (!end_run() && !(choice < 30 && poll_outbox())) {
            steps_.advance();
        }
    }

    /// Until nothing more happens without time passing.
    void settle() {
        for (int count = 0; steps_.advance() || end_run() || machine_.receive() ||
                            machine_.work() || hear_machine() || poll_outbox();
             ++count) {
            require(broken_.empty(), broken_);
            require(count < kMostCalmSteps, "a loop never ended");
        }
    }

    /// The bot and the agents go on as before. A request on the issue may take two polls.
    void calm_down() {
        dice_.is_stormy = false;
        settle();
        const auto news = [&] {
            auto sum = static_cast<std::size_t>(store_.last_event());
            for (const ModelRepo::Page& page : repo_.pages) {
                sum += page.posts.size() + page.pushes.size();
            }
            return sum;
        };
        for (int count = 0, quiet = 0; quiet < 2; ++count) {
            require(count < kMostCalmRuns, "a loop never ended");
            const std::size_t before = news();
            dice_.now = std::max(dice_.now + kLongestLag, alarm_.value_or(Time()));
            run_job();
            settle();
            quiet = news() == before && !alarm_ ? quiet + 1 : 0;
        }
    }

    void check_end() {
        Strings bundles;
        for (TaskId task = 1; task <= store_.last_task_id(); ++task) {
            bundles.push_back(store_.joined_pieces(task, Piece::bundle));
        }
        std::erase(bundles, "");
        witness_.check_end(machine_.tips(), bundles);
        for (const ModelRepo::Page& page : repo_.pages) {
            const auto thread = ledger_->threads().find(
                services_->catalog.job("issues")->forge.value(), page.number);
            require(page.marker.empty() || (thread && thread->pull),
                    "a pull request that it opened is not in its records");
        }
        require(ledger_->job_store().entries(false, 1).empty(), "the outbox never emptied");
    }

    Dice dice_;
    const bool is_contained_ = dice_.one_in(2);
    ModelRepo repo_{dice_};
    ModelForge forge_{dice_, repo_, [this] {
                          dice_.now += Seconds(dice_.below(60));
                          someone_acts(dice_, repo_);
                      }};
    ModelSteps steps_{dice_, repo_, forge_};
    FollowWitness witness_{dice_, repo_, kFollowRounds};
    AgentMachine machine_{dice_, repo_, witness_};
    Store& store_ = empty_store();
    SavedFiles saved_files_;
    std::optional<Ledger> ledger_;
    std::optional<JobServices> services_;
    std::optional<OutboxSender> sender_;
    std::unique_ptr<Run> run_;
    std::optional<PollDriver> heads_poll_;
    bool woken_ = false;
    std::optional<Time> alarm_;
    std::string broken_;
};

}  // namespace

void play_following(std::uint64_t seed, Tally& faults) {
    FollowHistory history(seed, faults);
    try {
        history.run();
    } catch (const std::exception&) {
        std::cerr << history.story();
        throw;
    }
}

}  // namespace pastor::simulation
