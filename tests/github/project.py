"""A project on the stand-in, with the events and checkouts that GitHub would make for it."""

import re
import shutil

from tests.github.hub import REPOSITORY
from tests.support import Repo

HOSTILE = "`` <img src=x> @octocat %0A\n::error::boo ##[error]boo"
FAULT = (
    "    level = int(digits, 16)\n",
    f"    level = int(digits, 16)\n    if level > 100:\n        raise OSError({HOSTILE!r})\n",
)


class Project:
    """`work` is a contributor's clone, from which the stand-in's repository is fed."""

    def __init__(self, work, hub, scratch):
        self.work, self.hub, self._scratch, self._checkouts = work, hub, scratch, 0
        self.server = hub.url
        work.git("clone", "--quiet", "--bare", "--template=", ".", str(hub.bare))
        with (hub.bare / "config").open("a") as config:
            config.write("[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n")

    def sha(self, ref="HEAD"):
        return self.work.git("rev-parse", ref).strip()

    def push(self, *refs):
        self.work.git("push", "--quiet", "--force", str(self.hub.bare), *(refs or ["HEAD"]))
        return self.sha()

    def switch(self, branch, *start):
        self.work.git("switch", "--quiet", *(["-C"] if start else []), branch, *start)

    def add(self, name, content="text\n"):
        """Commits one file to the current branch, and pushes it."""
        self.work.write(name, content)
        self.work.commit(f"Write {name}")
        return self.push()

    def pull_request(self, source=REPOSITORY, target="main", author="someone"):
        """Proposes the current branch, or its new commits. Returns the event."""
        branch, head = self.work.git("branch", "--show-current").strip(), self.sha()
        self.work.git("switch", "--quiet", "--detach", target)
        self.work.git("merge", "--quiet", "--no-ff", "--no-edit", head)
        self.push("HEAD:refs/pull/1/merge", f"{head}:refs/pull/1/head")
        self.switch(branch)
        self.hub.pulls.clear()
        pull = self.hub.open_pull(head, branch, source, target)
        base = {"ref": target, "sha": self.sha(target)}
        pull = {**pull, "head": dict(pull["head"]), "base": base, "user": {"login": author}}
        return {"number": 1, "pull_request": pull, "repository": {"default_branch": "main"}}

    def checkout(self, ref="refs/pull/1/merge", how=("--depth=1",)):
        """As actions/checkout leaves it, with no credentials."""
        self._checkouts += 1
        clone = Repo.create(self._scratch / f"check out {self._checkouts}", "--template=")
        local = ref.replace("refs/heads/", "refs/remotes/origin/").replace("refs/pull/", "refs/remotes/pull/")
        clone.git("remote", "add", "origin", self.hub.bare.as_uri())
        clone.git("fetch", "--quiet", "--no-tags", *how, "origin", f"{ref}:{local}")
        branch = ["-B", ref.removeprefix("refs/heads/")] if ref.startswith("refs/heads/") else []
        clone.git("checkout", "--quiet", *branch, local)
        clone.git("remote", "set-url", "origin", f"{self.server}/{REPOSITORY}")
        return clone

    def move_config_to(self, folder):
        (self.work.root / folder).mkdir()
        for name in ("compas.yml", "src", "fuzz", "maps"):
            shutil.move(self.work.root / name, self.work.root / folder / name)


def commands_in(log):
    """The (name, properties, message) that a runner would obey: `::name` at a line's start, `##[name]` anywhere."""
    found, stop = [], None
    for line in re.split(r"[\r\n]", log):
        if stop:
            stop = None if line == f"::{stop}::" else stop
        elif command := re.match(r"\s*::([\w-]+) ?(.*?)::(.*)", line) or re.search(r"##\[([\w-]+) ?(.*?)\](.*)", line):
            name, properties, message = command.groups()
            if name == "stop-commands":
                stop = message
            else:
                found.append((name, dict(pair.split("=", 1) for pair in properties.split(",") if pair), message))
    assert not stop
    return found


def live_text(markdown):
    """What is left of Markdown without its code: the text that can mention, and any HTML."""
    from markdown_it import MarkdownIt

    tokens = [inner for token in MarkdownIt().parse(markdown) for inner in token.children or [token]]
    return " ".join(token.content for token in tokens if token.type not in ("code_inline", "fence"))
