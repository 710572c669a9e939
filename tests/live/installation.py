"""A real installation: its commands and its server run as processes of their own."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pandas as pd
import psutil

from tests.helpers import photo_folder
from tests.services import free_port, wait_until

CROPSTUDY = Path(sys.executable).with_name("cropstudy")
CELERY = [Path(sys.executable).with_name("celery"), "-A", "studysite"]
PASSWORD = "a phrase for tests"


class Installation:
    def __init__(self, folder, environment, web_processes=2, skip_migrating=None):
        """`skip_migrating` gives it an empty database, which a study can start from."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.processes = folder, free_port(), []
        self.web_processes, self.skip_migrating = web_processes, skip_migrating
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = environment | {"CROPSTUDY_DATA": str(folder / "data")}

    def run(self, *arguments, fails=False, input=""):
        return self._run([CROPSTUDY, *map(str, arguments)], fails, input)

    def run_together(self, *commands):
        """In one process, because starting one takes longer than most commands do."""
        calls = "".join(f"; main({command!r}, standalone_mode=False)" for command in commands)
        return self._run([sys.executable, "-c", f"from studysite.commands.cli import main{calls}"])

    def _run(self, command, fails=False, input=""):
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.folder,
            input=input,
            capture_output=True,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stderr
        return done

    def shell(self, code):
        return self.run("shell", "--verbosity=0", "--command", code).stdout.strip()

    def celery(self, *arguments):
        return self._run([*CELERY, *arguments]).stdout

    def add_plug_in(self, name, source):
        """Installs a method from the source of a module that has the class `Name`."""
        (self.folder / f"{name}.py").write_text(source)
        (info := self.folder / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        entry = f"{name} = {name}:{name.title()}"
        (info / "entry_points.txt").write_text(f"[cropping.methods]\n{entry}\n")
        self.environment["PYTHONPATH"] = str(self.folder)

    def start(self, *arguments, program=(CROPSTUDY,)):
        with (self.folder / "log").open("a") as log:
            command = [*program, *map(str, arguments)]
            process = subprocess.Popen(
                command,
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options, command="serve"):
        self.server = self.start(
            command, f"--port={self.port}", f"--processes={self.web_processes}", *options
        )
        wait_until(
            lambda: self.health() and "Ctrl-C" in self.log, 120, ignoring=httpx.TransportError
        )
        return self

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def health(self):
        response = httpx.get(f"{self.url}/health/", trust_env=False)
        return response.is_success and response.json()

    def client(self):
        return httpx.Client(base_url=self.url, follow_redirects=True, timeout=60, trust_env=False)

    def admin(self):
        """Makes the first account, by the link that the server printed."""
        client, link = self.client(), re.search(r"/setup/\w+/", self.log)[0]
        client.get(link)
        account = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
        client.post(link, data=account, headers={"X-CSRFToken": client.cookies["csrftoken"]})
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client

    def study(self, photos=6, size=(480, 360), **settings):
        """Opens the study `test`, by default of three quick methods that never merge."""
        if self.skip_migrating and not (self.folder / "data").exists():
            self.skip_migrating(self)
        photo_folder(self.folder / "photos", photos, size=size)
        (self.folder / "left.csv").write_text(
            "\n".join(f"{n}.jpg,0,0,0.6,1" for n in range(photos))
        )
        convention = ["--layout=x1,y1,x2,y2", "--units=fractions", "--frame=upright"]
        settings = {"methods": ["left", "center", "source"]} | settings
        (self.folder / "test.toml").write_text(
            "\n".join(
                f"{key} = {value!r}".replace("True", "true") for key, value in settings.items()
            )
        )
        self.run_together(
            ["import_images", "photos", "--name=street"],
            ["import_boxes", "left.csv", "--name=left", *convention, "--yes"],
            ["create_study", "test.toml", "--open"],
        )
        return self

    def table(self, name="votes.csv"):
        self.run("export", "test", "--out", "out")
        return pd.read_csv(self.folder / "out" / name, keep_default_na=False)

    def children(self):
        return psutil.Process(self.server.pid).children(recursive=True)

    def kill(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
