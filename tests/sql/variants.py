"""The ways in which a table can record row-level changes: four of Iceberg, and two of Delta."""

from dataclasses import dataclass

import pytest

MODES = ("merge-on-read", "copy-on-write")


@dataclass(frozen=True)
class Variant:
    version: int
    mode: str

    def __str__(self):
        return f"v{self.version}-{self.mode}"

    @property
    def traits(self):
        return {"iceberg", f"v{self.version}", self.mode}

    @property
    def properties(self):
        """The contents of a TBLPROPERTIES clause."""
        modes = [f"'write.{kind}.mode'='{self.mode}'" for kind in ("delete", "update", "merge")]
        return ", ".join([f"'format-version'='{self.version}'", *modes])


@dataclass(frozen=True)
class DeltaVariant:
    mode: str

    def __str__(self):
        return f"delta-{self.mode}"

    @property
    def traits(self):
        return {"delta", self.mode}

    @property
    def properties(self):
        """With the features that let a Delta table do what an Iceberg table can."""
        has_vectors = self.mode == "merge-on-read"
        return (
            "'table_type'='delta', 'delta.enableTypeWidening'='true', "
            "'delta.enableChangeDataFeed'='true', 'delta.checkpointInterval'='4', "
            f"'delta.columnMapping.mode'='{'name' if has_vectors else 'id'}', "
            f"'delta.enableDeletionVectors'='{has_vectors}'"
        )


VARIANTS = [Variant(version, mode) for version in (2, 3) for mode in MODES]
ALL_VARIANTS = VARIANTS + [DeltaVariant(mode) for mode in MODES]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=str)
each_variant_of_both_formats = pytest.mark.parametrize("variant", ALL_VARIANTS, ids=str)
