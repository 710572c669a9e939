"""Participants over HTTP, who do what the page's script does and note what they were told."""

import json
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.services import wait_until


def trials_on(page):
    return json.loads(re.search(r'id="trials"[^>]*>(.*?)</script>', page)[1])["trials"]


def ticket_on(page):
    found = re.search(r'name="ticket" value="(.*?)"', page)
    return found and found[1]


class Voter:
    def __init__(self, site):
        self.client, self.acknowledged, self.trials = site.client(), {}, []
        self.refusals, self.may_finish = 0, threading.Event()
        self.may_finish.set()
        self.ticket = ticket_on(self.client.get("/s/test/").text)

    def join(self):
        response = self.client.post("/s/test/", data={"ticket": self.ticket or ""})
        if response.history:
            self.url = response.url
            self.trials = trials_on(self.client.post(self.url).text)
        return self

    def vote(self, choose, count=None, pause=0):
        for trial in self.trials[:count]:
            if trial is self.trials[-1]:
                self.may_finish.wait()
            ballot = {"step": trial["step"], "option": choose(trial), "milliseconds": 2000}
            wait_until(lambda: self._send(ballot), ignoring=httpx.TransportError)  # noqa: B023
            self.acknowledged[trial["step"]] = ballot["option"]
            time.sleep(pause)
        self.client.close()
        return self

    def _send(self, ballot):
        response = self.client.post(self.url, data=ballot, headers={"Accept": "application/json"})
        self.refusals += not response.is_success
        return response.is_success and response.json()["step"] > ballot["step"]


def stalled(site, request):
    """A connection that sends this much, and then neither sends nor reads."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", site.port))
    connection.sendall(request.encode())
    return connection


def without_its_body(path, length=40, headers=""):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{headers}"
        "Content-Type: application/x-www-form-urlencoded\r\n\r\nstep="
    )


def stalling_requests(voter):
    """A vote whose body never comes, and requests for more pictures than a socket can hold."""
    image = f"GET {voter.trials[0]['options'][0][0]} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    return [without_its_body(voter.url.path), image * 20]


def at_once(action, items, threads=50):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(action, items))
