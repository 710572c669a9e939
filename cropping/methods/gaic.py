"""GAIC (Zeng et al. 2019) is the network that ACS has three of, so it needs only weights."""

from cropping.methods.registry import register_trained

register_trained("gaic")
