#include "profiles/commands/risky.hpp"

#include <fmt/core.h>

#include <array>

namespace pastor {
namespace {

/// Commands are parted by commas. In one, `a|b` stands for either word.
struct Group {
    std::string_view name;
    std::string_view commands;
    Condition condition = Condition::none;
};

constexpr std::array kGroups = std::to_array<Group>({
    {"deleting outside the workspace", "rm|rmdir|unlink|shred, find -delete",
     Condition::deletes_outside},
    {"rewriting history",
     "git commit --amend, git rebase|reset|update-ref, git branch --force, git checkout -B, "
     "git switch --force-create",
     Condition::drops_others_commits},
    {"rewriting history", "git reflog delete", Condition::is_no_stash_drop},
    {"rewriting history",
     "git push --force|--delete, git filter-branch|filter-repo, "
     "git reflog expire --expire|--expire-unreachable, git stash clear"},
    {"publishing",
     "git push --tags, npm|pnpm|yarn|bun|cargo|poetry|uv|flit|hatch|gradle|gradlew publish, "
     "npm unpublish|deprecate, cargo yank, twine upload, gem push|yank, mvn deploy, "
     "docker|podman|helm push, docker|podman image push, dotnet nuget push, "
     "docker buildx --push, gh release create|upload|delete"},
    {"deploying",
     "vercel|netlify|fly|flyctl|firebase|wrangler|serverless|kamal|cdk|sam|make|yarn deploy, "
     "vercel --prod, npm|pnpm|yarn run deploy, gcloud * deploy, ansible-playbook"},
    {"changing infrastructure",
     "terraform|tofu apply|destroy|import, pulumi up|destroy, cdk destroy, "
     "kubectl apply|create|delete|replace|patch|edit|scale|set|drain, "
     "kubectl rollout restart|undo, helm install|upgrade|uninstall|rollback, nomad run|stop, "
     "nomad job run|stop, aws * create-*|delete-*|put-*|update-*|terminate-*, aws s3 rm|rb, "
     "gcloud|az * create|delete|update, gh repo delete, "
     "systemctl stop|restart|disable|mask|reboot|poweroff"},
});

Strings spell_out(std::string_view command) {
    Strings spelled{""};
    for (const auto& choices : split(command, ' ')) {
        Strings longer;
        for (const auto& start : spelled) {
            for (const auto& word : split(choices, '|')) {
                longer.emplace_back(trim(fmt::format("{} {}", start, word)));
            }
        }
        spelled = std::move(longer);
    }
    return spelled;
}

}  // namespace

const std::vector<RiskyRule>& risky_list() {
    static const auto rules = [] {
        std::vector<RiskyRule> all;
        for (const Group& group : kGroups) {
            const std::string from = fmt::format("the built-in risky list, as {}", group.name);
            for (const auto& command : split(group.commands, ',')) {
                for (const auto& spelled : spell_out(command)) {
                    all.push_back({{fmt::format("Bash({}:*)", spelled), from}, group.condition});
                }
            }
        }
        return all;
    }();
    return rules;
}

}  // namespace pastor
