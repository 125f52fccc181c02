"""Package registries on loopback, as folders of files."""

import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading
import zipfile

from agents import write


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def serve(world, folder, address):
    folder.mkdir()
    server = http.server.ThreadingHTTPServer(
        (address, 0), functools.partial(Quiet, directory=folder)
    )
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    world.closers.append(server.shutdown)
    return f"http://{address}:{server.server_port}"


class Registry:
    """For npm and pip. As with the public ones, the packages' files lie on a second host."""

    def __init__(self, world):
        self.index, self.files = world.folder / "index", world.folder / "files"
        self.url = serve(world, self.index, "127.0.0.1")
        self.files_url = serve(world, self.files, "127.0.0.2")

    def add_npm(self, name, files, version="1.0.0", **fields):
        package = {"name": name, "version": version, **fields}
        packed = self.files / f"{name.replace('/', '-')}.tgz"
        with tarfile.open(packed, "w:gz") as archive:
            for path, text in {"package.json": json.dumps(package), **files}.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        dist = {
            "tarball": f"{self.files_url}/{packed.name}",
            "shasum": hashlib.sha1(packed.read_bytes()).hexdigest(),
        }
        versions = {version: {**package, "dist": dist}}
        write(
            self.index / name, {**package, "dist-tags": {"latest": version}, "versions": versions}
        )

    def add_wheel(self, name, code, script):
        wheel = f"{name}-1.0-py3-none-any.whl"
        with zipfile.ZipFile(self.files / wheel, "w") as archive:
            archive.writestr(f"{name}.py", code)
            for path, text in (
                ("METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"),
                ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
                ("entry_points.txt", f"[console_scripts]\n{script} = {name}:{script}\n"),
                ("RECORD", ""),
            ):
                archive.writestr(f"{name}-1.0.dist-info/{path}", text)
        link = f'<a href="{self.files_url}/{wheel}">{wheel}</a>'
        write(self.index / f"simple/{name}/index.html", link)
