#include "profiles/commands/aliases.hpp"

#include <array>
#include <set>

namespace pastor {
namespace {

/// Subcommands are parted by spaces, and the names of one by `|`, the usual one first. Where
/// that is empty, the others add nothing.
struct Vocabulary {
    std::string_view commands;
    std::string_view subcommands;
    /// It takes any beginning of a name that fits no other, so all of its names are listed.
    bool abbreviates = false;
};

constexpr bool kAbbreviates = true;

constexpr std::array kVocabularies = std::to_array<Vocabulary>({
    {"git",
     "push|send-pack|http-push|receive-pack fetch|fetch-pack|http-fetch add|stage blame|annotate "
     "init|init-db"},
    {"git remote", "remove|rm"},
    {"git stash", "push|save"},
    {"npm",
     "install|add|i|in|ins|inst|insta|instal|isnt|isnta|isntal|isntall|install-test|it "
     "ci|clean-install|ic|install-clean|isntall-clean|install-ci-test|cit|clean-install-test|sit "
     "uninstall|unlink|remove|rm|r|un update|up|upgrade|udpate|u run|run-script|rum|urn exec|x "
     "test|tst|t init|create|innit link|ln ls|list|la|ll view|v|info|show config|c dedupe|ddp "
     "owner|author dist-tag|dist-tags adduser|add-user search|find|s|se rebuild|rb explain|why "
     "docs|home bugs|issues help|hlep org|ogr version|verison access audit cache completion "
     "deprecate diff doctor edit explore find-dupes fund get help-search login logout outdated "
     "pack ping pkg prefix profile prune publish query repo restart root sbom set shrinkwrap star "
     "stars start stop team token undeprecate unpublish unstar whoami",
     kAbbreviates},
    {"npm config|npm owner|npm dist-tag|npm token", "rm|remove|del|delete|revoke"},
    {"pnpm",
     "install|i|add|install-test|it remove|rm|un|uni|uninstall update|up|upgrade run|run-script "
     "test|t|tst link|ln list|ls|la|ll rebuild|rb config|c |recursive|multi|m"},
    {"yarn", "|npm upgrade|up"},
    {"bun", "install|i|add|a remove|rm|r|uninstall create|c"},
    {"cargo", "build|b check|c doc|d test|t run|r remove|rm"},
    {"gem",
     "install|i build cert check cleanup contents dependency environment exec fetch generate_index "
     "help info list lock mirror open outdated owner pristine push query rdoc rebuild search "
     "server signin|login signout|logout sources specification stale uninstall unpack update which "
     "yank",
     kAbbreviates},
    {"bundle|bundler", "install|i exec|e|ex|exe cache|package|pack"},
    {"composer", "install|i update|u|upgrade require|r|req remove|rm|uninstall run-script|run"},
    {"conda|mamba|micromamba", "remove|uninstall update|upgrade"},
    {"uv", "venv|virtualenv|v"},
    {"brew", "install|instal uninstall|remove|rm|uninstal update|up list|ls"},
    {"apt|apt-get", "remove|purge full-upgrade|dist-upgrade"},
    {"dnf|yum", "install|in|localinstall remove|rm|erase upgrade|up|update"},
    {"docker|podman", "|container ps|ls|list rm|remove"},
    {"docker volume|docker network|docker service|docker stack|podman volume|podman network",
     "rm|remove ls|list"},
    {"helm", "uninstall|un|del|delete list|ls pull|fetch"},
    {"kubectl delete|kubectl get|kubectl create|kubectl edit|kubectl patch|kubectl scale|"
     "kubectl describe",
     "pod|pods|po namespace|namespaces|ns deployment|deployments|deploy service|services|svc "
     "node|nodes|no secret|secrets configmap|configmaps|cm statefulset|statefulsets|sts "
     "daemonset|daemonsets|ds job|jobs cronjob|cronjobs|cj ingress|ingresses|ing "
     "persistentvolume|persistentvolumes|pv persistentvolumeclaim|persistentvolumeclaims|pvc "
     "customresourcedefinition|customresourcedefinitions|crd|crds"},
    {"gh", "extension|extensions|ext codespace|cs"},
    {"gh pr|gh issue|gh release|gh repo|gh gist", "create|new list|ls checkout|co"},
    {"gh secret|gh variable", "delete|remove list|ls"},
    {"pulumi", "up|update destroy|down|dn"},
});

struct Shortcut {
    std::string_view commands;
    std::string_view words;
    std::string_view usual;
};

constexpr std::array kShortcuts = std::to_array<Shortcut>({
    {"docker image|podman image", "rm|remove", "rmi"},
    {"docker image|podman image", "ls|list", "images"},
    {"docker image|podman image", "push", "push"},
    {"docker image|podman image", "pull", "pull"},
    {"docker image|podman image|docker builder", "build", "build"},
    {"docker image|podman image", "tag", "tag"},
    {"nomad job", "run", "run"},
    {"nomad job", "stop", "stop"},
});

/// One program under several names, or several that take the same words to the same end.
constexpr std::array kNamesakes{"pip|pip3",
                                "python|python3",
                                "node|nodejs",
                                "apt|apt-get",
                                "dnf|yum",
                                "bundle|bundler",
                                "yarn|yarnpkg",
                                "make|gmake",
                                "fly|flyctl",
                                "serverless|sls",
                                "docker compose|docker-compose",
                                "npx|npm exec",
                                "pnpx|pnpm dlx",
                                "bunx|bun x",
                                "uvx|uv tool run"};

const Vocabulary* vocabulary_of(std::string_view command) {
    static const auto all = [] {
        std::map<std::string, const Vocabulary*, std::less<>> by_command;
        for (const Vocabulary& vocabulary : kVocabularies) {
            for (const auto& name : split(vocabulary.commands, '|')) {
                by_command[name] = &vocabulary;
            }
        }
        return by_command;
    }();
    const auto found = all.find(command);
    return found != all.end() ? found->second : nullptr;
}

/// The usual names of the subcommands that have `typed` as a name, or else as the start of one.
std::set<std::string_view> meanings_of(std::string_view typed, const Vocabulary& vocabulary) {
    std::set<std::string_view> meanings;
    std::string_view usual;
    bool is_first = true;
    for (std::string_view rest = vocabulary.subcommands; !rest.empty();) {
        const std::string_view name = rest.substr(0, rest.find_first_of(" |"));
        usual = is_first ? name : usual;
        if (name == typed) {
            return {usual};
        }
        if (vocabulary.abbreviates && name.starts_with(typed)) {
            meanings.insert(usual);
        }
        is_first = rest.substr(name.size()).starts_with(' ');
        rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
    return meanings;
}

/// npm reads `runScript` as `run-script`.
std::string dashed(const std::string& word) {
    std::string text;
    for (const char c : word) {
        if (c >= 'A' && c <= 'Z' && !text.empty()) {
            text += '-';
        }
        text += c;
    }
    return lower(text);
}

}  // namespace

std::string usual_subcommand(std::string_view command, const std::string& word) {
    if (command == "cargo" && word.starts_with('+')) {
        return "";  // A toolchain.
    }
    const Vocabulary* vocabulary = vocabulary_of(command);
    if (vocabulary == nullptr) {
        return word;
    }
    const auto meanings = meanings_of(command == "npm" ? dashed(word) : word, *vocabulary);
    return meanings.size() == 1 ? std::string(*meanings.begin()) : word;
}

std::optional<std::string> shortcut_for(std::string_view command, std::string_view word) {
    for (const Shortcut& shortcut : kShortcuts) {
        if (shortcut.commands.find(command) != std::string_view::npos &&
            contains(split(shortcut.commands, '|'), command) &&
            contains(split(shortcut.words, '|'), word)) {
            return std::string(shortcut.usual);
        }
    }
    return std::nullopt;
}

std::string_view without_minor_version(std::string_view program) {
    return program.starts_with("pip3.") || program.starts_with("python3.")
               ? program.substr(0, program.find('.'))
               : program;
}

Strings spellings_of_rule(std::string_view detail) {
    // Nobody means `Git Push` to be another program; but `Rscript` is one, so both hold.
    const std::string_view program = detail.substr(0, detail.find_first_of(" :"));
    const bool has_subcommands = vocabulary_of(lower(program)) != nullptr;
    const std::size_t names =
        std::min(has_subcommands && !detail.substr(program.size()).starts_with(" -")
                     ? detail.find_first_of(" :", program.size() + 1)
                     : program.size(),
                 detail.size());
    const std::string small = lower(detail.substr(0, names)).append(detail.substr(names));
    Strings spellings{std::string(detail)};
    if (small != detail) {
        spellings.push_back(small);
    }
    for (const char* namesakes : kNamesakes) {
        const Strings group = split(namesakes, '|');
        for (const auto& name : group) {
            const bool begins =
                small == name || small.starts_with(name + " ") || small.starts_with(name + ":");
            for (const auto& other : begins ? group : Strings{}) {
                if (other != name) {
                    spellings.push_back(other + small.substr(name.size()));
                }
            }
        }
    }
    return spellings;
}

}  // namespace pastor
