"""Shows that the simulation catches bugs: plants each in a copy of one file, and runs it.

Needs `scripts/build simulation`. With arguments, it plants only the bugs whose descriptions hold
one of them.
"""

import shlex
import subprocess
import sys
from pathlib import Path

from tidy import flags_by_file

FOLDER = Path("build/planted").resolve()
# What the bug is, where it goes, the code that it replaces, and the bug.
BUGS = [
    (
        "a round that lost its keeper is queued again",
        "head/state/reports.cpp",
        "if (!gone.claimed && task->state() == State::starting &&",
        "if (gone.claimed && !task->finished()) {"
        " ledger.apply(task->id, input::TakeBack{});"
        " const_cast<Task&>(ledger.board().live.at(task->id)).round.launch += '0'; return; }\n"
        "if (task->state() == State::starting &&",
    ),
    (
        "a new link is not told what to follow",
        "head/state/reports.cpp",
        "ledger.send(machine, frame::Follow{launch, task.round.seq});",
        "",
    ),
    (
        "a new task is stored as closed",
        "head/state/ledger.cpp",
        "store_.save(task, effects.unread);",
        "Task kept = task; if (!store_.has_task(task.id))"
        " kept.status = status::Finished{{EndState::closed}}; store_.save(kept, effects.unread);",
    ),
    (
        "a failed transaction stays in memory",
        "head/state/ledger.cpp",
        "undo_.roll_back();",
        "undo_.commit();",
    ),
    ("a slot too many", "core/routing/load.cpp", "used < slots", "used <= slots"),
    (
        "a flock's cap is ignored",
        "core/routing/router.cpp",
        "if (cap && used",
        "if (false && cap && used",
    ),
    (
        "a deny is dropped with an edit",
        "core/routing/placement.cpp",
        "setup.lists.add({}, as_meant(*task.standing_denies), as_meant(*task.standing_asks));",
        "",
    ),
    (
        "an item is not marked as taken",
        "head/state/items.cpp",
        "ledger.job_store().set_item_state(job.name, item.key, ItemState::taken);\n"
        "    return made;",
        "if (next > 2) ledger.job_store().set_item_state(job.name, item.key, ItemState::taken);"
        " return made;",
    ),
    (
        "a machine that failed to be made is forgotten",
        "head/state/leases.cpp",
        "return destroy(ledger, std::move(lease));",
        "return ledger.drop_lease(name);",
    ),
    (
        "an entry counts as sent once it is tried",
        "head/state/outbox.cpp",
        "entry.forced = false;",
        "entry.state = OutboxState::sent;",
    ),
    (
        "a new entry does not wake the sender",
        "head/state/outbox.cpp",
        "ledger.note_outbox_change();\n    return entry.id;",
        "return entry.id;",
    ),
    (
        "a hook that backs off is overtaken",
        "core/store/job_store.cpp",
        "entry.kind == OutboxKind::hook ? Time() : entry.due_at",
        "entry.due_at",
    ),
    (
        "a child starts while its parent runs",
        "head/state/chains.cpp",
        "if (parent.live()) {",
        "if (parent.live()) { return {parent.change() ? Kind::ready : Kind::coming}; } "
        "if (false) {",
    ),
    (
        "a child starts though its parent failed",
        "head/state/chains.cpp",
        "if (parent.has_passed() ||",
        "if (parent.change() ||",
    ),
    (
        "a new head forgets which tasks wait for others",
        "head/state/ledger_live.cpp",
        "put_on_board(std::move(task));",
        "awaited_in(task.status).empty() ? put_on_board(task) : board_.live.add(task);",
    ),
    (
        "a child is not given its parent's change",
        "core/tasks/chain_transitions.cpp",
        "task_.start = release.start;",
        "",
    ),
    (
        "an attempt too many",
        "core/tasks/verification_transitions.cpp",
        "known.attempts >= task_.setup->attempts",
        "known.attempts > task_.setup->attempts",
    ),
    (
        "a round that changes nothing counts as a pass",
        "core/tasks/verification_transitions.cpp",
        "if (!task_.needs_verifying() ||",
        "if (!task_.needs_verifying() || (change && change->tip == known.tip) ||",
    ),
    (
        "no verdict counts as approval",
        "core/tasks/verification_transitions.cpp",
        "} else if (review.verdict) {",
        "} else if (true) {",
    ),
    (
        "a check that lost its keeper is run again",
        "core/tasks/verification_transitions.cpp",
        "if (!results) {",
        "if (!results) { return queue_checks(CheckSubject::change); } if (false) {",
    ),
    (
        "an agent's word ends its task",
        "head/state/actions.cpp",
        "source != Summary::Source::agent ||",
        "true ||",
    ),
    (
        "a change is delivered whatever its checks said",
        "head/state/delivery.cpp",
        "!task.has_passed() || !task.is_verified() ||",
        "",
    ),
    (
        "a comment that had its round is not marked as seen",
        "core/forge/thread.cpp",
        "seen.insert(said.id);",
        "",
    ),
    (
        "a comment that shows late is skipped",
        "connectors/forge/intents.cpp",
        "if (thread.seen.contains(post.id)) {",
        "if (thread.seen.contains(post.id) || post.at < thread.looked_at) {",
    ),
    (
        "a bot is answered",
        "connectors/forge/intents.cpp",
        "stands && !post.is_by_bot ?",
        "stands ?",
    ),
    (
        "a pull request gets a round too many",
        "head/state/next_round.cpp",
        "thread_.rounds >= most",
        "thread_.rounds > most",
    ),
    (
        "a task that is not contained gets CI's log",
        "core/forge/work.cpp",
        "prompt_for_failures(work.failures, with_logs)",
        "prompt_for_failures(work.failures, true)",
    ),
    (
        "a person's push is built on unasked",
        "head/state/poll_run.cpp",
        "pull.stands_back |= !pull.head.empty() &&",
        "pull.stands_back |= false &&",
    ),
    (
        "a comment is posted again without a look for it",
        "connectors/forge/comment.cpp",
        "return is_among(forge.conversation(comment.number)) ||",
        "return false ||",
    ),
    (
        "a close drops a push that may have landed",
        "head/state/outbox.cpp",
        "(push.attempts > 0 || push.forced)",
        "false",
    ),
    (
        "an answer waits for commits that are never fetched",
        "head/state/poll_request.cpp",
        "task->block() == Block::question",
        "false",
    ),
    (
        "a merge leaves the workspace",
        "head/state/thread_ends.cpp",
        "thread.frees_workspace |= was_at_work && task;",
        "",
    ),
]


def catches(what: str, file: str, sound: str, bug: str) -> bool:
    text = Path(file).read_text()
    if text.count(sound) != 1:
        raise SystemExit(f"{file} no longer has the place for: {what}")
    source, program = FOLDER / "planted.cpp", FOLDER / "simulation"
    source.write_text(text.replace(sound, bug))
    flags = [*flags_by_file()[Path(file).resolve()], "-O0", "-w"]
    flags += ["-include", "cmake/precompiled.hpp"]  # As the build does.
    subprocess.run(["c++", *flags, "-c", source, "-o", FOLDER / "planted.o"], check=True)
    # The first definition of each function is the one that is used.
    commands = subprocess.check_output(["ninja", "-C", "build", "-t", "commands", "simulation"])
    link = shlex.split(commands.decode().splitlines()[-1].strip(":& "))
    link[1:1] = [str(FOLDER / "planted.o"), "-Wl,--allow-multiple-definition"]
    subprocess.run([*link, "-o", str(program)], cwd="build", check=True)
    result = subprocess.run([program, "1", "2000"], capture_output=True, text=True)
    said = result.stdout.split(";")[0] if result.returncode else "NOT CAUGHT"
    print(f"{what}: {said or result.stderr.strip()}", flush=True)
    return result.returncode != 0


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    chosen = [bug for bug in BUGS if any(words in bug[0] for words in sys.argv[1:] or [""])]
    sys.exit(not chosen or not all([catches(*bug) for bug in chosen]))


if __name__ == "__main__":
    main()
