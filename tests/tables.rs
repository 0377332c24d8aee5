//! Tables with totals, amounts, missing values and notes.

use serde_json::{Value, json};

use crate::harness::{Scratch, all_end, project, skipped};
use crate::meeting::Meeting;

const STATS: &str = "biprime compute stats --local --input t.csv";

/// Each column's count and sum.
fn sums(scratch: &Scratch, command: &str) -> Value {
    let report = scratch.json(command);
    let columns = report["columns"].as_object().unwrap().iter();
    Value::from_iter(
        columns.map(|(name, found)| (name.clone(), json!([found["count"], found["sum"]]))),
    )
}

#[test]
fn the_shared_cases_give_their_results() {
    let cases = project().join("../shared/cases/tables");
    if !cases.exists() {
        return skipped("the table cases, since ../shared/cases is absent");
    }
    let scratch = Scratch::new();
    let command =
        |file: &str| format!("biprime compute stats --local --input '{}'/{file}", cases.display());
    for (file, column, expected) in [
        ("company-named-total.csv", "salary", json!([3, 200_000])),
        ("thousands-de-grade.csv --decimal comma", "salary", json!([3, 200_000])),
        ("thousands-de-grade.csv --decimal comma", "grade", json!([3, 12.4])),
        ("one-col-comma-unit.csv --delimiter ';'", "Salary, EUR", json!([3, 200_000])),
        ("one-col-comma-unit.csv --delimiter ,", "EUR", json!([3, 100])),
        ("dollar.csv", "salary", json!([3, 200_000])),
        ("percent.csv", "raise", json!([3, 9.5])),
        ("mostly-empty.csv", "bonus", json!([1, 5000])),
        ("missing-NA.csv", "age", json!([2, 63])),
        ("title-keyvalue.csv", "salary", json!([3, 200_000])),
        ("title-keyvalue.csv --header", "salary", json!([3, 200_000])),
        ("footer.csv", "salary", json!([3, 200_000])),
        ("thousands-us.csv", "salary", json!([3, 200_000])),
        ("mixed-id.csv", "salary", json!([3, 200_000])),
        ("book.xlsx", "salary", json!([3, 200_000])),
        ("cp1251.csv --encoding cp1251", "оклад", json!([3, 200_000])),
    ] {
        assert_eq!(sums(&scratch, &command(file))[column], expected, "{file}");
    }
    for (file, cause) in [
        ("excel-subtotal.csv", "row 4 sums up"),
        ("total-blank.csv", "row 5 sums up"),
        ("total-french.csv", "row 5 sums up"),
        ("thousands-de-grade.csv", "it is 52 if the decimal mark is a point, and 52000 if"),
        ("one-col-comma-unit.csv", "two numbers, or one"),
        ("cut-short.csv", "row 4, the last, lacks cells"),
    ] {
        scratch.refused(&command(file), &[cause]);
    }
}

#[test]
fn amounts_gaps_and_notes_are_read_as_they_are_meant() {
    let scratch = Scratch::new();
    let late = format!("x,y\n{}1,7\n", "1,\n".repeat(1500));
    let late_text = format!("x,y\n{}1,seven\n", "1,\n".repeat(1500));
    for (table, options, expected) in [
        ("x\n1\n2\n3\n", "", json!({ "x": [3, 6] })),
        ("n,x\na,10\nb,20\nc,30\nd,60\n", "", json!({ "x": [4, 120] })),
        ("x\n1\n1\n2\n3\n5\n8\n13\n21\n34\n55\n", "", json!({ "x": [10, 143] })),
        ("n,x\na,52\nb,61\nc,113\n", "--no-totals", json!({ "x": [3, 226] })),
        ("n;x\na;1.200,50 €\nb;-7 EUR\nc;€ -\n", "", json!({ "x": [3, 1193.5] })),
        ("n,x\na,($5)\nb,-$2\nc,$-1\nd,\"$1,00,000\"\n", "", json!({ "x": [4, 99_992] })),
        ("a;b\n1,5;2.5\n2;n/a\n", "", json!({ "a": [2, 3.5], "b": [1, 2.5] })),
        ("a,b\n1,2\n\n3,\n4,NaN\n", "", json!({ "a": [3, 8], "b": [1, 2] })),
        ("a,b\n1\n2\n5,7\n", "", json!({ "a": [3, 8], "b": [1, 7] })),
        ("a,b\n1,2\na,b\n4,7\n\nRows:,2\nSource,HR\n", "", json!({ "a": [2, 5], "b": [2, 9] })),
        ("Year:,2024\nname,x\nAda,5\nBob,7\n", "", json!({ "x": [2, 12] })),
        ("\"1,2\n\n3\nname,x\nAda,5\n", "--skip-rows 3", json!({ "x": [1, 5] })),
        ("Staff no.,x\n1,5\n2b,7\n3,9\n", "", json!({ "x": [3, 21] })),
        ("n,x\na,5\nb,7\nHeadcount:,2\nSource: HR,2024\n", "", json!({ "x": [2, 12] })),
        ("n;x\na;52.000,- €\nb;7,- €\n", "", json!({ "x": [2, 52_007] })),
        ("n,x\nAda,52\nBob,61\nCy,87\nMax,90\n", "", json!({ "x": [4, 290] })),
        (&late, "", json!({ "x": [1501, 1501], "y": [1, 7] })),
        (&late_text, "", json!({ "x": [1501, 1501] })),
    ] {
        scratch.write("t.csv", table);
        assert_eq!(sums(&scratch, &format!("{STATS} {options}")), expected, "{table:.80}");
    }
}

#[test]
fn what_would_be_counted_wrongly_is_refused() {
    let scratch = Scratch::new();
    for (table, cause) in [
        ("n,x\na,52000\nb,61000\nRazem,113000\n", "row 4 sums up"),
        ("n,x\na,52\nb,61\nRazem,113\nc,87\nd,40\nRazem,127\ne,3\n", "row 4 sums up"),
        ("n,x\nAll,200\na,52\nb,61\nc,87\n", "row 2 sums up"),
        ("n,x\na,52000\nb,61000\nc,87000\nSnitt,66666.67\n", "row 5 sums up"),
        ("n,x\na,33.3\nb,33.3\nc,33.3\n,100.0\n", "row 5 sums up"),
        ("n,x\na,52000\nb,61300\nc,87150\nd,58400\nИтого,259000\n", "row 6 sums up"),
        ("n,x\na,52\nb,61\nc,87\nMedian,61\n", "row 5 sums up"),
        ("n,x\na,52\nb,61\nc,87\n\nMin,52\nMax,87\n", "sums up"),
        ("n,x\na,52\nb,61\nc,87\nCount,3\n", "row 5 sums up"),
        ("n,g,x\na,F,52\nb,M,61\nTotal,,300\n", "row 4 sums up"),
        ("n,x\na,52.000 €\nb,61.300 €\n", "may have decimals or thousands"),
        ("n,x\na,52,000\nb,61,300\n", "put quotes around numbers"),
        ("n,x\na,$5\nb,€6\n", "row 3, column 2 (x): '€6' has another unit"),
        ("n,x\na,5%\nb,0.06\n", "row 3, column 2 (x): '0.06' has another unit"),
        ("a;b\n1,5;2,125\n", "column 2 (b): '2,125' may have decimals or thousands"),
        ("x,y\n1,5\n2,tbd\n3,tbd\n", "'tbd' is not a number"),
        ("x,y\n1,5\n2,52OOO\n3,7\n", "'52OOO' is not a number"),
    ] {
        scratch.write("t.csv", table);
        scratch.refused(STATS, &[cause]);
    }
    scratch.write("t.csv", "n,x\na,5%\n");
    scratch.write("u.csv", "n,x\na,0.05\n");
    scratch.refused(&format!("{STATS} --input u.csv"), &["'x' in %, and party 2 in plain numbers"]);
}

#[test]
fn a_column_that_one_party_leaves_empty_is_still_shared() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,bonus,note\n1,,\n");
    scratch.write("u.csv", "bonus,x\n5,3\n");
    assert_eq!(
        sums(&scratch, &format!("{STATS} --input u.csv")),
        json!({ "x": [2, 4], "bonus": [1, 5] })
    );
}

#[test]
fn honest_differences_and_bad_files_end_every_party_with_status_2() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    scratch.write("good", "x,y\n1,2\n");
    scratch.write("other", "x,z\n1,2\n");
    scratch.write("bad", "x,y\n1,2\n3,4\n5,private\n");
    let run = |command: &str, third: &str| {
        let start = |(name, file)| {
            scratch.start(&format!(
                "biprime compute {command} {} --input {file}",
                Meeting::party(name)
            ))
        };
        [("alice", "good"), ("bob", "good"), ("carol", third)]
            .map(start)
            .map(|party| party.finish())
    };
    for command in ["stats", "stats --stats median", "kmeans --k 1"] {
        all_end(run(command, "other"), 2, &["alice has: x, y. carol has: x, z"]);
        let [alice, bob, carol] = run(command, "bad");
        carol.expect(2, &["'private' is not a number"]);
        assert!(!alice.stderr.contains("private"));
        all_end([alice, bob], 2, &["carol cannot read its own table"]);
    }
}
