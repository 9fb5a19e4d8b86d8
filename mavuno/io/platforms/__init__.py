"""The platforms that posts come from, and the shapes in which their exports arrive."""

from mavuno.io.platforms.shapes import Platform, Shape
from mavuno.io.platforms.table import PLATFORMS

__all__ = ["PLATFORMS", "Platform", "Shape"]
