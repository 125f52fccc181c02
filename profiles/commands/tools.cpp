#include "profiles/commands/tools.hpp"

#include <array>

namespace pastor {
namespace {

/// Options are parted by spaces, and the spellings of one by `|`. A final `=` says that it takes a
/// value, and `>` lists the options that it amounts to.
struct Entry {
    std::string_view name;
    std::string_view options;
    bool any_order = false;
};

constexpr bool kAnyOrder = true;

constexpr std::array kEntries = std::to_array<Entry>({
    {"git",
     "-C= -c= --git-dir= --work-tree= --namespace= --super-prefix= --config-env= --attr-source= "
     "--shallow-file="},
    {"git branch", "--delete|-d --force|-f --move|-m -D>--delete>--force -M>--move>--force"},
    {"git checkout", "--force|-f -b= -B="},
    {"git clean", "--force|-f -d -x -X --dry-run|-n --exclude|-e="},
    {"git commit",
     "--amend --all|-a --no-verify|-n --message|-m= --file|-F= --reuse-message|-C= "
     "--reedit-message|-c= --author= --date="},
    {"git push",
     "--force|-f|--force-with-lease --delete|-d|--prune --mirror>--mirror>--force>--delete>--tags "
     "--tags|--follow-tags --set-upstream|-u --all --quiet|-q --verbose|-v --dry-run|-n "
     "--no-verify --atomic --push-option|-o= --receive-pack|--exec= --repo="},
    {"git rebase",
     "--interactive|-i --root --onto= --exec|-x= --strategy|-s= --strategy-option|-X= --continue "
     "--abort --skip --quit --edit-todo --show-current-patch"},
    {"git reset", "--hard --soft --mixed --keep --merge --quiet|-q --patch|-p"},
    {"git restore", "--staged|-S --worktree|-W --source|-s="},
    {"git rm", "--force|-f -r --cached"},
    {"git stash", "--message|-m= --quiet|-q"},
    {"git add", "--all|-A --force|-f --update|-u"},
    {"git switch", "--force-create|-C= --create|-c= --force|-f"},
    {"git update-ref", "-d -m= --no-deref"},
    {"git tag", "--delete|-d --force|-f --annotate|-a --message|-m="},

    {"cat", "", kAnyOrder},
    {"chmod", "--recursive|-R", kAnyOrder},
    {"chown", "--recursive|-R", kAnyOrder},
    {"chgrp", "--recursive|-R", kAnyOrder},
    {"cp", "--recursive|-r|-R --force|-f --archive|-a>--archive>--recursive", kAnyOrder},
    {"curl",
     "--request|-X= --header|-H= --output|-o= --upload-file|-T= --form|-F= --insecure|-k "
     "--data|-d|--data-raw|--data-binary|--data-urlencode|--json=",
     kAnyOrder},
    {"kill", "--signal|-s|-n=", kAnyOrder},
    {"killall", "--signal|-s=", kAnyOrder},
    {"pkill", "--signal= --full|-f", kAnyOrder},
    {"make", "--directory|-C= --file|-f|--makefile=", kAnyOrder},
    {"mkdir", "--parents|-p --mode|-m=", kAnyOrder},
    {"mv", "--force|-f", kAnyOrder},
    {"rm", "--recursive|-r|-R --force|-f --verbose|-v --dir|-d", kAnyOrder},
    {"shred", "--remove|-u --iterations|-n= --size|-s=", kAnyOrder},
    {"touch", "--date|-d= --reference|-r= -t=", kAnyOrder},
    {"wget", "--output-document|-O=", kAnyOrder},

    {"cargo", "--quiet|-q --verbose|-v --locked --offline --config= -C= -Z="},
    {"docker", "--host|-H= --context|-c= --config= --log-level|-l= --debug|-D"},
    {"gh", "--repo|-R= --method|-X="},
    {"kubectl", "--namespace|-n= --context= --kubeconfig= --filename|-f= --all-namespaces|-A"},
    {"npm", "--global|-g --silent|-s --quiet|-q --yes|-y --prefix|-C= --workspace|-w= --registry="},
    {"pip", "--upgrade|-U --requirement|-r= --editable|-e= --index-url|-i= --quiet|-q --yes|-y"},
    {"pip3", "--upgrade|-U --requirement|-r= --editable|-e= --index-url|-i= --quiet|-q --yes|-y"},
    {"pnpm", "--global|-g --recursive|-r --dir|-C= --filter|-F= --workspace-root|-w"},
});

Tool read_entry(const Entry& entry) {
    Tool tool{{}, entry.any_order};
    for (std::string option : split(entry.options, ' ')) {
        const bool takes_value = option.ends_with('=');
        if (takes_value) {
            option.pop_back();
        }
        const Strings parts = split(option, '>');
        const Strings spellings = split(parts[0], '|');
        const Strings names =
            parts.size() > 1 ? Strings(parts.begin() + 1, parts.end()) : Strings{spellings[0]};
        for (const auto& spelling : spellings) {
            tool.options[spelling] = {names, takes_value};
        }
    }
    return tool;
}

}  // namespace

const Tool* find_tool(std::string_view name) {
    static const auto tools = [] {
        std::map<std::string_view, Tool> all;
        for (const Entry& entry : kEntries) {
            all[entry.name] = read_entry(entry);
        }
        return all;
    }();
    const auto found = tools.find(name);
    return found != tools.end() ? &found->second : nullptr;
}

const Strings& multi_call_programs() {
    static const Strings names =
        split("busybox toybox coreutils rustup snap mise volta-shim ccache", ' ');
    return names;
}

bool is_shell(std::string_view program) {
    return contains(std::array{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish"}, program);
}

bool is_interpreter(std::string_view program) {
    const std::string_view unversioned = program.substr(0, program.find_first_of("0123456789"));
    return is_shell(program) ||
           contains(std::array{"python", "node", "nodejs", "bun", "perl", "ruby", "php"},
                    unversioned);
}

bool is_shell_builtin(std::string_view name) {
    static const Strings names = split(
        ". : [ alias cd command echo eval exec export false kill printf pwd read set source test "
        "trap true ulimit umask unset",
        ' ');
    return contains(names, name);
}

}  // namespace pastor
