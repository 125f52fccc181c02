#include "tests/simulation/follow_witness.hpp"

#include <fmt/core.h>

#include "core/base/json.hpp"
#include "core/jobs/comment_text.hpp"
#include "tests/simulation/model_forge.hpp"
#include "tests/simulation/witness.hpp"

namespace pastor::simulation {
namespace {

constexpr std::string_view kNeedsPerson = "needs a person";
constexpr std::string_view kHasPushed = "has pushed, ";

bool has_words(std::string_view text, std::string_view words) {
    return text.find(words) != std::string_view::npos;
}

}  // namespace

const ModelRepo::Page* FollowWitness::pull_of(TaskId task) const {
    for (const Page& page : repo_.pages) {
        if (page.number == tasks_.at(task).adopted || page.branch == default_branch_of(task)) {
            return &page;
        }
    }
    return nullptr;
}

bool FollowWitness::is_over(TaskId task) const {
    const Page* pull = pull_of(task);
    return (pull != nullptr && !pull->is_open()) ||
           (tasks_.at(task).adopted == 0 && !repo_.issue().is_open());
}

std::vector<const ModelRepo::Said*> FollowWitness::said_in(const std::string& prompt) const {
    std::vector<const Said*> found;
    for (const Page& page : repo_.pages) {
        for (const Said& said : page.posts) {
            if (has_words(prompt, marker_in(said.post.text).value_or(said.tag()))) {
                found.push_back(&said);
            }
        }
    }
    return found;
}

int FollowWitness::posted(const Page& page, std::string_view words, Time since) {
    return static_cast<int>(std::ranges::count_if(page.posts, [&](const Said& said) {
        return said.by == ModelRepo::Author::pastor && said.post.at >= since &&
               has_words(said.post.text, words);
    }));
}

bool FollowWitness::is_told(const Page& page, std::string_view words) const {
    return posted(page, words, last_start_) > 0;
}

void FollowWitness::on_start(const frame::Start& start, Time read_at) {
    const Plan& plan = start.plan;
    const Round round{plan.task, dice_.now, fmt::format("words{}x{}.", plan.task, plan.round)};
    if (!rounds_.emplace(std::pair(plan.task, plan.round), round).second) {
        return;  // It was lost on its way.
    }
    last_start_ = dice_.now;
    require(plan.containment.enclosed() || !has_words(start.prompt, kCiLog),
            "a log reached a task that is not contained", plan.task);
    require(!has_words(start.prompt, kBasesCheck), "a round is to fix the base", plan.task);
    const bool awaits_answer = plan.round > 1 && tasks_.at(plan.task).awaits_answer;
    bool is_asked = false;
    bool is_reviewed = false;
    for (const Said* said : said_in(start.prompt)) {
        require(said->by == ModelRepo::Author::writer,
                "a stranger's, a bot's or pastor's own comment reached a prompt", plan.task);
        if (sent_.insert(said->post.id).second) {
            is_asked = is_asked || said->is_mention() || (awaits_answer && !said->is_review());
            is_reviewed = is_reviewed || said->is_review();
        }
    }
    if (plan.round == 1) {
        return check_new_task(plan, is_asked);
    }
    Story& story = tasks_.at(plan.task);
    story.awaits_answer = false;
    require(!story.has_lost_issue, "a round started after its issue was closed", plan.task);
    if (const Page* pull = pull_of(plan.task)) {
        check_round_on(*pull, plan, read_at, is_asked, is_reviewed);
    } else {
        require(is_asked, "a round started for no writer's request", plan.task);
    }
}

void FollowWitness::check_new_task(const Plan& plan, bool is_asked) {
    for (const auto& [earlier, story] : tasks_) {
        require(is_asked && is_over(earlier), "an issue got a second task", plan.task);
    }
    require(is_asked || repo_.issue().labelled_at, "nobody asked for a task", plan.task);
    const std::int64_t adopted = plan.ref ? std::stoi(*plan.ref) : 0;
    tasks_[plan.task] = {dice_.now, adopted};
    asked_at_[adopted] = dice_.now;
}

void FollowWitness::check_round_on(const Page& pull, const Plan& plan, Time read_at, bool is_asked,
                                   bool is_reviewed) {
    require(pull.closed_at.value_or(Time::max()) >= read_at,
            "a round started after a merge or a close", plan.task);
    require(++rounds_on_[pull.number] <= most_rounds_, "a pull request had a round too many",
            plan.task);
    if (is_asked) {
        asked_at_[pull.number] = dice_.now;
        return;
    }
    for (const ModelRepo::Push& push : pull.pushes) {
        require(!push.is_by_person || push.at <= asked_at_[pull.number] || push.shows_at >= read_at,
                "a round started unasked after a person's push", plan.task);
    }
    require(is_reviewed || (plan.change &&
                            (repo_.is_red(plan.change->tip) || repo_.conflicts(plan.change->tip))),
            "a round started for no reason", plan.task);
}

void FollowWitness::on_polled(Time began) {
    for (auto& [task, story] : tasks_) {
        if (story.adopted == 0 && story.started_at < began &&
            repo_.issue().closed_at.value_or(Time::max()) < began) {
            story.has_lost_issue = true;
        }
    }
}

void FollowWitness::on_event(const std::string& record) {
    if (has_words(record, R"("pull.closed")") || has_words(record, R"("pull.merged")")) {
        require(ended_pulls_.insert(text_at(parse_json(record).at("detail"), "url")).second,
                "a pull request ended twice");
    }
}

void FollowWitness::on_heard(const frame::Start& start) {
    for (const Said* said : said_in(start.prompt)) {
        require(heard_.insert(said->post.id).second, "a comment was acted on twice",
                start.plan.task);
    }
}

std::string FollowWitness::on_ended(const Plan& plan, Ending how) {
    tasks_.at(plan.task).awaits_answer = how == Ending::question;
    Round& round = rounds_.at({plan.task, plan.round});
    round.ending = how;
    return round.words;
}

/// For one that reached no agent.
bool FollowWitness::is_excused(const Page& page, const Said& request) const {
    // Where no task follows, only the conversation is searched for mentions.
    const bool is_followed =
        repo_.issue().is_open() || std::ranges::any_of(tasks_, [&](const auto& task) {
            return task.second.adopted == page.number;
        });
    if (!page.is_open() || (request.is_review() && !is_followed)) {
        return true;
    }
    // A request on the issue goes to the pull request.
    return std::ranges::any_of(repo_.pages, [&](const Page& place) {
        if (page.is_pull() && &place != &page) {
            return false;
        }
        // Its round failed, or was stopped, before the agent had the prompt.
        const auto follows = [&](std::string_view words) {
            return posted(place, words, request.post.at) > 0;
        };
        if (sent_.contains(request.post.id) &&
            (follows("**failed**") || follows(kNeedsPerson) || follows("has stopped working"))) {
            return true;
        }
        if (!place.is_open()) {
            return request.post.at <= place.closed_at;
        }
        return is_told(place, "its limit") || is_told(place, "following has ended") ||
               is_told(place, request.is_mention() ? "work that is not in the pull" : kHasPushed);
    });
}

void FollowWitness::check_requests(const Page& page) const {
    bool is_after_question = false;
    for (const Said& said : page.posts) {
        if (!rounds_.empty() && said.by == ModelRepo::Author::pastor) {
            const Round& last = rounds_.rbegin()->second;
            is_after_question |= last.ending == Ending::question && !is_over(last.task) &&
                                 has_words(said.post.text, last.words);
        } else if (said.by == ModelRepo::Author::writer &&
                   (said.is_mention() || said.is_review() || is_after_question)) {
            require(heard_.contains(said.post.id) || is_excused(page, said),
                    fmt::format("a writer's request on #{} was lost {}", page.number, said.tag()));
        }
    }
}

void FollowWitness::check_posts(const Page& page) const {
    const auto pushes = std::ranges::count_if(page.pushes, &ModelRepo::Push::is_by_person);
    const auto tasks = std::ranges::count_if(
        tasks_, [&](const auto& task) { return !page.is_pull() || pull_of(task.first) == &page; });
    for (const Said& said : page.posts) {
        const std::string& text = said.post.text;
        if (said.by != ModelRepo::Author::pastor) {
            continue;
        }
        require(posted(page, marker_in(text).value()) == 1, "a comment was posted twice");
        if (!text.starts_with("pastor task")) {
            // A need is new again for a new task, after a person's push, or after a round that did
            // not help.
            const auto most = has_words(text, kHasPushed)        ? pushes
                              : has_words(text, "after a round") ? most_rounds_
                                                                 : tasks;
            require(posted(page, first_line(text)) <= most,
                    "the need for a person was posted twice");
        }
    }
    require(!page.is_pull() || std::ranges::count(repo_.pages, page.branch, &Page::branch) == 1,
            "a task opened a second pull request");
}

void FollowWitness::check_task(TaskId task, bool has_workspace) const {
    const Page* pull = pull_of(task);
    for (const auto& [key, round] : rounds_) {
        if (round.task != task) {
            continue;
        }
        const int on_issue = posted(repo_.issue(), round.words);
        const int on_pull = pull != nullptr ? posted(*pull, round.words) : 0;
        require(on_issue <= 1 && on_pull <= 1, "a reply or a question was posted twice", task);
        require(on_issue + on_pull > 0 || is_over(task) || round.ending == Ending::failed,
                "a reply or a question was never posted", task);
    }
    if (pull == nullptr) {
        return;
    }
    if (is_over(task)) {
        require(!has_workspace, "a workspace outlived a merge or a close", task);
    } else if (repo_.is_red(pull->head()) || repo_.conflicts(pull->head())) {
        require(tasks_.at(task).awaits_answer || is_told(*pull, kNeedsPerson) ||
                    is_told(*pull, kHasPushed),
                "red CI or a conflict was left, and nobody was told", task);
    }
}

void FollowWitness::check_end(const std::map<TaskId, std::string>& workspaces,
                              const Strings& bundles) const {
    Strings tips = repo_.set_aside;
    tips.insert(tips.end(), bundles.begin(), bundles.end());
    for (const Page& page : repo_.pages) {
        check_requests(page);
        check_posts(page);
        if (page.is_pull()) {
            tips.push_back(page.head());
        }
    }
    require(!tasks_.empty() || !repo_.issue().labelled_at || !repo_.issue().is_open(),
            "a labelled issue got no task");
    for (const auto& [task, story] : tasks_) {
        check_task(task, workspaces.contains(task));
    }
    for (const auto& [task, tip] : workspaces) {
        tips.push_back(tip);
    }
    for (const auto& made : commits_) {
        require(std::ranges::any_of(tips,
                                    [&](const auto& tip) { return repo_.holds(tip, made.first); }),
                fmt::format("commit {:.6} was lost", made.first), made.second);
    }
}

}  // namespace pastor::simulation
