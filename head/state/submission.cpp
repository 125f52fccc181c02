#include "head/state/submission.hpp"

#include "agents/adapter.hpp"
#include "core/config/values.hpp"
#include "core/policy/rule_text.hpp"
#include "head/state/reviews.hpp"
#include "head/state/threads.hpp"

namespace pastor::actions {
namespace {

constexpr std::size_t kMaxTitleChars = 200;

void check_patterns(Strings& patterns) {
    for (const auto& typed : std::exchange(patterns, {})) {
        const TypedRule rule = read_rule(typed);
        if (rule.flaw) {
            throw Error("usage_error", "the pattern \"{}\" {}; {}", clip(trim(typed), 80),
                        rule.flaw->cause, rule.flaw->fix);
        }
        patterns.insert(patterns.end(), rule.patterns.begin(), rule.patterns.end());
    }
}

void check_command(const std::string& name, const Setup& setup) {
    if (!is_name(replace_all(name, ":", "-"), true)) {
        throw Error("usage_error", "\"{}\" is not a command's name", clip(name, 80));
    }
    if (adapter_for(setup.kind).traits.setup_folders.commands.empty()) {
        throw Error("usage_error", "agent {} has no slash commands", setup.agent);
    }
    if (!contains(setup.agent_setup, name_of(AgentSetup::commands))) {
        throw Error(
            "agent_setup_not_allowed",
            "--command needs \"commands\" in agent_setup; add it under [defaults] in pastor.toml");
    }
}

void check_verification(const Layer& layer) {
    for (const auto& command : layer.check) {
        if (const auto flaw = flaw_in_check(command)) {
            throw Error("usage_error", "a check {}", *flaw);
        }
    }
    if (layer.check.size() > kMostChecks) {
        throw Error("too_large", "a task may have {} checks; join some with &&", kMostChecks);
    }
    if (const int attempts = layer.attempts.value_or(1); attempts < 1 || attempts > kMostAttempts) {
        throw Error("usage_error", "--attempts is a number from 1 to {}", kMostAttempts);
    }
}

void check_refs(const Request& request) {
    for (const auto& name : {request.branch, request.ref}) {
        if (name && !is_ref_name(*name)) {
            throw Error("usage_error", "\"{}\" is not a name that git takes for a branch or a ref",
                        clip(*name, 80));
        }
    }
    if (request.commit && (!request.is_heads_repo || !is_commit_id(*request.commit))) {
        throw Error("usage_error",
                    "a commit is given by its whole id, and only for the head's own repo");
    }
    if ((request.ref || request.is_heads_repo) && !request.repo) {
        throw Error("usage_error", "a ref or a pull request needs a repo; add --repo");
    }
}

}  // namespace

std::vector<TaskId> Submission::parents() const {
    std::set<TaskId> ids(after.begin(), after.end());
    if (from) {
        ids.insert(*from);
    }
    return {ids.begin(), ids.end()};
}

void check_prompt(const std::string& prompt) {
    if (prompt.size() > kMaxPromptBytes) {
        throw Error("too_large",
                    "the prompt is larger than the limit of 4 MiB; put the text in a "
                    "file on the machine, and name that file in the prompt");
    }
    if (contains(prompt, '\0')) {
        throw Error("usage_error", "the prompt holds a NUL byte; it must be UTF-8 text");
    }
    if (trim(prompt).empty()) {
        throw Error("usage_error", "the prompt is empty");
    }
}

TaskId enqueue(Ledger& ledger, Task task, const Submission& submission) {
    // These go first, since the event of its queueing shows them.
    Store& store = ledger.store();
    const TaskId id = store.last_task_id() + 1;
    store.set_prompt(id, 1, submission.prompt);
    if (submission.source) {
        store.set_source(id, *submission.source);
    }
    // Only these can have a thread.
    const bool may_link = submission.source || task.request->deliver;
    ledger.add(std::move(task));
    if (may_link) {
        threads::link(ledger, ledger.task(id), submission.source);
    }
    for (const Attachment& file : submission.attachments) {
        store.add_piece(id, {Piece::attachment, file.name}, file.bytes);
    }
    return id;
}

void use_named_repo(const Config& config, const std::optional<std::string>& name,
                    Request& request) {
    if (name && config.repos.contains(*name)) {
        request.repo = config.repo(*name).path;
    }
}

std::vector<Attachment> attachments_of(Store& store, TaskId id) {
    std::vector<Attachment> files;
    for (const auto& [name, size] : store.piece_sizes(id, Piece::attachment)) {
        files.push_back({name, store.joined_pieces(id, {Piece::attachment, name})});
    }
    return files;
}

std::string repo_key(std::string repo) {
    repo = std::string(trim(repo));  // As a paste or a phone's keyboard leaves it.
    if (is_repo_address(repo) && !is_web_address(repo)) {
        throw Error("usage_error",
                    "the repo's address holds a user or a password; give the machine's git a "
                    "credential helper instead");
    }
    if (!repo.starts_with('/') && repo != "~" && !repo.starts_with("~/") &&
        !is_repo_address(repo)) {
        throw Error("usage_error", "the repo \"{}\" must begin with /, ~/ or https://",
                    clip(repo, 80));
    }
    if (repo.size() > 4096 || printable_line(repo) != repo) {
        throw Error("usage_error", "the repo's path is too long or holds a control character");
    }
    repo.erase(std::max<std::size_t>(repo.find_last_not_of('/') + 1, 1));
    return repo;
}

Task draft(const Board& board, const Submission& submission) {
    if (!submission.prompt.empty() ||
        (!submission.request.interactive && !submission.request.command)) {
        check_prompt(submission.prompt);
    }
    check_attachments(submission.attachments);
    Task task;
    Request request = submission.request;
    check_patterns(request.layer.allow);
    check_patterns(request.layer.deny);
    check_patterns(request.layer.ask);
    if (request.repo) {
        request.repo = repo_key(*request.repo);
    }
    check_refs(request);
    check_verification(request.layer);
    const Config& config = board.config;
    request.needs_declared_machine = config.machines.empty() || !config.machines[0].is_implicit;
    for (const auto& model : request.layer.fallback.value_or(Strings{})) {
        config.model(model);
    }
    const Flock& flock = choose_flock(config, request);
    const RankedPriority ranked = choose_priority(config, flock, request);
    task.flock = flock.name;
    task.priority = ranked.priority;
    task.priority_from = ranked.from;
    Lists standing = standing_lists(config, flock, request);
    standing.add({}, submission.inherited.deny, submission.inherited.ask);
    task.standing_denies = Shared(std::move(standing.deny));
    task.standing_asks = Shared(std::move(standing.ask));
    task.job = submission.job;
    task.started_by = submission.by.value_or("job " + submission.job);
    task.title = clip(first_line(submission.title.empty() ? submission.prompt : submission.title),
                      kMaxTitleChars);
    if (submission.description) {
        task.description = clip(*submission.description, kMaxTitleChars);
    }
    task.retry_of = submission.retry_of;
    task.after = submission.parents();
    task.from = submission.from;
    task.request = Shared(request);
    task.setup = forecast(board, task).setup;
    if (submission.prompt.empty() && !adapter_for(task.setup->kind).converses()) {
        throw Error("usage_error", "the prompt is empty; for a shell, give \"bash\"");
    }
    if (request.command) {
        check_command(*request.command, *task.setup);
        task.title =
            clip(trim(fmt::format("/{} {}", *request.command, task.title)), kMaxTitleChars);
    }
    if (task.setup->review) {
        reviews::require_possible(board, task);
    }
    task.title = task.title.empty() ? "(interactive)" : task.title;
    return task;
}

TaskId submit(Ledger& ledger, const Submission& submission) {
    return enqueue(ledger, draft(ledger.board(), submission), submission);
}

FanOut submit_to_each(Ledger& ledger, const std::function<Submission(TaskId)>& for_task) {
    const TaskId first = ledger.store().last_task_id() + 1;
    const Strings machines =
        matching_machines(ledger.board(), draft(ledger.board(), for_task(first)));
    if (machines.empty()) {
        throw Error("unknown_machine",
                    "no machine of the flock matches; check the tags and the caps");
    }
    const FanOut fan_out{first, first + std::ssize(machines) - 1};
    for (TaskId id = first; id <= fan_out.last; ++id) {
        // Pinned after the draft, so that a machine that refuses fails its own copy and no other.
        const Submission submission = for_task(id);
        Task task = draft(ledger.board(), submission);
        task.request.edit().machine = machines.at(id - first);
        task.fan_out = fan_out;
        enqueue(ledger, std::move(task), submission);
    }
    return fan_out;
}

}  // namespace pastor::actions
