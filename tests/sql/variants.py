"""The four ways in which a table can record row-level changes."""

from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Variant:
    version: int
    mode: str

    def __str__(self):
        return f"v{self.version}-{self.mode}"

    @property
    def properties(self):
        """The contents of a TBLPROPERTIES clause."""
        modes = [f"'write.{kind}.mode'='{self.mode}'" for kind in ("delete", "update", "merge")]
        return ", ".join([f"'format-version'='{self.version}'", *modes])


VARIANTS = [
    Variant(version, mode) for version in (2, 3) for mode in ("merge-on-read", "copy-on-write")
]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=str)
