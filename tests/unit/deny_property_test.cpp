#include <rapidcheck.h>

#include "core/base/json.hpp"
#include "tests/unit/desk_head.hpp"

// Whatever the config, the flags and the later edits, each plan that reaches a machine carries
// every deny of the defaults, the flock and the task.
namespace pastor::test {
namespace {

const Strings kPatterns{
    "Edit", "WebFetch", "Bash", "Bash(git push:*)", "Bash(gh:*)", "Bash(pastor task done:*)"};
const Strings kProfiles{"review", "develop", "unrestricted", "own"};
const Strings kArguments{"--model=x",     "--verbose",
                         "--max-turns=3", "--effort=low",
                         "--name",        "--",
                         "--bare",        "--allowedTools=Bash",
                         "--settings={}", "--dangerously-skip-permissions"};

Strings some_of(const Strings& pool, int one_in) {
    Strings chosen;
    std::copy_if(pool.begin(), pool.end(), std::back_inserter(chosen), [&](const auto&) {
        return *rc::gen::resize(100, rc::gen::inRange(0, one_in)) == 0;
    });
    return chosen;
}

std::optional<std::string> perhaps(const Strings& pool, int one_in) {
    const Strings chosen = some_of(pool, one_in);
    return chosen.empty() ? std::nullopt : std::optional(chosen.back());
}

std::string some_lists() {
    return fmt::format("allow = {}\ndeny = {}\n", Json(some_of(kPatterns, 2)).dump(),
                       Json(some_of(kPatterns, 6)).dump());
}

std::string some_profile() {
    const auto profile = perhaps(kProfiles, 8);
    return profile ? fmt::format("profile = '{}'\n", *profile) : "";
}

Config some_config() {
    std::string settings = "agents.other.kind = 'claude'\n[profiles.own]\n" + some_lists();
    settings += "[defaults]\n" + some_lists();
    settings += some_profile();
    std::string fleet;
    for (const std::string name : {"a", "b"}) {
        fleet += fmt::format("[[machine]]\nname = '{0}'\nlocal = true\nflock = '{0}'\n{1}", name,
                             some_profile());
        fleet += fmt::format("[[flock]]\nname = '{}'\ndefault = {}\n{}", name, name == "a",
                             some_lists());
        fleet += some_profile();
    }
    return config_of(settings, fleet);
}

Request some_request() {
    Request request;
    request.machine = perhaps({"a", "b"}, 3);
    request.layer.agent = perhaps({"other", "shell"}, 5);
    request.layer.profile = perhaps(kProfiles, 6);
    request.layer.agent_args = some_of(kArguments, 15);
    request.layer.allow = some_of(kPatterns, 2);
    request.layer.deny = some_of(kPatterns, 6);
    return request;
}

void add_denies(const Config& config, const Task& task, Strings& denies) {
    for (const Layer* layer :
         {&config.defaults, &config.flock(task.flock).layer, &task.request->layer}) {
        denies.insert(denies.end(), layer->deny.begin(), layer->deny.end());
    }
}

void assert_holds(const Plan& plan, const Strings& denies) {
    for (const auto& pattern : denies) {
        RC_ASSERT(plan.guarded);
        RC_ASSERT(contains(patterns_of(plan.lists.deny), pattern));
        // The guard alone holds a script to its denies, and anyone to the built-in one of rm.
        if (plan.kind != "claude" || pattern == "Bash(rm -rf:*)") {
            continue;
        }
        RC_ASSERT(contains(plan.argv, "--disallowedTools=" + pattern));
        RC_ASSERT(!contains(plan.argv, "--allowedTools=" + pattern));
        for (const char* lifts : {"--", "--bare", "--settings={}", "--name"}) {
            RC_ASSERT(!contains(plan.argv, lifts));
        }
    }
}

}  // namespace

TEST_CASE("nothing lifts a deny") {
    int checked = 0;
    CHECK(rc::check([&] {
        const Config first = some_config();
        DeskHead head(first);
        const Request request = some_request();
        const auto accepted = [&](const std::function<void()>& work) {
            const std::size_t before = head.starts.size();
            return code_thrown_by([&] { head.transaction(work); }).empty() &&
                   head.starts.size() > before;
        };
        if (!accepted([&] { actions::submit(head.ledger, {request, "the prompt", {}}); })) {
            return;
        }
        const Task task = head.ledger.task(1);
        Strings ever;
        add_denies(first, task, ever);
        assert_holds(head.starts.back().plan, ever);
        head.end(1, Ending::timed_out);

        const Config edited = some_config();
        head.ledger.set_config(edited);
        if (accepted([&] { actions::retry(head.ledger, 1, "user"); })) {
            Strings today;
            add_denies(edited, task, today);
            assert_holds(head.starts.back().plan, today);
        }
        if (accepted([&] { actions::resume(head.ledger, 1, {}); })) {
            add_denies(edited, task, ever);
            assert_holds(head.starts.back().plan, ever);
            assert_holds(head.starts.back().plan, patterns_of(task.setup->lists.deny));
            RC_ASSERT(head.starts.back().plan.mode.value_or(Mode::full) <=
                      task.setup->mode.value_or(Mode::full));
            checked += ever.empty() ? 0 : 1;
        }
    }));
    CHECK(checked > 100);
}

}  // namespace pastor::test
