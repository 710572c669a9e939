// One pick answers the trial.

import { answer, run } from "../trial.js";

run({ pick: (button) => answer({ option: button.value }) });
