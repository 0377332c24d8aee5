"""Studies: many owners submit tables, and three servers answer fixed queries."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biprime import _native
from biprime._bounds import warn
from biprime._tables import File, Table, source, unpacked

if TYPE_CHECKING:
    import pandas as pd


class Findings:
    """What a run has found. A figure that is withheld or undefined is NaN."""

    def __init__(self, native: _native.Findings) -> None:
        self._native, self._found = native, unpacked(native.to_json())
        self.owners: list[str] = self._found["owners"]
        #: The reason, by the owner's name.
        self.left_out: dict[str, str] = {
            one["owner"]: one["reason"] for one in self._found["left_out"]
        }
        if self._found["shared_ids"]:
            warn("two owners of one table have an id in common; such rows are joined with nothing")

    @property
    def results(self) -> dict[str, pd.DataFrame]:
        """By the queries' words, in their order."""
        import pandas as pd

        def frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
            table = pd.DataFrame(rows)
            return table.astype({name: float for name in table if table[name].isna().all()})

        return {result["query"]: frame(result["rows"]) for result in self._found["results"]}

    def save(self, folder: File) -> list[Path]:
        """Writes JSON, a CSV file for each query, and a chart for each histogram."""
        return self._native.save(folder)


class Study:
    """A study's file. `docs/study.md` says how columns and queries are written."""

    def __init__(self, path: File) -> None:
        self._native = _native.Study(path)

    @classmethod
    def new(
        cls,
        out: File,
        *,
        group: File,
        owners: Sequence[File],
        columns: Sequence[str],
        queries: Sequence[str],
        join_owners: Sequence[File] = (),
        join_columns: Sequence[str] = (),
        least_rows: int = 5,
        least_owners: int = 1,
        pad_rows: int = 100,
        most_rows: int | None = None,
    ) -> Study:
        """Writes a study of the servers in `group`, and of the owners with these cards."""
        tables = [(owners, columns)]
        if join_owners or join_columns:
            tables.append((join_owners, join_columns))
        limits = (least_rows, least_owners, pad_rows, most_rows)
        _native.Study.design(group, tables, queries, limits, out)
        return cls(out)

    @property
    def fingerprint(self) -> str:
        return self._native.fingerprint

    @property
    def notice(self) -> str:
        """What an owner or a server agrees to."""
        return "\n".join(self._native.notice)

    def submit(self, table: Table, identity: File, out: File, **options: Any) -> int:
        """Checks an owner's table, writes its submission, and returns its number of rows."""
        rows, notices = self._native.submit(source(table), identity, out, **options)
        for notice in notices:
            warn(notice)
        return rows

    def run(self, submissions: Sequence[File], member: _native.Member, **options: Any) -> Findings:
        """Answers the queries, as one server. With `check=True` it only says who would count."""
        return Findings(self._native.run(submissions, member, [], **options))

    def run_local(
        self, submissions: Sequence[File], identities: Sequence[File], **options: Any
    ) -> Findings:
        """The same as a trial, with all three servers in this process, which sees all data."""
        return Findings(self._native.run(submissions, None, identities, **options))

    def __repr__(self) -> str:
        return f"<Study {self.fingerprint}>"
