"""Running programs, asking servers, and waiting."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

PATIENCE = int(os.environ.get("PATIENCE", 60))


GIT_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}


def need(*programs):
    """The small systems of `scripts/test-systems` lack some."""
    if absent := [str(name) for name in programs if not shutil.which(name)]:
        pytest.skip(f"{', '.join(absent)} is not installed")


def need_ssh_signing():
    if "version 2.30" in run("git", "--version"):
        pytest.skip("git signs with ssh keys from 2.34")


def run(*argv, **options):
    return subprocess.run(
        [str(word) for word in argv],
        check=True,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **options,
    ).stdout


def http(method, url, body=None, token=None):
    headers = {
        "Content-Type": "application/json",
        **({"Authorization": f"Bearer {token}"} if token else {}),
    }
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(
        urllib.request.Request(url, data, headers, method=method), timeout=PATIENCE
    ) as reply:
        return json.loads(reply.read() or "null")


def answers(url):
    try:
        return http("GET", url)
    except OSError:
        return None


def git(folder, *arguments):
    return run("git", "-C", folder, *arguments, env={**os.environ, **GIT_IDENTITY}).strip()


def new_key(path):
    """Makes a key pair and returns the public half."""
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)
    return Path(f"{path}.pub").read_text().strip()


def new_certificate(host, certificate, key):
    """Makes a self-signed certificate and its key, and returns a server's TLS context for them."""
    run(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(),
        *("-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host}"),
        *("-keyout", key, "-out", certificate),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def eventually(condition, longest_pause=0.2):
    """For the few facts that no event announces, such as that a file has been removed.

    It asks less and less often, so as not to slow down what it waits for.
    """
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < PATIENCE, "the condition never held"
        time.sleep(min(0.01 + waited / 10, longest_pause))
    return result


def with_enough_time(attempt, seconds):
    """For a test of a timeout, which its task must not meet before it has got somewhere.

    `attempt` takes a duration, and returns nothing if that was too short for this machine.
    """
    while not (result := attempt(f"{seconds}s")):
        seconds *= 2
        assert seconds < PATIENCE, "it never got there in time"
    return result


def files_with(text, *folders):
    """Their names. A round's folder may go during the search, a moment after its task ends."""
    wanted, found = text if isinstance(text, bytes) else text.encode(), []
    for folder in folders:
        for path in (Path(top, name) for top, _, names in os.walk(folder) for name in names):
            with contextlib.suppress(FileNotFoundError):
                found += [path.name] if path.is_file() and wanted in path.read_bytes() else []
    return found
