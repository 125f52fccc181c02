#include "head/doctor/forges.hpp"

#include "connectors/catalogue.hpp"
#include "connectors/sha256.hpp"
#include "core/base/json.hpp"
#include "core/forge/push.hpp"
#include "head/connectors/forge_tokens.hpp"

namespace pastor {
namespace {

struct ForgeUse {
    TokenDuties duties;
    /// One whose token it gets; null for the head's.
    const Job* job = nullptr;
};

std::map<std::string, ForgeUse> uses_of(JobServices& services) {
    std::map<std::string, ForgeUse> uses;
    const auto duties_at = [&](const ForgeRepo& repo, const Job* job) -> TokenDuties& {
        return uses.try_emplace(repo.key(), ForgeUse{{repo}, job}).first->second.duties;
    };
    const auto add_pulls = [](TokenDuties& duties, const FollowSettings& follow) {
        duties.pushes = duties.opens_pulls = true;
        duties.comments |= !follow.on.empty();
        duties.reads_ci |= contains(follow.on, Trigger::checks);
    };
    for (const auto& [name, entry] : services.catalog.entries()) {
        const Job* job = entry.job.get();
        if (job != nullptr && job->forge) {
            TokenDuties& duties = duties_at(*job->forge, job);
            duties.lists = true;
            duties.comments |= job->comment != Commenting::off ||
                               (job->request.deliver && job->request.deliver->as == Delivery::pr);
        }
        if (job != nullptr && job->request.deliver) {
            TokenDuties& duties = duties_at(job->request.deliver->repo(), job);
            duties.pushes = true;
            if (job->request.deliver->as == Delivery::pr) {
                add_pulls(duties, job->follow);
            }
        }
    }
    for (const Thread& thread : services.ledger.threads().watched()) {
        if (thread.pull) {
            add_pulls(duties_at(thread.repo, nullptr), thread.follow);
        }
    }
    return uses;
}

}  // namespace

ForgeChecks::ForgeChecks(JobServices& services, const std::function<void()>& on_answer) {
    const ForgeSteps& forge = forge_steps();
    for (const auto& [key, use] : uses_of(services)) {
        std::vector<Check>& found = found_[use.duties.repo.url];
        found = {{"", Check::Result::not_checked, "it does not answer"}};
        const auto on_end = [this, &found, on_answer](const StepResult& result) {
            if (result.failure) {
                found = {Check::from_failure("", Check::Result::problem, result.failure->why)};
            }
            --awaited_;
            on_answer();
        };
        try {
            steps_.push_back(services.start_step(
                {forge.connector,
                 forge.check,
                 json_line(use.duties),
                 {},
                 "check." + connectors::sha256_of(key),
                 forge_token_for(services, use.duties.repo, use.job).variables()},
                {[&found](const Json& line) {
                     found = line.at("checks").get<std::vector<Check>>();
                 },
                 on_end}));
            ++awaited_;
        } catch (const Error& failure) {
            found = {Check::from_failure("", Check::Result::problem, failure.what())};
        }
    }
}

std::vector<Check> ForgeChecks::checks() const {
    std::vector<Check> all;
    for (const auto& [url, found] : found_) {
        for (const Check& check : found) {
            all.emplace_back(check).subject = "forge " + url.substr(url.find("//") + 2);
        }
    }
    return all;
}

}  // namespace pastor
