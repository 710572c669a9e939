"""A study's answers as a dataset that `cropstudy train` and `cropstudy evaluate` read."""
