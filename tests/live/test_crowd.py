import itertools
import json
import random

import pytest

from tests.live.crowd import Voter, at_once

pytestmark = pytest.mark.two_processes
LET_AN_HOUR_PASS = (
    "from datetime import timedelta; from django.db.models import F;"
    "Visit.objects.update(last_seen=F('last_seen') - timedelta(hours=1))"
)


def test_one_of_fifty_gets_the_last_place(site):
    site.study(2, participants=3).serve("--no-worker")
    early = [Voter(site).join() for _ in range(2)]
    racers = at_once(Voter.join, [Voter(site) for _ in range(50)])
    assert [bool(voter.trials) for voter in early + racers].count(True) == 3


@pytest.mark.one_machine
def test_a_crowd_with_drop_outs_and_random_clickers_leaves_a_full_balanced_clean_sample(site):
    site.study(6, participants=180, checks=4).serve("--no-worker")
    site.run("export", "test", "--out=out")
    photos = json.loads((site.folder / "out/design.json").read_text())["photos"]
    intact = {
        f"/options/{one['file']}.jpg"
        for photo in photos
        for one in photo["options"]
        if one["drawn"] == "intact"
    }
    kinds, arrivals = {}, itertools.count()

    def take_part(number):
        rng = random.Random(number)
        kind = "leaves" if number % 3 == 0 else "random" if number % 10 == 1 else "careful"

        def choose(trial):
            passes = [at for at, option in enumerate(trial["options"], 1) if option[0] in intact]
            return (
                passes[0] if passes and kind == "careful" else rng.randint(1, len(trial["options"]))
            )

        voter = Voter(site).join().vote(choose, rng.randrange(9) if kind == "leaves" else None)
        if voter.trials:
            kinds[voter.url.path.split("/")[-2]] = kind
        return bool(voter.trials)

    # With 60 a round, the first to arrive would always be one who leaves the last place unfilled.
    while any(at_once(take_part, [next(arrivals) for _ in range(61)], 12)):
        site.shell(LET_AN_HOUR_PASS)
    tokens = site.shell(
        "print(*Visit.objects.order_by('number').values_list('token', flat=True))"
    ).split()
    people = site.table("participants.csv").assign(kind=[kinds[token] for token in tokens])
    assert len(people) >= 290
    assert (people["status"] == "completed").sum() == 180
    assert (people.query("kind == 'random'")["status"] == "excluded").mean() > 0.9
    assert set(people.query("kind == 'careful'")["status"]) == {"completed"}
    votes = site.table().query("kind == 'vote' and excluded == ''")
    for method in ("left", "center", "source"):
        places = votes["shown"].map(lambda shown, method=method: shown.split("|").index(method))
        assert set(votes.groupby(["image", places]).size()) == {60}
