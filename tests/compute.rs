//! Statistics and clusters of three parties' tables.

use serde_json::{Value, json};

use crate::harness::{Scratch, project, skipped};
use crate::meeting::Meeting;

const TABLE: &str = "name,größe,y\nAda,1.5,-2\nBob,1234.25,40\nCy,3,0.125\n";

fn stats(scratch: &Scratch, options: &str) -> Value {
    let report = scratch.json(&format!("biprime compute stats --local {options}"));
    json!([report["rows"], report["columns"]])
}

#[test]
fn statistics_are_those_of_exact_fractions() {
    let scratch = Scratch::new();
    scratch.write("judge.py", include_str!("compute_judge.py"));
    scratch.ok("python3 judge.py");
    scratch.write("one", "x\n7\n");
    assert_eq!(stats(&scratch, "--input one")[1]["x"]["variance"], Value::Null);
    scratch
        .run("biprime compute stats --local --input one --input one")
        .expect(0, &["each can work out the other's totals"]);
}

#[test]
fn a_table_is_read_however_it_was_saved() {
    let scratch = Scratch::new();
    scratch.write("table", TABLE);
    let expected = stats(&scratch, "--input table");
    let german = TABLE.replace(',', ";").replace('.', ",");
    assert_eq!((&expected[0], &expected[1]["größe"]["sum"]), (&json!(3), &json!(1238.75)));
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let texts = [
        german.clone(),
        german.replace("1234", "1.234"),
        german.replace("1234", "1\u{a0}234").replace(';', "\t"),
        format!("sep=;\n{german}"),
        TABLE.replace("1234.25", "\"1,234.25\"").replace("Ada", "\"Ada,\n\"\"A\"\" L\""),
        TABLE.replace(',', "   "),
        TABLE.replace(',', ", ").replace("-2", "−2e0"),
        TABLE.replace('\n', ",\r\n"),
        TABLE.replace('\n', "\r"),
        TABLE.replace('\n', "\n\n,,\n"),
        format!("\u{feff}Heights in 2024\n\n{}", TABLE.trim()),
        format!("Heights,,\nExported on,2024-01-02,\n{TABLE}"),
    ];
    let latin: Vec<u8> = german.chars().map(|c| c as u8).collect();
    for variant in texts.map(String::into_bytes).into_iter().chain([
        latin,
        utf16(TABLE),
        utf16(&format!("\u{feff}{TABLE}")),
    ]) {
        scratch.write("variant", &variant);
        assert_eq!(
            stats(&scratch, "--input variant"),
            expected,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }

    scratch.write("first", "name,größe,y\nAda,1.5,-2\n");
    scratch.write("second", "Y;Größe\n40;1234,25\n0,125;3\n");
    for empty in ["", "größe,y\n", "A title\nname;größe;y\n"] {
        scratch.write("empty", empty);
        assert_eq!(stats(&scratch, "--input empty --input first --input second"), expected);
    }
    scratch
        .run("biprime compute stats --local --input table")
        .expect(0, &["table: columns that", "'name'"]);
    scratch.write("bare", &TABLE[TABLE.find("Ada").unwrap()..]);
    assert_eq!(stats(&scratch, "--input bare --columns 3")[1], json!({ "3": expected[1]["y"] }));
}

#[test]
fn what_is_ambiguous_or_too_large_is_refused_with_its_place() {
    let scratch = Scratch::new();
    for (table, cause) in [
        ("1.5,x\n3,4\n5,6\n", "row 1, column 2: 'x' is not"),
        ("a;b\n1.234;5\n", "row 2, column 1 (a): '1.234' may have decimals or thousands"),
        ("a;b\n1,5;5\n2.5;1\n", "row 3, column 1 (a): '2.5' has another decimal mark"),
        ("price\n1,5\n2,25\n", "row 2, column 1: it may hold one number or several"),
        ("1 200 300\n2 345 400\n", "with --delimiter"),
        ("income\n1,234.50\n2,345.25\n", "with --delimiter"),
        ("name,x\nAnn,unknown\nBob,1\nCy,2\n", "row 2 may be data"),
        ("<5\n1\n2\n", "row 1 may be data"),
        ("age,income,\n34,52000,ok\n51,87000,ok\n", "row 1 may be data"),
        ("0,1,2\n1.5,2.5,1.1\n", "--header"),
        ("x,note\n1,a\n2,\"\n3,\"\n4,b", "row 3, column 2: a quote"),
        (",name,x\n,a,1\n,b,2\n,Total 2024,3\n", "row 4 sums up"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 4 has 3 cells"),
        ("a b c\n1 2 3\n4 5 6\n7 8\n", "row 4 has 2 cells"),
        ("who,2020,2021\nx,1,2\n", "with --header or --no-header"),
        ("who,a\nx,1\ny,2\nTotal,3\n", "row 4 sums up"),
        ("a,who\n1,x\n2,\"y\n3,z\n", "row 3, column 2: a quote is not closed"),
        ("a,A\n1,2\n", "both called"),
        ("a\n1e15\n", "row 2, column 1 (a): a value may have 15 digits"),
        ("a\n1e-24\n", "23 after it"),
        ("a,b\nx,y\nz,w\n", "no column holds numbers"),
        ("PK\u{3}\u{4}\0\0", "save the table as CSV"),
        ("a\n", "no party has any row"),
    ] {
        scratch.write("t.csv", table);
        scratch.refused("biprime compute stats --local --input t.csv", &[cause]);
    }
    scratch.write("t.csv", "price\n1,5\n2,25\n");
    assert_eq!(stats(&scratch, "--input t.csv --delimiter ';'")[1]["price"]["sum"], 3.75);
    scratch.write("t.csv", "Weight, kg\n70,5\n0e-30\n");
    assert_eq!(stats(&scratch, "--input t.csv --decimal comma")[1]["Weight, kg"]["sum"], 70.5);
    scratch.write("t.csv", "who,2020,2021\nx,1,2\n");
    assert_eq!(stats(&scratch, "--input t.csv --header")[1]["2021"]["sum"], 2);

    scratch.write("table", TABLE);
    for (options, cause) in [
        (
            "stats --input table --input t.csv --header",
            "party 1 has numbers in a column 'größe', and party 2 has not",
        ),
        ("stats --input table --columns y,Y", "twice"),
        ("stats --input table --columns z", "no column 'z'"),
        ("stats --input table --columns name", "row 2, column 1 (name)"),
        ("stats --input table --parties 4", "exactly 3 parties"),
        ("stats", "one to three"),
        ("kmeans --input table --k 4", "rows is only 3"),
        ("kmeans --input table --k 0", "k must be"),
        ("kmeans --input table --k 2 --init table", "3 centres"),
        ("kmeans --input table --k 2 --labels table", "also an input"),
    ] {
        scratch.refused(&format!("biprime compute {options} --local"), &[cause]);
    }
}

fn write_blobs(scratch: &Scratch) {
    scratch.write("alice.csv", "x,<y>\n0,0.001\n100,-50\n\n2,0.003\n");
    scratch.write("bob.csv", "<y>;x\n-52;102\n0,002;1\n-54;104\n");
    scratch.write("centres.csv", "<y>,x\n0,0\n-40,90\n");
}

#[test]
fn clusters_come_in_the_tables_units_with_labels_and_a_plot() {
    let scratch = Scratch::new();
    write_blobs(&scratch);
    let command = "biprime compute kmeans --local --input alice.csv --input bob.csv --k 2 --labels a --labels b --plot p.svg --json";
    for options in
        ["--init centres.csv", "--init round-robin --hide-assignments --iterations 3", ""]
    {
        let finished = scratch.run(&format!("{command} {options}")).expect(0, &["will learn"]);
        assert_eq!(finished.stderr.contains("the cluster of every row"), !options.contains("hide"));
        let report = finished.json();
        let near = usize::from(report["centroids"][0][0] != 1.0);
        assert_eq!(
            (&report["centroids"][near], &report["centroids"][1 - near]),
            (&json!([1.0, 0.002]), &json!([102.0, -52.0]))
        );
        assert_eq!((&report["sizes"], &report["security"]), (&json!([3, 3]), &json!("passive")));
        assert_eq!(
            scratch.text("a"),
            format!("row,cluster\n2,{0}\n3,{1}\n5,{0}\n", near + 1, 2 - near)
        );
        let shapes = scratch.ok("python3 -c \"import xml.dom.minidom as x; print(len(x.parse('p.svg').getElementsByTagName('circle')))\"");
        assert_eq!(shapes, "8\n");
    }
}

#[test]
fn a_group_computes_with_a_party_that_has_no_table() {
    let meeting = Meeting::new(3);
    write_blobs(&meeting.scratch);
    let run = |commands: [&str; 3], status| {
        let parties = [("alice", "--input alice.csv"), ("bob", "--input bob.csv"), ("carol", "")]
            .into_iter()
            .zip(commands);
        let start = |((name, input), command)| {
            meeting.scratch.start(&format!(
                "biprime compute {command} {} {input} --timeout 5 --json",
                Meeting::party(name)
            ))
        };
        parties
            .map(start)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|party| party.finish().expect(status, &[]).json())
            .collect::<Vec<_>>()
    };
    assert!(
        run(["stats"; 3], 0)
            .iter()
            .all(|report| report["columns"]["x"]["sum"] == 309 && report["contributors"] == 2)
    );
    let kmeans = "kmeans --k 2 --init centres.csv";
    assert!(
        run([kmeans, &format!("{kmeans} --labels b"), kmeans], 0)
            .iter()
            .all(|report| report["centroids"][1] == json!([102.0, -52.0]))
    );
    assert_eq!(meeting.scratch.text("b"), "row,cluster\n2,2\n3,1\n4,2\n");
    assert!(
        run([kmeans, kmeans, &format!("{kmeans} --hide-assignments")], 2)[0]["error"]
            .to_string()
            .contains("--hide-assignments")
    );
}

#[test]
fn the_uci_files_are_read_as_they_are() {
    let data = project().join("../shared/data");
    if !data.exists() {
        return skipped("the UCI tables, since ../shared/data is absent");
    }
    for (file, rows, columns, first_sum) in [
        ("uci-iris/iris.data", 150, 4, 876.5),
        ("uci-synthetic-control/synthetic_control.data", 600, 60, 18012.6711),
    ] {
        let found = stats(&Scratch::new(), &format!("--input '{}'", data.join(file).display()));
        assert_eq!(
            (&found[0], found[1].as_object().unwrap().len(), &found[1]["1"]["sum"]),
            (&json!(rows), columns, &json!(first_sum))
        );
    }
}

#[test]
fn the_examples_decrypt_and_make_a_signature_that_py_ecc_accepts() {
    let examples = std::path::Path::new(env!("CARGO_BIN_EXE_biprime")).with_file_name("examples");
    let python = project().join("target/python/bin/python");
    if !examples.join("bls").exists() || !python.exists() {
        return skipped("the examples, which ./check builds");
    }
    let scratch = Scratch::new();
    assert!(scratch.ok(&format!("'{}'/elgamal", examples.display())).contains("a session key"));
    let verify = "import sys; from py_ecc.bls import G2Basic; key, signature = map(bytes.fromhex, sys.stdin.read().split())
print(*(G2Basic.Verify(key, message, signature) for message in (b\"hello\", b\"other\")))";
    assert_eq!(
        scratch.ok(&format!(
            "'{}'/bls hello | '{}' -c '{verify}'",
            examples.display(),
            python.display()
        )),
        "True False\n"
    );
}
