//! `retire` erases a share only when its successor is known to be safe.

use std::time::Duration;

use biprime::ErrorReason::{Damaged, InvalidInput, Locked, NotReplaced, WrongKey, WrongKindOfFile};
use biprime::{Group, Handover, Identity, KeyFolder, Member, Progress, Retirement, Share};

use crate::formats::reseal;
use crate::handover::{answering, handover, holders, holders_with_key, refresh, together};
use crate::harness::{QUORUM, Running, Scratch, all_end, skipped};

const KEPT: &str = "1/party-1.share is kept";

/// Epochs 1 and 2 of one key. Shares 1 and 2 took part in the refresh.
fn two_epochs(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "openssl genrsa -out key.pem 512; age-keygen -o age.key
         biprime import --key key.pem --insecure-size --out 1
         biprime refresh --local --share 1/party-1.share --share 1/party-2.share --out 2 {options}"
    ));
    scratch
}

fn retire(replaced_by: &str) -> String {
    format!("biprime retire 1/party-1.share --replaced-by {replaced_by}/key.json")
}

#[test]
fn a_share_is_overwritten_and_removed_even_by_a_much_later_epoch() {
    let scratch = two_epochs("");
    scratch.ok("for i in 2 3; do
             biprime refresh --local --share $i/party-2.share --share $i/party-3.share --out $((i + 1))
         done
         rm -r 2 3; ln 1/party-1.share link; sed -i 's/$/\\r/' 4/saved.txt");
    scratch.run(&retire("4")).expect(0, &["nothing is revoked"]);
    assert!(!scratch.path("1/party-1.share").exists());
    assert!(scratch.read("link").iter().all(|&byte| byte == 0));

    // This share took part in nothing, although good new shares lie there.
    let bystander = "biprime retire 1/party-3.share --replaced-by 4/key.json";
    scratch.refused_as(NotReplaced, bystander, &["is kept", "--confirmed"]);
    scratch.ok(&format!("{bystander} --confirmed"));
}

#[test]
fn a_damaged_successor_keeps_the_old_share() {
    let scratch = two_epochs("");
    let good = scratch.text("2/party-1.share");
    let wrong_secret = reseal(&good, |fields| fields["secret"] = "1234".into());
    for damaged in [&good[..good.len() / 2], "", &wrong_secret, &scratch.text("1/party-1.share")] {
        scratch.write("2/party-1.share", damaged);
        for option in ["", "--confirmed"] {
            scratch.refused(&format!("{} {option}", retire("2")), &[KEPT, "2/party-1.share"]);
        }
    }
    scratch.write("2/party-1.share", good.replace('\n', "\r\n"));
    scratch.ok(&retire("2"));
}

#[test]
fn a_locked_successor_is_known_to_be_whole_without_its_key() {
    let scratch = two_epochs("--recipient $(age-keygen -y age.key)");
    scratch.ok("cp 2/party-3.share whole; truncate -s -1 2/party-3.share");
    scratch.refused_as(Locked, &retire("2"), &[KEPT, "2/party-3.share"]);
    scratch.ok(&format!("mv whole 2/party-3.share; {}", retire("2")));
}

#[test]
fn a_holder_whose_new_share_is_elsewhere_must_confirm_it() {
    let scratch = two_epochs("");
    scratch.ok("mkdir stick; mv 2/*.share stick; sed -i /^file/d 2/saved.txt");
    scratch.refused_as(NotReplaced, &retire("2"), &[KEPT, "no longer beside", "--confirmed"]);
    scratch.ok("cp stick/party-2.share 2/party-1.share");
    scratch.refused_as(Damaged, &retire("2"), &[KEPT, "the share of party 2"]);
    scratch.ok(&format!("rm 2/party-1.share; {} --confirmed", retire("2")));
}

#[test]
fn a_hash_in_the_receipt_vouches_only_with_its_signature() {
    let scratch = two_epochs("");
    scratch.ok("hash() { sha256sum 2/party-1.share | cut -c1-64; }
         old=$(hash); echo junk > 2/party-1.share; sed -i s/$old/$(hash)/ 2/saved.txt");
    scratch.refused_as(WrongKindOfFile, &retire("2"), &[KEPT, "2/party-1.share"]);
}

#[test]
fn a_folder_that_is_not_from_this_holders_own_run_erases_nothing() {
    let scratch = two_epochs("");
    // A real epoch with good shares, as convincing as any forgery, but made without share 1.
    scratch
        .ok("biprime refresh --local --share 1/party-2.share --share 1/party-3.share --out other");
    scratch.refused_as(NotReplaced, &retire("other"), &[KEPT, "--confirmed"]);

    let sharing = |folder: &str| {
        let report = scratch.json(&format!("biprime info {folder}/key.json"));
        report["sharing"].as_str().unwrap().to_owned()
    };
    let own_receipt = scratch.text("2/saved.txt");
    let renamed = own_receipt.replace(&sharing("2"), &sharing("other"));
    let foreign_receipt = scratch.text("other/saved.txt");
    let from = |text: &str, word: &str| text[text.find(word).unwrap()..].to_owned();
    // The forger's own key, named as an heir of the holder's genuine handover.
    let forger = from(&foreign_receipt, "\nmark ")[6..70].to_owned();
    let adopted = own_receipt.replacen(&sharing("2"), &sharing("other"), 1).replacen(
        "\nheir ",
        &format!("\nheir {forger}\nheir "),
        1,
    );
    for receipt in [
        own_receipt.clone(),
        renamed,
        foreign_receipt.clone() + &from(&own_receipt, "\nhandover "),
        adopted + &from(&foreign_receipt, "\nhandover "),
        format!("biprime handover receipt, version 1\nSharing {0}\n{0}\n", sharing("other")),
    ] {
        scratch.write("other/saved.txt", receipt);
        scratch.refused_as(NotReplaced, &retire("other"), &[KEPT, "--confirmed"]);
    }

    // The share's own sharing, under a later number.
    let later = reseal(&scratch.text("1/key.json"), |record| record["epoch"] = 99.into());
    scratch.write("key.json", later);
    scratch.refused_as(
        NotReplaced,
        &format!("{} --confirmed", retire(".")),
        &[KEPT, "the very sharing"],
    );
    scratch.copy_fixture("handover-v1", "stranger");
    scratch.refused_as(
        WrongKey,
        &format!("{} --confirmed", retire("stranger")),
        &[KEPT, "another key"],
    );
    let swapped = reseal(&scratch.text("2/key.json"), |fields| {
        fields["check_values"].as_array_mut().unwrap().swap(0, 2)
    });
    scratch.ok("mkdir false");
    scratch.write("false/key.json", swapped);
    scratch.refused_as(Damaged, &format!("{} --confirmed", retire("false")), &[KEPT, "do not fit"]);
}

#[test]
fn a_finished_handover_is_not_undone_by_swapped_arguments() {
    let scratch = two_epochs("");
    let backwards = "biprime retire 2/party-1.share --replaced-by 1/key.json --confirmed";
    scratch.refused_as(NotReplaced, backwards, &["not of a later one", "its handover succeeded"]);

    // A failed run and its repetition have the same epoch.
    scratch
        .ok("biprime refresh --local --share 1/party-1.share --share 1/party-2.share --out failed
         rm failed/saved.txt; ln -s 2/party-1.share link; truncate -s 9 2/saved.txt");
    for share in ["2/party-1.share", "link"] {
        let swapped = format!("biprime retire {share} --replaced-by failed/key.json --confirmed");
        scratch.refused_as(NotReplaced, &swapped, &["its handover succeeded"]);
    }
    let stray = "biprime retire failed/party-1.share --replaced-by 2/key.json --confirmed";
    scratch.ok("rm 2/*.share");
    assert!(answering(&scratch, "n", stray).expect(1, &[]).stdout.contains("none was checked"));
}

#[test]
fn of_two_finished_handovers_only_the_earlier_or_a_rival_may_go() {
    let scratch = two_epochs("");
    scratch
        .ok("biprime refresh --local --share 1/party-1.share --share 1/party-2.share --out rival
                biprime refresh --local --share 2/party-1.share --share 2/party-2.share --out 3");
    let later = "biprime retire 3/party-1.share --replaced-by 2/key.json --confirmed";
    scratch.refused_as(NotReplaced, later, &["its handover succeeded"]);
    let rival = "biprime retire rival/party-1.share --replaced-by 2/key.json";
    scratch.refused_as(NotReplaced, rival, &["--confirmed"]);
    scratch.ok(&format!("{rival} --confirmed"));
}

#[test]
fn a_plain_retirement_needs_no_caution_and_only_a_file_is_retired() {
    let scratch = two_epochs("");
    for stream in ["-", "<(cat 1/party-1.share)"] {
        let retire = format!("< 1/party-1.share biprime retire {stream} --replaced-by 2/key.json");
        scratch.refused_as(InvalidInput, &retire, &["only a regular file"]);
    }
    let [share, record] = ["1/party-1.share", "2/key.json"].map(|name| scratch.path(name));
    let caution = |confirmed| {
        let checked = Retirement::check(&share, &record, &Default::default(), None, confirmed);
        checked.map(|it| it.caution().map(String::from)).map_err(|error| error.reason())
    };
    assert_eq!(caution(false), Ok(None));
    // The holder's word stands in for the receipt and the new share.
    scratch.ok("rm 2/*.share; sed -i '1s/version 2/version 99/' 2/saved.txt");
    assert!(caution(false).is_err());
    assert_eq!(caution(true), Ok(None));
    biprime::retire(&share, &record, &Default::default(), true).unwrap();
    assert!(!share.exists());
}

#[test]
fn a_holder_who_brought_no_share_retires_it_by_their_identity() {
    let meeting = holders_with_key();
    let scratch = &meeting.scratch;
    let commands = refresh("NAME", "2", "--absent carol").map(|command| {
        let command = command.replace("refresh", "reshare");
        command.replace("--share carol/party-3.share", "--key carol/key.json")
    });
    all_end(together(scratch, commands), 0, &[]);
    let retire = "biprime retire carol/party-3.share --replaced-by carol2/key.json";
    scratch.refused_as(NotReplaced, retire, &["--identity"]);
    scratch.refused_as(NotReplaced, &format!("{retire} --identity alice.identity"), &["is kept"]);

    // Her identity has signed this handover, which says nothing of another sharing of the key.
    scratch.ok(
        "biprime refresh --local --share alice/party-1.share --share bob/party-2.share --out aside",
    );
    let aside =
        reseal(&scratch.text("aside/party-3.share"), |share| share["key"]["epoch"] = 1.into());
    scratch.write("aside.share", aside);
    let unrelated = "biprime retire aside.share --replaced-by carol2/key.json";
    scratch.refused_as(
        NotReplaced,
        &format!("{unrelated} --identity carol.identity"),
        &["is kept", "--confirmed"],
    );

    scratch.ok(&format!("{retire} --identity carol.identity"));
}

/// Carol's files cannot be named, after Alice and Bob have named theirs.
#[test]
fn the_quorum_that_a_failed_refresh_leaves_can_be_retired() {
    let meeting = holders_with_key();
    let scratch = &meeting.scratch;
    let [alice, bob, _] = refresh("NAME", "2", "").map(|command| command + " --timeout 20");
    let others = [alice, bob].map(|command| scratch.start(&command));
    let group = Group::load(scratch.path("old.toml")).unwrap();
    let share = Share::load(scratch.path("carol/party-3.share"), &Default::default()).unwrap();
    let identity = Identity::load(scratch.path("carol.identity"), &Default::default()).unwrap();
    let plan = Handover::new(share.record().clone(), &group, &[], group.clone(), None).unwrap();
    let folder = KeyFolder::prepare(scratch.path("carol2")).unwrap();
    let spoil = |progress| {
        if progress == Progress::Saving {
            scratch.write("carol2/ceremony.json", "in the way");
            // So that the others hear her at the last barrier before she fails.
            std::thread::sleep(Duration::from_millis(300));
        }
    };
    let carol = Member::new(group, identity).unwrap();
    carol.reshare(&plan, Some(&share), folder, spoil).unwrap_err();
    let advice = ["may still be a quorum", "biprime retire", "--confirmed"];
    all_end(others.map(Running::finish), 3, &advice);
    let strays = "--share alice2/party-1.share --share bob2/party-2.share";
    scratch.sign_and_verify(strays, "alice/public.pem");
    scratch.refused_as(
        NotReplaced,
        "biprime retire alice/party-1.share --replaced-by alice2/key.json",
        &["kept"],
    );

    all_end(together(scratch, refresh("NAME", "3", "")), 0, &[]);
    for (stray, in_use) in [("alice2/party-1.share", "alice"), ("bob2/party-2.share", "bob3")] {
        let retire = format!("biprime retire {stray} --replaced-by {in_use}/key.json");
        scratch.refused_as(NotReplaced, &retire, &["not of a later one", "--confirmed"]);
        scratch.ok(&format!("{retire} --confirmed"));
        assert!(!scratch.path(stray).exists());
    }
}

#[test]
fn a_share_that_outlived_a_crash_gives_back_its_folder() {
    let scratch = two_epochs("--recipient $(age-keygen -y age.key)");
    scratch.ok("mkdir crashed; cp 2/party-1.share crashed
         public='biprime public --key crashed/party-1.share --age-identity age.key'
         $public --format record --out crashed/key.json; $public --out crashed/public.pem
         cmp crashed/key.json 2/key.json; cmp crashed/public.pem 2/public.pem");
    let share =
        reseal(&scratch.text("1/party-1.share"), |fields| fields["key"]["epoch"] = 7.into());
    scratch.write("wrong", reseal(&share, |fields| fields["secret"] = "1234".into()));
    scratch.refused_as(Damaged, "biprime public --key wrong --format record", &["does not match"]);
}

#[test]
fn read_only_shares_and_folders_are_read_and_retired() {
    let scratch = two_epochs("");
    scratch.copy_fixture("use-v1/ca", "ca");
    // Permissions do not bind root, unless it gives up these capabilities.
    let as_user = match scratch.ok("id -u").trim() {
        "0" => "setpriv --bounding-set -dac_override,-dac_read_search",
        _ => "",
    };
    scratch.ok("ln -s 1/party-2.share link; chmod -R a-w 1 2 ca");
    if scratch.run(&format!("{as_user} sh -c '! touch 1/x'")).status != Some(0) {
        return skipped("read-only folders, since this user can write anywhere");
    }
    scratch.ok(&format!(
        "{as_user} biprime sign --share 1/party-1.share --share link --in message --out signature
         {as_user} biprime ca status --dir ca
         {as_user} {}
         {as_user} biprime retire link --replaced-by 2/key.json",
        retire("2")
    ));
    assert_eq!(scratch.list("1"), ["key.json", "party-3.share", "public.pem"]);
    assert!(!scratch.path("link").is_symlink());
    assert!(scratch.path("1").metadata().unwrap().permissions().readonly());
    scratch.ok("chmod -R u+w .");
}

#[test]
fn after_a_crash_no_old_share_can_be_retired_unless_the_new_quorum_signs() {
    for milliseconds in [0, 60, 150, 250, 400] {
        let meeting = holders();
        let scratch = &meeting.scratch;
        let [alice, carol, dave, erin] = handover(&meeting)
            .map(|command| scratch.start(&command.replace("--timeout 5", "--timeout 2")));
        std::thread::sleep(Duration::from_millis(milliseconds));
        drop(erin);
        for party in [alice, carol, dave] {
            assert!(matches!(party.finish().status, Some(0 | 3)));
        }
        scratch.sign_and_verify(QUORUM, "keys/public.pem");
        if scratch.run("biprime retire keys/party-1.share --replaced-by alice/key.json").status
            == Some(0)
        {
            scratch.sign_and_verify(
                "--share erin/party-3.share --share dave/party-1.share",
                "keys/public.pem",
            );
        }
    }
}
