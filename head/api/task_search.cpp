#include "core/store/search_store.hpp"
#include "head/api/operation.hpp"
#include "head/api/task_queries.hpp"
#include "head/state/submission.hpp"

namespace pastor::api {
namespace {

/// The head indexes in the background, so only an upgrade or a large batch leaves this many.
constexpr int kMostIndexedForSearch = 5000;
constexpr std::size_t kSearchPageBytes = 4 << 20;

/// The ways in which tasks may have named that repo.
Strings spellings_of(const Config& config, const std::string& typed) {
    const std::string name(trim(typed));
    if (config.repos.contains(name)) {
        return joined_without_repeats({name}, spellings_of(config, config.repo(name).path));
    }
    if (!contains(name, '/')) {
        return {name};
    }
    const std::string path = actions::repo_key(name);
    const bool is_in_home = !config.home.empty() && path.starts_with(config.home + "/");
    return {path,
            is_in_home ? "~" + path.substr(config.home.size()) : expand_home(path, config.home)};
}

TaskPage task_search(Call& call, const TaskSearch& request) {
    SearchFilter filter{filter_of(call, request), request.grep};
    filter.all = request.all;
    filter.since = request.since;
    filter.unkept = request.unkept;
    if (request.repo) {
        filter.repos = spellings_of(call.ledger.config(), *request.repo);
    }
    const auto room = static_cast<std::size_t>(std::clamp(request.limit.value_or(kPage), 1, kPage));
    filter.limit = static_cast<int>(room) + 1;  // The one more shows that there is a next page.

    SearchStore index(call.ledger.store());
    index.catch_up(kMostIndexedForSearch);
    if (index.is_behind()) {
        call.warnings.push_back(
            fmt::format("{} older tasks are not searched yet; a running head is indexing them",
                        index.backlog()));
    }
    const std::vector<TaskId> ids = index.find(filter);
    if (ids.empty() && !filter.before && call.by_person()) {
        check_names(call, filter);
    }
    TaskPage page;
    std::size_t bytes = 0;
    for (const TaskId id : ids) {
        if (page.tasks.size() == room || bytes >= kSearchPageBytes) {
            page.before = page.tasks.back().id;
            break;
        }
        page.tasks.push_back(task_view(call.ledger, call.ledger.task(id), brief_if(request.brief)));
        bytes += page.tasks.back().prompt.size();
    }
    return page;
}

}  // namespace

// Not for a machine's agent, which could learn from it what other tasks' prompts say.
Operations task_search_operations() { return {operation(task_search, Effect::reads)}; }

}  // namespace pastor::api
