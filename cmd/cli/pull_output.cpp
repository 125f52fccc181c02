#include "cmd/cli/pull_output.hpp"

namespace pastor::cli {
namespace {

std::string state_of(const api::PullRow& pull) {
    if (pull.state != ThreadState::open) {
        return pull.state.text;
    }
    if (pull.url.empty()) {
        return "not yet seen";
    }
    Strings parts{pull.draft ? "draft" : "open"};
    if (pull.ci != CiState::unknown && pull.ci != CiState::none) {
        parts.push_back("CI " + pull.ci.text);
    }
    if (pull.conflict) {
        parts.emplace_back("conflict");
    }
    return join(parts, ", ");
}

std::string following_of(const api::PullRow& pull) {
    if (pull.ended) {
        return "no more, since " + *pull.ended;
    }
    if (pull.follow.empty()) {
        return "no";
    }
    return fmt::format("{}; {} of {} follow rounds used{}", join(pull.follow, ", "), pull.rounds,
                       pull.follow_rounds,
                       pull.stands_back ? "; it stands back, since someone has pushed" : "");
}

}  // namespace

std::string pull_cell(const api::TaskRow& task) {
    return task.pull ? fmt::format("#{} {}{}", task.pull->number, state_of(*task.pull),
                                   task.pull->need ? ", needs you" : "")
                     : "";
}

void add_pull(Fields& fields, const api::PullRow& pull) {
    fields.add("pull request",
               fmt::format("{} ({})", pull.url.empty() ? fmt::format("#{}", pull.number) : pull.url,
                           state_of(pull)));
    for (const std::string& warning : pull.warnings) {
        fields.add("warning", warning);
    }
    if (pull.state != ThreadState::open) {
        return;
    }
    fields.add_if_any("goes into", pull.base);
    fields.add("following", following_of(pull));
    fields.add_if_any("fails on its base too", join(pull.fails_on_base, ", "));
    if (pull.waiting_comments > 0) {
        fields.add("comments waiting", pull.waiting_comments);
    }
    fields.add_if_any("needs you", pull.need);
    fields.add_if_any("last look", pull.looked_at);
}

}  // namespace pastor::cli
