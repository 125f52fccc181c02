#include "runner/workspace/starting_point.hpp"

#include "core/base/error.hpp"
#include "runner/workspace/record.hpp"

namespace pastor {
namespace {

/// Holds what was just fetched until its id has been read.
constexpr const char* kFetchedRef = "refs/pastor/fetched";
constexpr std::string_view kTaskBranches = "pastor/t-";

StringMap refs_of(const Git& git, const Strings& folders) {
    Strings command{"for-each-ref",
                    "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)"};
    command.insert(command.end(), folders.begin(), folders.end());
    StringMap refs;
    for (const auto& line : split(git(command), '\n')) {
        refs[line.substr(line.find(' ') + 1)] = line.substr(0, line.find(' '));
    }
    return refs;
}

class Fetcher {
public:
    Fetcher(const SourceRepo& source, const StartRequest& request, const StringMap& environment)
        : source_(source),
          request_(request),
          environment_(environment),
          users_(source.git(environment)),
          into_source_(request.is_for_worktree || is_partial_clone(source.settings)),
          git_(into_source_ ? users_
                            : own_git(request.own, environment)
                                  .in(source.root.empty() ? source.git_dir : source.root)),
          lock_(into_source_ ? lock_repository(source.git_dir) : Fd()) {}

    StartingPoint run() const {
        StartingPoint start{source_.head, source_.chosen_base, source_.default_branch,
                            known_refs()};
        if (request_.is_settled) {
            start.base = start.trusted;
        } else if (!source_.is_cache && request_.commit) {
            start_at_own_commit(start);
        } else if (!source_.is_cache && request_.ref != "HEAD") {
            bring_up_to_date(start);
        }
        if (start.trusted.empty()) {
            throw Error("lacking", "the repo has no commit yet; make one");
        }
        if (start.base.empty()) {
            start.base =
                request_.ref.value_or("HEAD") == "HEAD" ? start.trusted : find(*request_.ref);
        }
        return start;
    }

private:
    std::string tracking() const { return "refs/remotes/" + source_.remote + "/"; }

    void start_at_own_commit(StartingPoint& start) const {
        const auto commit = users_.commit(request_.commit.value());
        if (!commit) {
            throw Error("runtime_error",
                        "the repo no longer has {:.12}, the commit that the task was to start from",
                        *request_.commit);
        }
        start.base = *commit;
        const bool names_default =
            users_.ask({"symbolic-ref", "--quiet", tracking() + "HEAD"}).has_value();
        for (const std::string& name :
             names_default ? Strings{source_.default_branch} : Strings{"main", "master"}) {
            const std::string known = variable(start.refs, tracking() + name);
            if (const auto tip = known.empty() ? users_.commit("refs/heads/" + name) : known) {
                start.default_branch = name;
                start.trusted = *tip;
                return;
            }
        }
        bring_up_to_date(start);  // Or whatever is checked out would pass for the default branch.
    }

    StringMap known_refs() const {
        StringMap refs = refs_of(users_, {"refs/tags", "refs/remotes"});
        if (source_.is_cache && !source_.remote.empty()) {
            for (const auto& [name, id] : refs_of(users_, {"refs/heads"})) {
                refs[tracking() + name.substr(std::string_view("refs/heads/").size())] = id;
            }
        }
        return refs;
    }

    std::string fetch(const std::string& from, const std::string& ref,
                      const Strings& refspecs = {}) const {
        Strings command{"fetch",
                        "--quiet",
                        "--no-prune",
                        "--no-recurse-submodules",
                        "--no-write-fetch-head",
                        "--refmap=",
                        from,
                        fmt::format("+{}:{}", ref, kFetchedRef)};
        command.insert(command.end(), refspecs.begin(), refspecs.end());
        if (refspecs.empty()) {
            command.emplace_back("--no-tags");
        }
        git_.durably()(command);
        std::string id = git_({"rev-parse", "--verify", fmt::format("{}^{{commit}}", kFetchedRef)});
        git_({"update-ref", "-d", kFetchedRef});
        return id;
    }

    /// The user's own, but for any that would move a local branch.
    Strings tracking_refspecs() const {
        Strings refspecs = source_.settings.values("remote." + source_.remote + ".fetch");
        std::erase_if(refspecs, [](const std::string& refspec) {
            return !refspec.starts_with('^') && refspec.find(":refs/remotes/") == std::string::npos;
        });
        return refspecs;
    }

    void bring_up_to_date(StartingPoint& start) const {
        if (source_.remote.empty()) {
            if (const Strings remotes = source_.settings.subsections("remote");
                remotes.size() > 1) {
                throw Error("lacking",
                            "the repo has the remotes {}, and none is called origin; choose one "
                            "with `git config checkout.defaultRemote NAME`, or start from what it "
                            "has with --ref HEAD",
                            join(remotes, ", "));
            }
            return;
        }
        write_file(request_.own / "packed-refs", packed_refs_text(start.refs));
        try {
            start.trusted = fetch(source_.remote, "HEAD", tracking_refspecs());
        } catch (const Error&) {
            start.trusted = fetch_default_alone();
        }
        start.refs = refs_of(git_, {"refs/tags", "refs/remotes"});
        for (const std::string& name : Strings{source_.default_branch, "main", "master"}) {
            if (variable(start.refs, tracking() + name) == start.trusted) {
                start.default_branch = name;
                return;
            }
        }
        if (!request_.is_for_worktree) {
            start.default_branch = advertised_default().value_or(start.default_branch);
        }
    }

    /// For when some other branch is in the way, or is gone.
    std::string fetch_default_alone() const {
        try {
            return fetch(source_.remote, "HEAD");
        } catch (const Error& failure) {
            throw Error("lacking",
                        "{}; fix the repo's {}, or start from what it has with --ref HEAD",
                        failure.what(), source_.remote);
        }
    }

    /// A last resort, since a forge answers with every ref that it has.
    std::optional<std::string> advertised_default() const {
        constexpr std::string_view kLink = "ref: refs/heads/";
        const std::string answer =
            users_.ask({"ls-remote", "--symref", source_.remote, "HEAD"}).value_or("");
        return answer.starts_with(kLink)
                   ? std::optional(answer.substr(kLink.size(), answer.find('\t') - kLink.size()))
                   : std::nullopt;
    }

    /// All that a task on this branch has done, committed or not, while it waits to be kept.
    std::optional<std::string> unkept_work(const std::string& branch) const {
        for (const TaskId task :
             request_.claims ? tasks_with_workspaces(*request_.claims) : std::vector<TaskId>{}) {
            const WorkspaceFolder folder(*request_.claims, task);
            const WorkspaceRecord other = folder.load().value_or(WorkspaceRecord{});
            if (!other.checked_out || other.source != source_.git_dir ||
                (branch != other.own_branch && (other.is_worktree() || branch != other.branch))) {
                continue;
            }
            if (other.in_use) {
                throw Error("runtime_error",
                            "{} is the branch of {}, whose work has not been collected; wait for "
                            "it to end, or keep it",
                            branch, task_name(task));
            }
            const auto tip =
                Git::without_user_config(folder.repository(), environment_).commit(kTipRef);
            return tip ? fetch(folder.repository(), kTipRef) : other.base;
        }
        return std::nullopt;
    }

    std::string find(const std::string& ref) const {
        const bool is_a_tasks = ref.starts_with(kTaskBranches);
        std::optional<std::string> found = is_a_tasks ? unkept_work(ref) : std::nullopt;
        std::string why = "the repo has no remote";
        try {
            if (!found && !source_.remote.empty()) {
                const std::string prefix = source_.remote + "/";
                found =
                    fetch(source_.remote, ref.substr(ref.starts_with(prefix) ? prefix.size() : 0));
            }
        } catch (const Error& failure) {
            why = failure.what();
        }
        found = found || is_a_tasks ? found : unkept_work(ref);
        found = found ? found : users_.commit(ref);
        if (!found && is_a_tasks && !request_.claims) {
            throw Error("runtime_error",
                        "cannot find {}: this machine gets the repo from the head, which has no "
                        "such branch; use --from with that task's id",
                        ref);
        }
        if (!found) {
            throw Error("runtime_error", "cannot find {}: {}", ref,
                        is_a_tasks ? "its task changed nothing, was discarded, or ran on another "
                                     "machine, from which --from would bring it"
                                   : why);
        }
        return *found;
    }

    const SourceRepo& source_;
    const StartRequest& request_;
    const StringMap& environment_;
    Git users_;
    bool into_source_;
    Git git_;
    Fd lock_;
};

}  // namespace

std::string packed_refs_text(const StringMap& refs) {
    std::string text;
    for (const auto& [name, id] : refs) {
        text += fmt::format("{} {}\n", id, name);
    }
    return text;
}

StartingPoint choose_start(const SourceRepo& source, const StartRequest& request,
                           const StringMap& environment) {
    make_repository(request.own, source.objects, source.head, true);
    write_file(users_settings(request.own), source.settings.text());
    copy_shallow_list(source.git_dir, request.own);
    StartingPoint start = Fetcher(source, request, environment).run();
    // They were only for the fetch, and the user may prune what they point at.
    for (const char* refs : {"packed-refs", "refs/remotes", "refs/tags"}) {
        fs::remove_all(request.own / refs);
    }
    return start;
}

}  // namespace pastor
