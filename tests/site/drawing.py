"""What a participant's page sends in a drawing study, for tests to build on."""

import json

from tests.site.actors import Participant


class Drawer(Participant):
    @property
    def trials(self):
        """Those that are left, as the page's script is told them."""
        script = self.page.select_one("script#trials")
        return json.loads(script.text)["trials"] if script else []

    def draw(self, x1, y1, x2, y2):
        return self.send(x1=x1, y1=y1, x2=x2, y2=y2, milliseconds=3000)

    def draw_all(self, box_for):
        """`box_for` is given each trial, and returns its box."""
        while self.trials:
            self.draw(*box_for(self.trials[0]))
            assert self.response.status_code == 200
        return self
