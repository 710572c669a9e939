#!/usr/bin/env python
"""The `cropstudy` command, for use in a checkout."""

from studysite.commands.cli import main

if __name__ == "__main__":
    main()
