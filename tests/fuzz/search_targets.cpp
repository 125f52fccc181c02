#include "core/store/search_store.hpp"
#include "core/store/store.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

/// One task, whose only word is "walrus".
struct SearchedStore {
    SearchedStore() {
        Task task;
        task.id = 1;
        task.title = "walrus";
        store.save(task);
        store.set_last_task_id(task.id);
        index.catch_up(1);
    }

    Store store{":memory:"};
    SearchStore index{store};
};

void searches(std::string_view input) {
    static SearchedStore searched;
    const auto finds = [&](std::string words) {
        SearchFilter filter{{.all = true}, std::move(words)};
        try {
            return std::optional(!searched.index.find(filter).empty());
        } catch (const Error& refusal) {
            require(refusal.code() == "usage_error" || refusal.code() == "too_large",
                    "whatever is typed makes a valid query");
            return std::optional<bool>();
        }
    };
    require(finds("walrus") == true, "a word is found");
    require(finds(fmt::format("narwhal {}", input)) != true, "no operator undoes a word");
    finds(std::string(input));
}

}  // namespace

Targets search_targets() {
    return {{"searches",
             {searches,
              {"OR walrus* \"a phrase\" NOT {text}: ^b NEAR(c)", "修复 café \uE000task*", "t-1"}}}};
}

}  // namespace pastor::fuzz
