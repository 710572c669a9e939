"""Real PostgreSQL, Redis and S3 servers on loopback, which tests may stop and start."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import boto3
import psycopg

from tests.programs import program

PATIENCE = 300  # seconds. It is only ever used up by a test that fails
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=PATIENCE, ignoring=()):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if found := condition():
                return found
        except ignoring:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.1)


class Services:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cropstudy-services-"))
        self.folder.chmod(0o777)
        self.postgres_port, self.redis_port, self.s3_port = free_port(), free_port(), free_port()
        self._redis_databases = itertools.cycle(range(16))
        self._start_s3()
        self._postgres(
            "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync"
        )
        self.postgres("start")
        self.start_redis()

    def environment(self):
        """For an installation with a database, a bucket and queues of its own."""
        name = f"site{secrets.token_hex(4)}"
        server = f"postgres://postgres@127.0.0.1:{self.postgres_port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        endpoint = f"http://127.0.0.1:{self.s3_port}"
        s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id="test",
            aws_secret_access_key="test",
        )
        wait_until(lambda: s3.create_bucket(Bucket=name), ignoring=Exception)
        wait_until(lambda: s3.put_object(Bucket=name, Key="ready", Body=b"1"), ignoring=Exception)
        return {
            "DATABASE_URL": f"{server}/{name}",
            "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/{next(self._redis_databases)}",
            "CROPSTUDY_S3_BUCKET": name,
            "CROPSTUDY_S3_ENDPOINT": endpoint,
            "CROPSTUDY_SECRET_KEY": secrets.token_urlsafe(50),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    def copy_database(self, source, target):
        """Replaces the database of one environment with a copy of another's."""
        server, _, template = source["DATABASE_URL"].rpartition("/")
        name = target["DATABASE_URL"].rpartition("/")[2]
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name}")
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")

    def postgres(self, *action):
        options = f"-p {self.postgres_port} -k {self.folder} -h 127.0.0.1"
        self._postgres("pg_ctl", *action, "--wait", f"--timeout={PATIENCE}", "-o", options)

    def _postgres(self, name, *arguments):
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [program(name), "-D", self.folder / "postgres", *arguments]
        subprocess.run(command, check=True, user=user, cwd=self.folder, **QUIET)

    def start_redis(self):
        command = [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.redis_port),
            "--save",
            "",
        ]
        self.redis = subprocess.Popen(command, cwd=self.folder, **QUIET)

    def _start_s3(self):
        (self.folder / "s3.json").write_text(
            '{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],'
            ' "credentials": [{"accessKey": "test", "secretKey": "test"}]}]}'
        )
        ports = [
            f"-{part}.port{kind}={free_port()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        self.s3 = subprocess.Popen(
            [
                program("weed"),
                "server",
                f"-dir={self.folder}",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                *ports,
                "-s3",
                f"-s3.port={self.s3_port}",
                f"-s3.port.grpc={free_port()}",
                "-s3.config=s3.json",
                "-s3.port.iceberg=0",
                "-volume.max=1000",
                "-master.volumeSizeLimitMB=256",
                "-volume.minFreeSpace=0",
                "-master.telemetry=false",
            ],
            cwd=self.folder,
            **QUIET,
        )

    def stop(self):
        for server in (self.redis, self.s3):
            server.kill()
            server.wait()
        self.postgres("stop", "--mode=immediate")
        shutil.rmtree(self.folder)
