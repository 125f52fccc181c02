"""A real Nomad agent, server and client in one, that looks for nothing beyond loopback."""

import itertools
import json
import os
import ssl
import subprocess
import urllib.request

from helpers import PATIENCE, eventually, run
from procfs import descendants, kill

_addresses = itertools.count(1)


class Nomad:
    def __init__(self, folder, secured=False):
        self.folder, self.secured = folder, secured
        folder.mkdir()
        pid = os.getpid()
        host = f"127.{pid // 250 % 250 + 1}.{pid % 250}.{250 - next(_addresses) % 100}"
        self.address = f"{'https' if secured else 'http'}://{host}:4646"
        self.token, self.tls = "", None
        (folder / "agent.hcl").write_text(
            f"""
            data_dir = "{folder}/data"
            bind_addr = "{host}"
            disable_update_check = true
            advertise {{
              http = "{host}"
              rpc = "{host}"
              serf = "{host}"
            }}
            consul {{
              auto_advertise = false
              server_auto_join = false
              client_auto_join = false
            }}
            client {{
              cpu_total_compute = 16000
              memory_total_mb = 32768
              network_interface = "lo"
              options = {{
                "driver.allowlist" = "raw_exec"
                "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
              }}
            }}
            {self.secure() if secured else ""}
        """
        )
        self.start()

    def secure(self):
        """ACLs, and TLS both ways."""
        for what in ("ca create", "cert create -server", "cert create -cli"):
            run(os.environ["NOMAD"], "tls", *what.split(), cwd=self.folder)
        self.tls = ssl.create_default_context(cafile=self.folder / "nomad-agent-ca.pem")
        self.tls.check_hostname = False
        self.tls.load_cert_chain(
            *(self.folder / f"global-cli-nomad{end}.pem" for end in ("", "-key"))
        )
        return f"""
            acl {{ enabled = true }}
            tls {{
              http = true
              verify_https_client = true
              ca_file = "{self.folder}/nomad-agent-ca.pem"
              cert_file = "{self.folder}/global-server-nomad.pem"
              key_file = "{self.folder}/global-server-nomad-key.pem"
            }}
        """

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.agent = subprocess.Popen(
                [os.environ["NOMAD"], "agent", "-dev", "-config", self.folder / "agent.hcl"],
                stdout=log,
                stderr=log,
                env={"PATH": "/usr/bin:/bin:/usr/sbin"},
            )
        if self.secured:
            self.token = eventually(lambda: self.attempt("POST", "/acl/bootstrap"))["SecretID"]
        eventually(
            lambda: [n for n in self.attempt("GET", "/nodes") or [] if n["Status"] == "ready"]
        )

    def ask(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            f"{self.address}/v1{path}", data, {"X-Nomad-Token": self.token}, method=method
        )
        with urllib.request.urlopen(request, timeout=PATIENCE, context=self.tls) as reply:
            return json.loads(reply.read() or "null")

    def attempt(self, method, path):
        assert self.agent.poll() is None, (self.folder / "log").read_text()[-2000:]
        try:
            return self.ask(method, path)
        except OSError:
            return None

    def jobs(self):
        return self.ask("GET", "/jobs?namespace=*")

    def live_allocations(self):
        listed = self.ask("GET", "/allocations?namespace=*")
        return [one for one in listed if one["ClientStatus"] in ("pending", "running")]

    @staticmethod
    def batch_job(name, command, *arguments):
        config = {"command": command, "args": arguments}
        task = {"Name": "t", "Driver": "raw_exec", "Config": config}
        groups = [{"Name": "g", "Tasks": [{**task, "LogConfig": {"Disabled": True}}]}]
        return {"Job": {"ID": name, "Type": "batch", "TaskGroups": groups}}

    def pool(self, keys=""):
        return (
            f'[[pool]]\nname = "cluster"\ndriver = "nomad"\naddress = "{self.address}"\n'
            f'task_driver = "raw_exec"\n{keys}\n'
        )

    def stop(self):
        if self.agent.poll() is None:
            kill(self.agent.pid, *descendants(self.agent.pid))
            self.agent.wait()
