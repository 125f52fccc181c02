#include "runner/guard/guard.hpp"

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "runner/guard/shell_signals.hpp"

namespace pastor {
namespace {

/// How far above a helper its git may be: git's fork, a shell, and that shell's fork.
constexpr std::size_t kHelperDepth = 3;
constexpr std::size_t kToldChars = 200;
constexpr std::size_t kLatestStarts = 16;

/// The other half of a push, which git starts by itself.
bool continues_push(const Start& start) {
    const Executable& executable = start.executables[0];
    const std::string first = executable.arguments.empty() ? "" : executable.arguments[0];
    return executable.is("git") &&
           (contains(executable.names, "git-receive-pack") || first == "receive-pack" ||
            (first == "send-pack" && contains(executable.arguments, "--stateless-rpc")));
}

}  // namespace

Guard::Guard(Loop& loop, Fd listener, const Round& round)
    : loop_(loop),
      round_(round),
      own_(round.plan, round.session),
      read_only_(round.plan.mode == Mode::read_only
                     ? std::optional(
                           ReadOnlyStarts(round.plan, round.context, round.inspector.git_helpers()))
                     : std::nullopt),
      programs_(watched_programs(), variable(round.context.environment, "PATH"),
                Caller(round.first)),
      listener_(loop, std::move(listener), [this](const Notice& notice) { on_notice(notice); }) {}

Strings Guard::watched_programs() const {
    Strings names = round_.judge.programs();
    for (const auto& more : {round_.inspector.git_helpers().programs(),
                             read_only_ ? read_only_->programs() : Strings{}}) {
        names.insert(names.end(), more.begin(), more.end());
    }
    return names;
}

void Guard::on_notice(const Notice& notice) {
    switch (notice.call) {
        case Notice::Call::start:
            return on_start(notice);
        case Notice::Call::truncate:
            return listener_.finish(notice, truncations_.perform(notice));
        case Notice::Call::sigaction:
            restart_after_child_exits(listener_, notice);
            return listener_.let_through(notice);
    }
}

void Guard::remember(const AuditRecord& start) {
    if (latest_starts_.size() == kLatestStarts) {
        latest_starts_.pop_front();
    }
    latest_starts_.push_back(start);
}

void Guard::on_start(const Notice& notice) {
    std::optional<Start> start;
    try {
        start.emplace(notice);
        if (!notice.native) {
            throw Error("unsupported", "a 32-bit program is starting it");
        }
        if (const int error = start->read(); error != 0) {
            if (error == EACCES) {
                remember({AuditRecord::Kind::refused, start->path, ""});
            }
            return listener_.fail(notice, error);
        }
        if (own_.claims(*start)) {
            listener_.let_through(notice);
        } else {
            decide(*start);
        }
    } catch (const std::exception& failure) {
        if (!start || start->caller.lineage().empty()) {
            return listener_.fail(notice, EPERM);
        }
        refuse(*start, fmt::format("the guard could not check it: {}", failure.what()), true);
    }
}

void Guard::decide(Start& start) {
    start.executables =
        programs_.executables_of(start.caller, start.file.value(), start.path, start.argv);
    if (read_only_ && round_.session.is_probe(start.argv)) {
        return listener_.fail(start.notice, EPERM);
    }
    // A command may have planted config that git would obey, as by a file `.git/commondir`.
    if (own_.is_below_unconfined_git(start) && !start.executables[0].is("git")) {
        return listener_.fail(start.notice, EPERM);
    }
    const bool granted = take_grant(start);
    Ruling ruling = rule_on(start);
    if (read_only_ && ruling.decision != Decision::deny && !own_.is_part_of_housekeeping(start)) {
        if (const auto objection =
                read_only_->objection(start, git_above(start).has_value(), granted)) {
            ruling = {Decision::deny, fmt::format("read-only mode: {}", *objection)};
        }
    }
    if (granted && ruling.decision == Decision::ask && !(ruling.risky && granted_by_model_)) {
        approved_[start.caller.lineage().at(0).identity()] = {ruling.rule,
                                                              start.executables[0].arguments};
    }
    if (ruling.decision == Decision::allow || own_.is_part_of_housekeeping(start) ||
        is_approved(start, ruling)) {
        return let_through(start);
    }
    if (last_refused_ == std::pair(start.notice.thread, start.argv)) {
        return listener_.fail(start.notice, EPERM);
    }
    if (ruling.decision == Decision::ask && !round_.plan.oversight.refuses(round_.plan.mode)) {
        return ask(start, ruling);
    }
    refuse(start, refusal_of(ruling), true);
}

Ruling Guard::rule_on(Start& start) {
    Ruling strictest;
    std::optional<CommandContext> context;
    for (const Executable& executable : start.executables) {
        for (const auto& name : executable.names) {
            if (!round_.judge.concerns(name)) {
                continue;
            }
            if (!context) {
                context = round_.inspector.context_of(start);
            }
            strictest.raise_to(round_.judge.rule_on(executable.words_as(name), *context));
        }
    }
    if (const auto git = strictest.decision != Decision::allow ? git_above(start) : std::nullopt) {
        const Strings subjects = act_of(*git).subjects();
        const bool pushing = !subjects.empty() && subjects[0] == "push";
        if (round_.inspector.git_helpers().is_transport(start.executables[0], pushing)) {
            return {};
        }
    }
    return strictest;
}

/// The words of the git that is starting this, if one is.
std::optional<Strings> Guard::git_above(Start& start) {
    const auto& line = start.caller.lineage();
    for (std::size_t at = 0; at < std::min(line.size(), kHelperDepth); ++at) {
        if (programs_.runs(line[at].pid, "git") ||
            programs_.runs(line[at].pid, "git-remote-http")) {
            Strings words = arguments_of(line[at].pid);
            words.resize(std::max<std::size_t>(words.size(), 1));
            words[0] = "git";
            return words;
        }
    }
    return std::nullopt;
}

bool Guard::take_grant(const Start& start) {
    const auto found = std::find(grants_.begin(), grants_.end(), start.argv);
    const auto by_name = std::find_if(grants_.begin(), grants_.end(), [&](const Strings& words) {
        return contains(start.executables[0].names, words[0]) &&
               start.executables[0].words_as(words[0]) == words;
    });
    const auto grant = std::min(found, by_name);
    if (grant == grants_.end()) {
        return false;
    }
    grants_.erase(grant);
    return true;
}

bool Guard::is_approved(Start& start, const Ruling& ruling) const {
    if (ruling.decision != Decision::ask || approved_.empty()) {
        return false;
    }
    const auto& line = start.caller.lineage();
    return std::any_of(line.begin(), line.end(), [&](const Process& process) {
        const auto approval = approved_.find(process.identity());
        return approval != approved_.end() && approval->second.rule == ruling.rule &&
               (continues_push(start) ||
                std::any_of(start.executables.begin(), start.executables.end(),
                            [&](const Executable& executable) {
                                return executable.arguments == approval->second.arguments;
                            }));
    });
}

AuditRecord Guard::audit_record_of(const Start& start) const {
    Strings words = start.file ? start.words() : Strings{"?"};
    // Before they are quoted, which could make a secret unrecognisable.
    for (auto& word : words) {
        word = round_.context.redactor(word);
    }
    return {AuditRecord::Kind::program, shell_line(words), start.caller.cwd()};
}

void Guard::let_through(Start& start) {
    if (start.argv.size() == 2 && start.argv[1] == "hook" && !start.executables.empty() &&
        start.executables[0].file == own_executable().native()) {
        return listener_.let_through(start.notice);  // The call that it brings is in the trail.
    }
    AuditRecord record = audit_record_of(start);
    listener_.let_through(start.notice);
    remember(record);
    round_.host.audit(std::move(record));
}

void Guard::refuse(Start& start, const std::string& why, bool audited) {
    AuditRecord record = audit_record_of(start);
    const std::string told = printable_line(
        fmt::format("pastor refused `{}`: {}", clip(record.command, kToldChars), why));
    start.caller.tell(told + "\n");
    round_.host.announce(told);
    round_.session.on_refusal(told);
    if (audited) {
        record.kind = AuditRecord::Kind::refused;
        record.rule = why;
        round_.host.audit(std::move(record));
    }
    last_refused_ = {start.notice.thread, start.argv};
    listener_.fail(start.notice, EPERM);
}

void Guard::ask(Start& start, const Ruling& ruling) {
    Fd process = start.caller.pidfd();
    if (!process) {
        throw system_failure("watch its process");
    }
    const AuditRecord record = audit_record_of(start);
    Ruling shown = ruling;
    if (start.executables[0].genuine.empty()) {
        shown.notes.push_back("the program is " + start.executables[0].file);
    }
    event::Asked asked =
        approval_request(round_.plan, shown, "Bash", record.command, record.folder);
    const std::uint64_t id = start.notice.id;
    Waiting& waiting = waiting_[id];
    waiting.request =
        round_.host.ask(std::move(asked), [this, notice = start.notice, argv = start.argv,
                                           version = start.file.value().version,
                                           rule = ruling.rule](const Answer& answer) {
            on_answer(notice, argv, version, rule, answer);
        });
    waiting.exit = std::make_unique<Watch>(loop_, std::move(process), [this, id] {
        round_.host.withdraw(waiting_.at(id).request);
        stop_waiting(id);
    });
    round_.session.on_waiting(true);
}

/// The kernel reads the command afresh, and the task has had all night to change it.
void Guard::on_answer(const Notice& notice, const Strings& argv,
                      const ProgramFile::Version& version, const std::string& rule,
                      const Answer& answer) {
    try {
        Start start(notice);
        const bool same =
            start.read() == 0 && start.argv == argv && start.file.value().version == version;
        if (!answer.allow) {
            refuse(start, answer.why, false);
        } else if (!same) {
            refuse(start, "it changed while it waited for its approval", true);
        } else {
            approved_[start.caller.lineage().at(0).identity()] = {
                rule, {argv.begin() + (argv.empty() ? 0 : 1), argv.end()}};
            let_through(start);
        }
    } catch (const std::exception&) {
        listener_.fail(notice, EPERM);
    }
    stop_waiting(notice.id);
}

void Guard::stop_waiting(std::uint64_t notice) {
    waiting_.erase(notice);
    round_.session.on_waiting(false);
}

}  // namespace pastor
