//! What tallies and studies print with `--json`.

use super::fields::Fields;
use crate::harness::Scratch;

#[test]
fn tallies_keep_their_fields() {
    let mut fields = Fields::default();
    for (question, values) in [("--choices yes,no", ["yes", "no"]), ("--range 0..9", ["2", "7"])] {
        let scratch = Scratch::new();
        scratch.copy_fixture("tally-v1", "keys");
        scratch.ok("rm keys/*.journal; mkdir entries; echo spoilt > entries/spoilt");
        fields.run(&scratch, "tally new", &format!("--key keys/key.json {question} --out tally"));
        for value in values {
            fields.run(&scratch, "tally enter", &format!("tally {value} --out entries/{value}"));
        }
        // Its exit status tells of the spoilt entry.
        fields.add("tally check", &scratch.run("biprime tally check tally entries --json").json());
        let request = "biprime tally close tally entries --key keys/key.json --request job";
        fields.add("tally close --request", &scratch.json(request));
        let shares = "--share keys/party-1.share --share keys/party-2.share";
        fields.run(&scratch, "tally close", &format!("tally entries {shares} --out result"));
        fields.run(&scratch, "tally verify", "tally result entries");
    }
    fields.expect_kept("json-tally.txt");
}

#[test]
fn studies_keep_their_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    scratch.ok(
        "for name in s1 s2 s3 acme bolt; do biprime identity new --name $name --out $name; done
                biprime group new s1.card s2.card s3.card --out servers.toml",
    );
    let design = "--group servers.toml --owner acme.card bolt.card --least-rows 2 --out pay.study \
                  --column pay:decimal:0..99 --column gender:F,M,X \
                  --query 'count,sum,mean,sd,median pay by gender'";
    fields.run(&scratch, "study new", design);
    scratch.write("table.csv", "gender,pay\nF,52\nM,61\nM,87\nF,58\n");
    for owner in ["acme", "bolt"] {
        let options =
            format!("pay.study table.csv --identity {owner}.identity --out {owner}.submission");
        fields.run(&scratch, "study submit", &options);
    }
    let run = "pay.study *.submission --identity s1.identity --identity s2.identity --identity s3.identity";
    fields.run(&scratch, "study run --check", run);
    fields.run(&scratch, "study run", &format!("{run} --out results"));
    fields.expect_kept("json-study.txt");
}
