#include "tests/simulation/model_steps.hpp"

#include "connectors/forge/comment.hpp"
#include "connectors/steps.hpp"
#include "core/base/json.hpp"

namespace pastor::simulation {

struct ModelSteps::Running : RunningStep {
    explicit Running(std::list<Running*>& its_list) : list(its_list) { list.push_back(this); }
    ~Running() override { list.remove(this); }

    std::list<Running*>& list;
    std::string verb;
    Json input;
    StepHandlers handlers;
    std::optional<Time> read_at;
    std::list<Json> lines;
    StepResult result;
};

std::unique_ptr<RunningStep> ModelSteps::start(const StepRequest& request, StepHandlers handlers) {
    auto step = std::make_unique<Running>(running_);
    step->verb = request.step.command.back();
    step->input = parse_json(request.input);
    step->handlers = std::move(handlers);
    return step;
}

bool ModelSteps::advance() {
    if (running_.empty()) {
        return false;
    }
    Running& step = **std::next(running_.begin(), static_cast<int>(dice_.below(running_.size())));
    if (!step.read_at) {
        work(step);
        return true;
    }
    read_at_ = *step.read_at;
    if (step.lines.empty()) {
        const auto on_end = step.handlers.on_end;
        on_end(StepResult(step.result));
        return true;
    }
    try {
        step.handlers.on_line(std::move(step.lines.front()));
        step.lines.pop_front();
    } catch (const Error& failure) {
        if (failure.code() != "store_error") {
            throw;
        }
        step.lines.clear();
        step.result.failure = {failure.what()};
    }
    return true;
}

void ModelSteps::on_head_died() {
    for (Running* step : running_) {
        if (!step->read_at && dice_.one_in(2)) {
            work(*step);
        }
    }
}

void ModelSteps::work(Running& step) {
    step.read_at = dice_.now;
    try {
        if (step.verb == "poll") {
            connectors::poll_forge(forge_, std::bind_front(&ModelForge::read_history, &forge_),
                                   step.input.get<PollRequest>(),
                                   [&](const Json& line) { step.lines.push_back(line); });
        } else if (step.verb == "comment") {
            comment(step.input);
        } else {
            const PushedPull pull = push(step.input);
            forge_.await_answer();
            step.lines.push_back({{"type", "delivered"}, {"as", pull.url}, {"pull", pull}});
        }
    } catch (const Error& failure) {
        step.result.failure = {failure.what()};
        if (failure.code() == connectors::kNeedsFix) {
            step.result.failure->kind = StepFailure::Kind::needs_fix;
        }
    }
}

void ModelSteps::comment(const Json& input) {
    constexpr Seconds kTimeToLand{90};
    const connectors::NewComment comment{count_at(input.at("item"), "number"),
                                         text_at(input, "body"), text_at(input, "marker"),
                                         text_at(input, "reply_to")};
    if (connectors::is_posted(forge_, comment)) {
        return;
    }
    Time& sent_at = sent_at_[comment.marker];
    if (dice_.now < sent_at + kTimeToLand) {
        throw Error("runtime_error", "the last attempt may still be stored");
    }
    try {
        forge_.comment(comment.number, comment.text + "\n" + comment.marker, comment.reply_to);
    } catch (const Error&) {
        sent_at = dice_.now;
        throw;
    }
    sent_at = dice_.now;
}

/// It decides as connectors/forge/push.cpp does.
PushedPull ModelSteps::push(const Json& input) {
    forge_.await_request();
    const std::string tip = text_at(input, "tip");
    const std::string marker = text_at(input, "marker");
    const auto details = input.at("details").get<PullDetails>();
    std::int64_t number = input.at("destination").get<Destination>().pull.number;
    const bool is_named = number > 0;
    for (const ModelRepo::Page& page : repo_.pages) {
        if (!is_named && page.branch == text_at(input, "branch") &&
            (page.is_open() || repo_.holds(page.head(), tip))) {
            number = page.number;
        }
    }
    if (input.at("only_looks") == true &&
        (number == 0 ||
         (repo_.page(number).marker != marker && !repo_.holds(repo_.page(number).head(), tip)))) {
        throw Error(connectors::kNeedsFix, "it was called off, and is in no pull request");
    }
    if (number == 0) {
        number = std::ssize(repo_.pages) + 1;
        repo_.pages.push_back({number, text_at(input, "branch"), marker});
        repo_.push(repo_.pages.back(), tip, false);
    }
    ModelRepo::Page& page = repo_.page(number);
    PushedPull pushed{.number = number,
                      .url = forge_.as_listed(page).url,
                      .branch = page.branch,
                      .base_branch = "main",
                      .is_open = page.is_open(),
                      .is_new = page.marker == marker};
    if (is_named && !page.is_open() && page.head() != tip) {
        throw Error(connectors::kNeedsFix, "it has been merged or closed");
    }
    if (repo_.holds(page.head(), tip)) {
        return pushed;
    }
    if (repo_.holds(tip, page.head())) {
        repo_.push(page, tip, false);
    } else if (!details.side_branch.empty()) {
        repo_.set_aside.push_back(tip);
        pushed.set_aside = details.side_branch;
    } else {
        throw Error(connectors::kNeedsFix, "its branch has moved");
    }
    return pushed;
}

}  // namespace pastor::simulation
