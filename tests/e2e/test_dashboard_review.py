"""A task's page, in a real Chromium."""

from commands import APP
from following import FIX, Project, turn
from helpers import git

MARKUP = "<img src=x onerror=document.title='owned'><b>bold</b>"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5E"
    "rkJggg=="
)


def comment_on(page, row, text):
    page.of(f"#diff {row} > .new", "click()")
    page.press(text)


def test_comments_on_lines_make_one_round_which_ends_as_a_pull_request(world, page, gitea):
    project = Project(world, gitea)
    gate = world.gate()
    settings = (world.config / "pastor.toml").read_text()
    world.write_config("pastor.toml", f'{settings}writable = ["{world.folder}"]\n')
    second = turn(f"{gate.wait}; echo '# adds' >> sum.sh", "done: explained it")
    world.model.script([*turn(FIX, "done: it adds now", "Fix the sum"), *second, *turn("true")])
    world.finish(world.start("The sum is wrong", *APP, "--worktree", "--check", "sh test.sh"))
    world.shell("read _")
    page.open(world, "/tasks/1")
    page.shows("$1 + $2", "#diff")
    for words in ("verified", "it adds now", "passed", "sh test.sh"):
        assert words in page.text("#task-facts")
    page.of("#diff .added", "scrollIntoView()")
    page.until(lambda: page.text("#diff .added mark") == "+")
    comment_on(page, ".added", "Say what it does")
    comment_on(page, ".removed", "Why was it so?")
    page.type("#reply textarea", "Nearly.")
    assert page.barriers() == []

    page.click("Tasks", "#pages")
    page.click("t-2", "#found")
    page.shows("t-2", "#task-title")
    assert page.of("#reply textarea", "value") == "" and page.text("#unsent") == ""
    page.go("/tasks/1")
    page.until(lambda: page.count("#diff .comment") == 2)
    page.double_click("Send 2 comments", "#reply", lambda: not page.count("#diff .comment"))
    page.shows("This is the diff of round 1", "#diff-label")
    assert "Summary of round 1" in page.text() and "Checks of round 1" in page.text()
    page.type("#reply textarea", "And thanks")
    page.click("Send", "#reply")
    page.shows("And thanks", "#queued")
    assert (world.task(1)["round"], world.task(1)["follow_ups"]) == (2, 1)

    gate.open()
    assert world.finish(1)["round"] == 3
    assert world.model.heard("sum.sh:1\n> add() { echo $(($1 + $2)); }\nSay what it does")
    assert world.model.heard("Nearly.\n\nComments") and world.model.heard("removed line 1")
    page.shows("# adds", "#diff")
    page.click("Open a pull request")
    assert page.of("#ask [name=title]", "value") == "Fix the sum"
    page.type("#ask [name=title]", "Add, and do not subtract")
    page.type("#ask [name=to]", gitea.url + "-mistyped")
    page.click("Open it", "#ask")
    page.shows("outbox entry", "#ask")
    page.type("#ask [name=to]", gitea.url)
    assert page.barriers() == []
    page.click("Open it", "#ask")
    page.shows("/pulls/1", "#task-facts")
    assert project.call("GET", "/pulls/1")["title"] == "WIP: Add, and do not subtract"

    page.look(360, 740, "dark")
    for tab, words in (("Rounds", "explained it"), ("Audit", "started"), ("Changes", "# adds")):
        page.click(tab, "#task-tabs")
        page.shows(words, "#task-tab")
        assert page.barriers() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_long_diff_output_and_files_are_all_readable_and_stay_text(world, page):
    world.one_machine().clone({"old name": "same\n" * 9, "dos.txt": "one\r\n"})
    script = f"""
        seq 2500; echo "{MARKUP}" | tee 'a "b".html' "$PASTOR_OUT/page.svg"
        seq 3000 > long.txt; mv 'old name' 'new name'; echo one > dos.txt; seq 9 > yarn.lock
        echo {PIXEL} | base64 -d > "$PASTOR_OUT/shot.png"
    """
    world.pastor("task", "wait", world.shell(script, *APP, "--worktree"))
    page.open(world)
    page.lose(task_diff="request")
    page.click("t-1", "#inbox")
    page.shows("The diff could not be read", "#diff")
    assert "Keep" not in page.text()
    page.lose()
    # The page may try again by itself first.
    try_again = "document.querySelector('#diff > p > button')?.click()"
    page.until(lambda: page.evaluate(try_again) or "Keep as a branch" in page.text())
    page.until(lambda: page.count("#diff .added") == 3002)
    assert page.text("#diff .index ul").split("\n")[::3] == [
        'a "b".html',
        "dos.txt",
        "long.txt",
        "new name",
        "yarn.lock",
    ]
    assert "renamed from old name" in page.text("#diff")
    assert page.of("#diff .removed code", "textContent") == "one␍"
    page.click("yarn.lock", "#diff .index")
    page.until(lambda: page.count("#diff .added") == 3011)

    page.click("Output", "#task-tabs")
    page.shows("These are the last 2,000 lines", "#earlier-output")
    height = page.of("#pane", "clientHeight")
    assert (
        height > 400
        and page.of("#pane", "scrollTop") + height >= page.of("#pane", "scrollHeight") - 1
    )
    page.click("Show earlier lines")
    page.until(lambda: page.text("#pane").startswith("1\n2\n"))
    assert page.text("#earlier-output") == "" and MARKUP in page.text("#pane")

    page.click("Files", "#task-tabs")
    page.until(lambda: page.of("#files img", "naturalWidth") == 1)
    page.click("Show", "#files")
    page.shows(MARKUP, "#files")
    assert page.count("b, img[src=x]") == 0


def test_a_keep_that_fails_or_waits_says_so_and_can_be_finished(world, page):
    box = world.one_machine()
    repo = box.clone()
    git(repo, "switch", "-qc", "taken")
    git(repo, "commit", "-qm", "Mine", "--allow-empty")
    git(repo, "switch", "-q", "main")
    world.pastor(
        "task", "run", "echo $PASTOR_TASK > who", "--agent", "shell", *APP, "--tries", 2, "--wait"
    )
    world.finish(world.shell("touch more", "--from", 2))
    page.open(world, "/tasks/2/tries")
    page.until(lambda: page.count("#tries .added") == 2)
    assert page.of("#tries > :first-child", "offsetTop") == page.of(
        "#tries > :last-child", "offsetTop"
    )
    page.click("Chain", "#task-tabs")
    page.shows("builds on t-2", "#chain")
    page.click("t-3", "#chain")
    page.click("Discard", "#decisions")
    page.click("Discard it", "#ask")
    page.shows("It was discarded", "#task-facts")

    page.go("/tasks/1")
    page.click("Keep as a branch")
    page.type("#ask [name=branch]", "taken")
    page.click("Keep it", "#ask")
    page.shows("was not kept", "#ask")
    page.driver.refresh()
    page.shows("Not kept:", "#task-facts")

    box.stop()
    world.event("machine.lost")
    page.click("Keep as a branch")
    page.type("#ask [name=branch]", "free")
    page.click("Keep it", "#ask")
    page.shows("when it is back", "#notices")
    page.driver.refresh()
    page.shows("It is being kept", "#task-facts")
    box.start()
    page.shows("Kept as branch free", "#task-facts")
    assert git(repo, "show", "free:who") == "t-1"


def test_a_change_to_the_repo_that_the_user_was_in_comes_back_to_it(world, page):
    world.one_machine(pastor="[defaults]\nuse_current_repo = true")
    mine = world.home / "mine"
    git(world.home, "init", "-q", mine)
    git(mine, "commit", "-qm", "Begin", "--allow-empty")
    world.pastor("task", "run", "--wait", "--agent", "shell", "echo hello > new", cwd=mine)
    page.open(world, "/tasks/1")
    page.click("Keep as a branch")
    page.click("Keep it", "#ask")
    page.shows("Kept as branch pastor/t-1", "#task-facts")
    assert git(mine, "show", "pastor/t-1:new") == "hello"


def test_trust_and_a_spent_budget_are_no_dead_ends(world, page):
    box = world.one_machine()
    box.install_claude(world.model)
    box.clone()
    world.model.script([{"shell": "ls", "usage": [900_000, 10]}, {"shell": "ls"}])
    world.start("Work", "--repo", "~/src/app ", "--profile", "develop", "--budget", "0.5")
    world.start("Look", *APP)
    page.open(world, "/tasks/2")
    page.click("Run in a sandbox")
    page.shows("isolation sandbox", "#task-facts")
    world.pastor("task", "close", 2)

    page.go("/tasks/1")
    page.click("Trust the repo")
    assert world.json("trust", "list") == []
    page.click("Trust it", "#ask")
    page.shows("reached its budget", "#task-facts")
    assert [row["repo"] for row in world.json("trust", "list")] == ["~/src/app"]
    page.click("Resume")
    page.type("#ask [name=budget]", "20")
    page.click("Resume", "#ask")
    page.shows("done", "#task-title")

    page.click("Spend", "#pages")
    for key, words in (
        ("task", "t-1"),
        ("job", "by hand"),
        ("flock", "default"),
        ("model", "claude"),
    ):
        page.shows(words, f"#by-{key}")
