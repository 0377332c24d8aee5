"""Statistics and clusters of DataFrames and workbooks, judged by pandas."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import each

import biprime
from biprime.compute import kmeans, stats

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(3)
ROWS = pd.DataFrame(
    {
        "team": RANDOM.choice(["b", "a", "10", "9"], 300),
        "pay": RANDOM.normal(0, 1e5, 300).round(3),
        "score": np.where(RANDOM.random(300) < 0.4, np.nan, RANDOM.normal(0, 1, 300)),
    }
)
THIRDS = [ROWS.iloc[start::3] for start in range(3)]


def test_plain_and_grouped_statistics():
    expected = ROWS[["pay", "score"]].agg(["count", "sum", "mean", "var", "min", "max"]).T
    np.testing.assert_allclose(stats(*THIRDS), expected)
    found = stats(*THIRDS, by="team", stats="mean,sd,median", least_rows=5)
    assert list(found.columns) == ["count", "mean", "sd", "median"]
    assert list(found.index.unique("team")) == ["a", "b", "9", "10"]
    for (team, column), row in found.iterrows():
        own = ROWS[column][ROWS.team == team]
        np.testing.assert_allclose(row, own.agg(["count", "mean", "std", "median"]))
    assert stats(*THIRDS, least_rows=301).isna().all(axis=None)


def test_a_group_with_a_party_that_has_no_table(members):
    tables = [[ROWS[:100]], [], [ROWS[100:]]]
    for found in each(lambda at: stats(*tables[at], member=members[at], stats="p25"), range(3)):
        np.testing.assert_allclose(found.p25, ROWS[["pay", "score"]].quantile(0.25))


def test_clusters_are_labelled_by_the_frames_index():
    rows = pd.DataFrame({"x": [0, 1, None, 100, 101], "y": [0, 1, 5, 50, 51]}, list("abcde"))
    found = kmeans(rows, k=2, init=pd.DataFrame({"y": [0, 40], "x": [0, 90]}))
    assert found.centroids.values.tolist() == [[0.5, 0.5], [100.5, 50.5]]
    assert found.labels[0].to_dict() == {"a": 0, "b": 0, "d": 1, "e": 1}


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods"])
def test_a_workbook_gives_the_figures_of_its_frame(name):
    dated = ROWS.assign(since=datetime.date(2020, 1, 2))
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"other": [1]}).to_excel(book, sheet_name="Notes")
        dated.to_excel(book, sheet_name="Staff", index=False, startrow=2, startcol=1)
    with pytest.raises(
        biprime.InputError, match="Notes, Staff; choose one with the argument 'sheet'"
    ):
        stats(name)
    pd.testing.assert_frame_equal(stats(name, sheet="staff"), stats(ROWS))
    Path(name).write_bytes(Path(name).read_bytes()[:-200])
    with pytest.raises(biprime.InputError, match="no workbook that can be read"):
        stats(name)


def test_a_formula_without_a_value_is_no_missing_value():
    pd.DataFrame({"pay": [5, "=A2*2", 7]}).to_excel("book.xlsx", index=False)
    with pytest.raises(biprime.InputError, match="row 3, column 1: a formula has no value"):
        stats("book.xlsx")


def test_rows_without_a_category_are_counted_in_a_notice():
    with pytest.warns(UserWarning, match="1 of 2 rows have no 'team'"):
        stats(pd.DataFrame({"team": ["a", None], "pay": [1, 2]}), by="team")


def test_totals_are_found_and_random_rows_are_seldom_taken_for_them():
    refused = 0
    for _ in range(60):
        pay = RANDOM.integers(20_000, 90_000, RANDOM.integers(3, 30))
        rows = [f"p,{RANDOM.integers(18, 66)},{one}" for one in pay]
        for with_total in ([*rows, f"合計,,{pay.sum()}"], [f"Alle,,{pay.sum()}", *rows]):
            Path("t.csv").write_text("\n".join(["name,age,pay", *with_total]))
            with pytest.raises(biprime.InputError, match="sums up other rows"):
                stats("t.csv")
        Path("t.csv").write_text("\n".join(["name,age,pay", *rows]))
        try:
            assert stats("t.csv")["sum"].pay == pay.sum()
        except biprime.InputError:
            refused += 1
    assert refused == 0
