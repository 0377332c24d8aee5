"""Studies, judged by pandas, NumPy and SciPy."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.dom import minidom

import numpy as np
import pandas as pd
import pytest
from conftest import NAMES, each, run
from scipy import stats

import biprime
from biprime.compute import Study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

IRIS = Path(__file__).parents[3] / "shared/data/uci-iris/iris.data"
SERVERS = [f"{name}.identity" for name in NAMES]
PAY = ["salary:decimal:-50000..200000", "age:integer:16..99", "gender:F,M,X", "site:Oslo,NA"]


def staff(count, seed=1):
    random = np.random.default_rng(seed)
    age = random.integers(18, 66, count)
    salary = (20000 + 700 * age + random.normal(0, 9000, count)).round(2)
    gender, site = random.choice(["F", "M"], count), random.choice(["Oslo", "NA"], count)
    return pd.DataFrame({"salary": salary, "age": age, "gender": gender, "site": site})


def new(tables, columns, queries, joined=(), **options):
    """A study to which each of the tables has been submitted, and the submissions."""
    names = [f"o{number}" for number in range(len(tables) + len(joined))]
    for name in names:
        biprime.new_identity(name, name)
    cards = [f"{name}.card" for name in names]
    owners = {"owners": cards[: len(tables)], "join_owners": cards[len(tables) :]}
    study = Study.new(
        "s.study", group="group.toml", columns=columns, queries=queries, **owners, **options
    )
    for name, table in zip(names, [*tables, *joined], strict=True):
        assert study.submit(table, f"{name}.identity", f"{name}.submission") == len(table)
    return study, [f"{name}.submission" for name in names]


def results(*arguments, **options):
    study, submissions = new(*arguments, **options)
    return list(study.run_local(submissions, SERVERS).results.values())


def dealt(frame, owners):
    return [frame.iloc[start::owners] for start in range(owners)]


def close(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), 1e-8, 1e-300)


def test_every_query_on_the_iris_flowers(members):
    if not IRIS.exists():
        pytest.skip("SKIPPED: the Iris data, since ../shared/data is absent")
    iris = pd.read_csv(IRIS, names=["length", "width", "petal length", "petal", "kind"])
    kinds = sorted(set(iris.kind))
    columns = [f"{name}:decimal:0..10" for name in iris.columns[:4]] + ["kind:" + ",".join(kinds)]
    queries = [
        "count,sum,mean,sd,variance,min,p10,median,p99.9,max length by kind",
        "histogram 'petal length' edges 1,1.5,4,6.1",
        "histogram width bins 7 by kind",
        "correlation length,width by kind",
        f"t-test width between kind = {kinds[2]},{kinds[1]}",
        "regression petal on length,kind,width",
    ]
    figures, edged, binned, related, tested, fitted = results(
        dealt(iris, 4), columns, queries, least_rows=1
    )

    for row, (_, x) in zip(figures.values, iris.groupby("kind").length, strict=True):
        close(
            row[1:],
            [50, x.sum(), x.mean(), x.std(), x.var(), *np.percentile(x, [0, 10, 50, 99.9, 100])],
        )
    close(edged["count"], np.histogram(iris["petal length"], [1, 1.5, 4, 6.1])[0])
    groups = [group for _, group in iris.groupby("kind")]
    close(binned["count"], np.concatenate([np.histogram(x.width, 7, (0, 10))[0] for x in groups]))
    close(related[["correlation", "p"]], [stats.pearsonr(x.length, x.width) for x in groups])
    welch = stats.ttest_ind(groups[2].width, groups[1].width, equal_var=False)
    close(tested[["t", "df", "p"]], [[welch.statistic, welch.df, welch.pvalue]])

    x = np.column_stack(
        [np.ones(150), iris.length, iris.width, *(iris.kind == k for k in kinds[1:])]
    )
    coefficients, (residual,), *_ = np.linalg.lstsq(x, iris.petal)
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * residual / 145)
    assert list(fitted.term) == ["intercept", "length", "width", *(f"kind={k}" for k in kinds[1:])]
    close(fitted[["coefficient", "std_error"]].T, [coefficients, errors])
    close(fitted.p, 2 * stats.t.sf(abs(coefficients / errors), 145))
    close(fitted.r_squared[0], 1 - residual / iris.petal.var() / 149)


def test_filters_and_missing_values_over_several_batches(members):
    rows = staff(40_000)
    rows.loc[::7, "salary"] = np.nan
    rows.loc[::11, "gender"] = None
    filters = {
        "age >= 30 and age < 50 and site != Oslo": (rows.age >= 30)
        & (rows.age < 50)
        & (rows.site == "NA"),
        "age > -5 and age <= 1000 and age != 20,21,500": ~rows.age.isin([20, 21]),
    }
    queries = [f"count,mean,median salary by gender,site where {text}" for text in filters]
    queries += ["count", "count gender", "count where age = 5", "correlation age,salary"]
    *found, everyone, gendered, nobody, related = results(dealt(rows, 3), PAY, queries)
    for result, mask in zip(found, filters.values(), strict=True):
        expected = rows[mask].groupby(["gender", "site"]).salary.agg(["count", "mean", "median"])
        result = result.set_index(["gender", "site"])
        close(result.loc[expected.index], expected)
        assert result["count"].sum() == expected["count"].sum()
    assert [x["count"][0] for x in (everyone, gendered, nobody)] == [40_000, rows.gender.count(), 0]
    close(related.correlation, rows.age.corr(rows.salary))


@pytest.mark.parametrize("count", [20_000, 120_000])
def test_p_values_of_large_samples(members, count):
    rows = staff(count)[["salary", "gender"]]
    rows.loc[rows.gender == "F", "salary"] += 150
    (found,) = results(
        [rows], [PAY[0], "gender:F,M"], ["t-test salary between gender"], least_rows=1
    )
    groups = [x for _, x in rows.groupby("gender").salary]
    np.testing.assert_allclose(found.p, stats.ttest_ind(*groups, equal_var=False).pvalue, 1e-7)


def test_a_small_group_cannot_be_had_by_subtraction(members):
    rows = staff(200)
    rows.loc[:3, ["gender", "site"]] = ["X", "Oslo"]
    queries = [
        "count,mean salary by gender",
        "sum salary by site",
        "sum salary",
        "regression age on gender",
    ]
    by_gender, by_site, total, fitted = results(dealt(rows, 2), PAY, queries)
    close(by_gender["mean"][:2], rows.groupby("gender").salary.mean()[:2])
    assert by_gender.iloc[2, 1:].isna().all() and total.isna().all(axis=None)
    close(by_site["sum"], [np.nan, rows.salary[rows.site == "NA"].sum()])
    assert fitted.coefficient.isna().all()


@pytest.mark.parametrize("apart", [4, 5])
def test_two_filters_that_differ_by_few_rows(members, apart):
    rows = staff(100)
    rows.loc[: apart - 1, "age"] = 70
    narrow, wide = results([rows], PAY, ["sum salary where age < 70", "sum salary where age < 71"])
    close(narrow["sum"], rows.salary[apart:].sum())
    close(wide["sum"], rows.salary.sum() if apart == 5 else np.nan)


def test_a_missing_value_cuts_a_cell(members):
    rows = staff(100)
    rows.loc[0, "age"] = None
    all_rows, aged = results([rows], PAY, ["sum salary", "sum salary where age > 0"])
    close([all_rows["sum"], aged["sum"]], [[np.nan], [rows.salary[1:].sum()]])


def test_a_group_of_too_few_owners_is_withheld(members):
    tables = [staff(40, seed) for seed in range(3)]
    tables[1]["site"] = "NA"
    (found,) = results(tables, PAY, ["count by site"], least_owners=3)
    close(found["count"], [np.nan, sum((table.site == "NA").sum() for table in tables)])


def test_a_thin_bin_hides_its_neighbour(members):
    ages = [20] * 9 + [30] * 8 + [40] * 7 + [60] * 2
    queries = ["histogram age edges 20,30,40,50,60,70", "count age"]
    study, submissions = new([pd.DataFrame({"age": ages})], ["age:integer:0..99"], queries)
    found = study.run_local(submissions, SERVERS)
    close(found.results[queries[0]]["count"], [9, 8, np.nan, 0, np.nan])
    close(found.results[queries[1]]["count"], 26)
    found.save("out")
    assert len(minidom.parse("out/query-1.svg").getElementsByTagName("title")) == 5
    pd.testing.assert_frame_equal(pd.read_csv("out/query-1.csv"), found.results[queries[0]])


def test_a_join_agrees_with_a_merge(members):
    left = staff(300).assign(person=np.arange(300.0))
    left.loc[:19, "person"] = np.nan
    random = np.random.default_rng(2)
    right = pd.DataFrame(
        {"person": random.permutation(np.arange(100, 450)), "tax": random.integers(0, 9000, 350)}
    )
    # Two owners claim one person, who then matches nobody.
    twice = left[left.person == 150].assign(salary=1.0)
    queries = [
        "count person",
        "mean,median tax by gender",
        "correlation salary,tax",
        "sum tax",
        "count salary",
    ]
    study, submissions = new(
        [*dealt(left, 2), twice],
        ["person:id", *PAY],
        queries,
        dealt(right, 2),
        join_columns=["tax:integer:0..9000"],
        least_owners=2,
    )
    with pytest.warns(UserWarning, match="an id in common"):
        matches, taxes, related, total, paid = study.run_local(
            submissions, SERVERS
        ).results.values()
    both = left[left.person != 150].merge(right)
    close([matches["count"], total["sum"], paid["count"]], [[199], [right.tax.sum()], [301]])
    close(taxes.iloc[:2, 1:], both.groupby("gender").tax.agg(["mean", "median"]))
    close(related.correlation, both.salary.corr(both.tax))


def test_servers_leave_out_what_they_do_not_all_hold_and_run_once(members):
    tables = [staff(30, seed) for seed in range(6)]
    study, files = new(tables, PAY, ["sum age"])
    shutil.copy(files[0], "old")
    shutil.copy(files[1], "stale")
    for number in (0, 1):
        study.submit(tables[0].assign(age=50), f"o{number}.identity", files[number])
    Path(files[2]).write_bytes(Path(files[2]).read_bytes()[:-9])
    other = Study.new(
        "other", group="group.toml", owners=["o3.card"], columns=PAY, queries=["count"]
    )
    other.submit(tables[3], "o3.identity", files[3])
    Path("noise").write_bytes(b"\xff" * 99)
    held = [[*files, "old", "noise"], ["old", *files], [files[0], "stale", *files[2:4], files[5]]]

    def everyone(held, **options):
        return each(lambda at: study.run(held[at], members[at], **options), range(3))

    assert len(everyone([files] * 3, check=True)[0].owners) == 4
    for found in everyone(held) + everyone(held):
        assert found.owners == ["o0", "o5"]
        causes = {"o1": "differ", "o2": "cut short", "o3": "another study", "o4": "at carol"}
        assert all(cause in found.left_out[owner] for owner, cause in causes.items())
        assert found.results["sum age"]["sum"][0] == 1500 + tables[5].age.sum()

    # One server's memory is enough.
    shutil.rmtree("alice.studies")
    shutil.rmtree("bob.studies")

    def refused(member):
        with pytest.raises(biprime.InputError, match="has run on other submissions"):
            study.run(files, member)

    each(refused, members)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (
            "salary,age,gender,site\n200000.01,20,F,Oslo",
            r"row 2, column 1 \(salary\).*-50000 to 200000",
        ),
        ("salary,age,gender,site\n1,20.5,F,Oslo", "not a whole number"),
        ("salary,age,gender,site\n1,20,W,Oslo", "none of the categories of gender: F, M, X"),
        ("salary,age,gender\n1,20,F", "no column 'site'"),
    ],
)
def test_an_owner_is_told_what_the_study_does_not_allow(members, table, cause):
    study, _ = new([staff(5)], PAY, ["count"])
    Path("t.csv").write_text(table)
    with pytest.raises(biprime.InputError, match=cause):
        study.submit("t.csv", "o0.identity", "no")
    with pytest.raises(biprime.InputError, match="none of the study's owners"):
        study.submit(staff(5), "alice.identity", "no")
    assert not Path("no").exists()


@pytest.mark.parametrize(
    ("column", "query", "cause"),
    [
        ("x:integr:0..9", "count", "write it as"),
        ("x:integer:9..0", "count", "must rise"),
        ("x:decimal:0..1e15", "count", "15 digits"),
        ("x:a,A", "count", "alike"),
        ("x:id", "count", "two tables"),
        ("AGE:a,b", "count", "two columns"),
        ("count:a,b", "count by count", "a figure's name"),
        ("x:a,b", "mean", "names no column"),
        ("x:a,b", "mean x", "does not hold numbers"),
        ("x:a,b", "mode age", "none of the figures"),
        ("x:a,b", "count by age", "no list of categories"),
        ("x:a,b", "count by x,x", "twice"),
        ("x:a,b", "count where x < a", "cannot be compared"),
        ("x:a,b", "count where age < 1.5", "0 decimal places"),
        ("x:a,b", "count where 'x", "not closed"),
        ("x:a,b", "count age or", "is due"),
        ("x:a,b", "histogram age edges 30,20", "edges rise"),
        ("x:a,b", "t-test age between gender", "name the two groups"),
    ],
)
def test_a_wrong_design_is_refused(members, column, query, cause):
    with pytest.raises(biprime.InputError, match=cause):
        Study.new(
            "s", group="group.toml", owners=["bob.card"], columns=[*PAY, column], queries=[query]
        )


def test_the_first_versions_of_a_studys_files_open():
    shutil.copytree(Path(__file__).parents[1] / "fixtures/study-v1", ".", dirs_exist_ok=True)
    servers = " ".join(f"--identity s{number}.identity" for number in (1, 2, 3))
    command = f"biprime study run pay.study {servers}"
    report = json.loads(run(f"{command} acme.submission bolt.submission --out out --json"))
    assert report["results"][0]["rows"] == [
        {"gender": "F", "count": 3, "mean": 30, "median": 20},
        {"gender": "M", "count": 2, "mean": 35.25, "median": 35.25},
    ]
    for file in ("pay.study", "acme.submission"):
        assert json.loads(run(f"biprime info {file} --json"))["fingerprint"] == report["study"]
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        run(f"{command} acme.submission --out out")
    assert "that of bolt is new, changed or gone" in refusal.value.stderr
