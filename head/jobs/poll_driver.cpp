#include "head/jobs/poll_driver.hpp"

#include "connectors/catalogue.hpp"
#include "core/base/json.hpp"

namespace pastor {

PollDriver::PollDriver(JobServices& services, Poller poller,
                       std::function<void(const std::function<void()>&)> commit,
                       std::function<void(const PollResult&)> on_end)
    : services_(services),
      poller_(std::move(poller)),
      commit_(std::move(commit)),
      on_end_(std::move(on_end)) {}

void PollDriver::start() {
    repos_ = PollRun::repos_of(services_.ledger, poller_);
    result_.has_polled = !repos_.empty();
    poll_next();
}

void PollDriver::poll_next() {
    step_.reset();
    while (!repos_.empty()) {
        const ForgeRepo repo = repos_.back();
        repos_.pop_back();
        try {
            return poll(repo);
        } catch (const std::exception& failure) {
            note_failure(repo, {failure.what()});
        }
    }
    const auto on_end = on_end_;
    on_end(PollResult(result_));
}

void PollDriver::poll(const ForgeRepo& repo) {
    bundle_.clear();
    has_missed_a_mention_ = false;
    run_.emplace(services_.ledger, poller_, repo);
    std::string request;
    commit_([&] { request = json_line(run_->begin()); });
    const auto job = poller_.job ? std::optional(poller_.job->name) : std::nullopt;
    const auto on_end = [this, repo](const StepResult& ended) {
        if (ended.failure) {
            note_failure(repo, *ended.failure);
        }
        if (ended.warning) {
            result_.warning = ended.warning;
        }
        poll_next();
    };
    // One thread that cannot be dealt with does not keep the others waiting.
    const auto on_line = [this, repo](const Json& line) {
        try {
            take(line);
        } catch (const std::exception& failure) {
            // Only a thread with an item may be one that is found by the cursor alone.
            has_missed_a_mention_ |= !text_at(member(line, "thread"), "item").empty();
            note_failure(repo, {failure.what()});
        }
    };
    const ForgeSteps& forge = forge_steps();
    step_ = services_.start_step(
        {forge.connector, forge.poll, std::move(request), job, "poll." + job.value_or(""),
         forge_token_for(services_, repo, poller_.job.get()).variables()},
        {on_line, on_end});
}

void PollDriver::take(const Json& line) {
    const std::string type = text_at(line, "type");
    PollRun& run = run_.value();
    if (type == "bundle") {
        bundle_ += text_at(line, "bytes");
    } else if (type == "thread") {
        const std::string bundle = std::exchange(bundle_, {});
        std::optional<TaskId> continued;
        commit_([&] { continued = run.on_report(line.at("thread").get<ThreadReport>(), bundle); });
        if (continued) {
            result_.continued.push_back(*continued);
        }
    } else if (type == "open") {
        commit_([&] {
            run.on_open(line.at("numbers").get<std::vector<std::int64_t>>(),
                        line.at("at").get<Time>());
        });
    } else if (type == "cursor" && !has_missed_a_mention_) {
        commit_([&] { run.on_cursor(line.at("cursor").get<PollCursor>()); });
    }
}

void PollDriver::note_failure(const ForgeRepo& repo, StepFailure failure) {
    failure.why = fmt::format("{} could not be polled: {}", repo.url, failure.why);
    result_.failure = std::move(failure);
}

}  // namespace pastor
