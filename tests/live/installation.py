"""A real installation: its commands and its server run as processes of their own."""

import json
import os
import re
import signal
import ssl
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import httpx
import pandas as pd
import psutil

from tests.helpers import photo_folder
from tests.live.forking import run_forked
from tests.services import PATIENCE, free_port, wait_until

CROPSTUDY = Path(sys.executable).with_name("cropstudy")
CELERY = [Path(sys.executable).with_name("celery"), "-A", "studysite"]
PASSWORD = "a phrase for tests"
TLS = ssl.create_default_context()  # each client would make its own, which takes longer than a vote
WRITE_A_SHEET = """
from studysite.results.exports import sheet
with open("sheet.csv", "wb") as file:
    file.writelines(sheet(Study.objects.get(slug={slug!r}).pk, {name!r}))
"""


class Installation:
    def __init__(self, folder, environment, web_processes=2, skip_migrating=None):
        """`skip_migrating` gives it an empty database, which a study can start from."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.processes = folder, free_port(), []
        self.web_processes, self.skip_migrating = web_processes, skip_migrating
        self.patience = PATIENCE
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = environment | {"CROPSTUDY_DATA": str(folder / "data")}

    def migrated(self):
        if self.skip_migrating and not (self.folder / "data").exists():
            self.skip_migrating(self)
        return self

    def run(self, *arguments, **options):
        return self.run_together(arguments, **options)

    def run_together(self, *commands, fails=False, input=""):
        """In one process, because setting up Django takes longer than most commands do."""
        commands = [list(map(str, command)) for command in commands]
        if self.environment.get("PYTHONPATH") == os.environ.get("PYTHONPATH"):
            done = run_forked(CROPSTUDY, commands, self.folder, self.environment, input)
            assert bool(done.returncode) == fails, f"{commands}\n{done.stderr}"
        else:  # a plug-in or a wheel is found only as Python starts
            for command in commands:
                done = self._run([CROPSTUDY, *command], fails, input)
        return done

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
        with self.client() as client:  # any answer will do, since a test may have broken the store
            wait_until(
                lambda: client.get("/health/", follow_redirects=False) and "Ctrl-C" in self.log,
                ignoring=httpx.TransportError,
            )
        return self

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def health(self):
        with self.client() as client:
            response = client.get("/health/", follow_redirects=False)
        return response.is_success and response.json()

    def client(self):
        return httpx.Client(
            base_url=self.url,
            follow_redirects=True,
            timeout=self.patience,
            trust_env=False,
            verify=TLS,
        )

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
        self.run_together(*self.write_photos(photos, size), self.write_study(**settings))
        return self

    def write_photos(self, photos, size=(480, 360)):
        """Writes the files of the set `street` and the method `left`. Gives their commands."""
        self.migrated()
        photo_folder(self.folder / "photos", photos, size=size)
        (self.folder / "left.csv").write_text(
            "\n".join(f"{n}.jpg,0,0,0.6,1" for n in range(photos))
        )
        convention = ["--layout=x1,y1,x2,y2", "--units=fractions", "--frame=upright"]
        return [
            ["import_images", "photos", "--name=street"],
            ["import_boxes", "left.csv", "--name=left", *convention, "--yes"],
        ]

    def write_study(self, **settings):
        """Writes a study's file, and gives the command that opens it."""
        settings = {"methods": ["left", "center", "source"]} | settings
        (self.folder / "test.toml").write_text(
            "\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
        )
        return ["create_study", "test.toml", "--open"]

    def table(self, name="votes.csv", slug="test"):
        """One sheet of the export, without the time that its figures take."""
        self.shell(WRITE_A_SHEET.format(slug=slug, name=name))
        return pd.read_csv(self.folder / "sheet.csv", keep_default_na=False)

    def children(self):
        return psutil.Process(self.server.pid).children(recursive=True)

    def kill(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


class ServedStudy(NamedTuple):
    site: Installation
    slug: str = "test"

    @property
    def link(self):
        return f"{self.site.url}/s/{self.slug}/"

    def table(self, name="votes.csv"):
        return self.site.table(name, self.slug)
