"""The platforms that posts come from, and the shapes in which their exports arrive."""

from mavuno.io.platforms.shapes import Platform, Shape
from mavuno.io.platforms.table import PLATFORMS

PRIVATE_PLATFORMS = [name for name, platform in PLATFORMS.items() if platform.private]

__all__ = ["PLATFORMS", "PRIVATE_PLATFORMS", "Platform", "Shape"]
