import os
import secrets
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import click

from studysite.commands.output import note

_SECONDS_TO_START = 60


def _server_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--port", type=click.IntRange(1, 65535), default=8000),
        click.option("--host", default="127.0.0.1", help="The address to listen on."),
        click.option("--lan", is_flag=True, help="Let participants in from the local network."),
        click.option("--processes", type=click.IntRange(1, 64), default=2, help="Web processes."),
        click.option("--no-worker", is_flag=True, help="Leave the work to `cropstudy worker`."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_server_options
def serve(**server: Any) -> None:
    """Serve the site, with a worker."""
    from studysite.core.database import open_database

    open_database(create=True)
    if not server["no_worker"]:
        _settle_device()
    from django.contrib.auth.models import User

    from studysite.accounts.access import setup_key

    first = {} if User.objects.exists() else {"Make the first account": f"/setup/{setup_key()}/"}
    _serve({"Site": "/", **first}, **server)


@click.command()
@click.option("--simulate", is_flag=True, help="Add a twin of each study, with simulated votes.")
@click.option(
    "--preset",
    "presets",
    multiple=True,
    help="Add a study from a preset: head-to-head, recommended, rank, rate or draw; all, for those"
    " five; paper-criteria or paper-rivals.",
)
@_server_options
def demo(simulate: bool, presets: tuple[str, ...], **server: Any) -> None:
    """Serve a ready study of bundled photos."""
    from studysite.core.database import open_database

    open_database(create=True)
    _settle_device()
    from django.contrib.auth.models import User

    from studysite.commands.demo import make_demo
    from studysite.participation.phases import phase_of

    user, is_new = User.objects.get_or_create({"is_staff": True}, username="demo")
    password = "(as printed on the first run; `cropstudy changepassword demo` sets another)"
    studies = make_demo(user, simulate, presets)
    if is_new or not user.last_login:
        user.set_password(password := secrets.token_urlsafe(12))
        user.save()
    links = {}
    for study in studies:
        if not study.simulated and phase_of(study).recruiting:
            links[f"Vote in {study}"] = f"/s/{study}/"
        links[f"Results of {study}"] = f"/studies/{study}/results/"
    _serve({**links, "Username": "demo", "Password": password}, **server)


@click.command()
def worker() -> None:
    """Run a worker for a site on this or another machine."""
    from studysite.core.database import open_database

    # With a shared database, it may be the first of the machines to start.
    open_database(create=bool(os.environ.get("DATABASE_URL")))
    _settle_device()
    from studysite.serving.supervisor import supervise

    supervise([["worker"]], lambda: note("The worker is starting. Ctrl-C stops it."))


def _settle_device() -> None:
    """Without PyTorch, refuses a GPU or says that the CPU is used: now, and not in each child."""
    from cropping.common.installed import has_extra
    from cropping.networks.engines import choose_device

    if not has_extra("torch"):
        os.environ["CROPSTUDY_DEVICE"] = choose_device()


def _serve(
    lines: dict[str, str], port: int, host: str, lan: bool, processes: int, no_worker: bool
) -> None:
    from django.conf import settings
    from django.db import connection

    from studysite.core.addresses import remember_site_address
    from studysite.serving.supervisor import check_port, is_listening, supervise

    host = "0.0.0.0" if lan else host
    is_everywhere = host in ("0.0.0.0", "::")
    name = _own_address() if is_everywhere else host
    name = f"[{name}]" if ":" in name else name
    # Which of its names a lab reaches this machine by can't be known here.
    _add_to_list("CROPSTUDY_HOSTS", "*" if lan else name)
    check_port(host, port)
    for_participants = for_researchers = settings.PUBLIC_URL or f"http://{name}:{port}"
    if not is_everywhere:
        # This machine reaches that address from that address, and not from loopback.
        _add_to_list("CROPSTUDY_TRUSTED_NETWORKS", str(socket.getaddrinfo(host, port)[0][4][0]))
    elif not settings.BEHIND_PROXY:
        os.environ["CROPSTUDY_LAN_URL"] = for_participants
        for_researchers = f"http://127.0.0.1:{port}"
        lines = {**lines, "Participants' links start with": "/s/"}
    remember_site_address(for_participants)
    connection.close()

    def announce() -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not is_listening("localhost" if is_everywhere else host, port):
            if time.monotonic() > deadline:
                raise click.ClickException("the web server did not start; its errors are above")
            time.sleep(0.1)
        for label, value in lines.items():
            base = for_participants if value.startswith("/s/") else for_researchers
            click.echo(f"{label}: {base if value.startswith('/') else ''}{value}")
        sys.stdout.flush()
        note(f"Data is in {settings.DATA}. Ctrl-C stops the site.")

    supervise([["web", host, str(port), str(processes)], *[["worker"]] * (not no_worker)], announce)


def _add_to_list(variable: str, value: str) -> None:
    os.environ[variable] = ",".join(filter(None, [os.environ.get(variable), value]))


def _own_address() -> str:
    import psutil

    for addresses in psutil.net_if_addrs().values():
        for family, address, *_ in addresses:
            if family == socket.AF_INET and not address.startswith(("127.", "169.254.")):
                return str(address)
    return "127.0.0.1"
