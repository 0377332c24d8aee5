//! Keys on the file systems of USB sticks, mounted through FUSE.

use crate::harness::{Scratch, skipped};

/// A key's life, with every file on the stick.
const LIFE: &str = "cd stick
    biprime identity new --name alice --out alice
    biprime keygen --local --bits 512 --insecure-size --security passive --out 1
    biprime refresh --local --share 1/party-1.share --share 1/party-2.share --out 2
    biprime retire 1/party-1.share --replaced-by 2/key.json
    for again in 1 2; do biprime sign --key 2/key.json --in ../message --request job; done
    for n in 1 3; do biprime approve job --share 2/party-$n.share --yes --out $n.partial; done
    biprime combine job 1.partial 3.partial --key 2/key.json --out signature
    openssl dgst -sha256 -verify 1/public.pem -signature signature ../message
    cp alice.identity ../before
    if biprime identity new --name bob --out alice; then exit 9; fi
    cmp alice.identity ../before
    find . -name '.biprime-*' -o -name party-1.share > ../left";

fn live_on(name: &str, format: &str, mount: &str) {
    let scratch = Scratch::new();
    scratch.write("mount", format!("{mount}\ntrap 'cd /; umount -l \"$here\"/stick' EXIT\n"));
    scratch.write("life", LIFE);
    let mounted = |script: &str| format!("here=$PWD unshare -m bash -ec '. ./mount; {script}'");
    let ready = format!("mkdir stick; truncate -s 16M image; {format} image; {}", mounted("true"));
    if scratch.run(&ready).status != Some(0) {
        return skipped(&format!("{name}, since this machine cannot mount it"));
    }
    let warnings = ["the file system of 1 keeps no permissions", "0777", "alice.identity exists"];
    scratch.run(&mounted(". ./life")).expect(0, &warnings);
    assert_eq!(scratch.text("left"), "./2/party-1.share\n");
}

#[test]
fn a_key_lives_on_exfat() {
    live_on("exFAT", "mkfs.exfat", "mount -o loop -t exfat-fuse image stick");
}

#[test]
fn a_key_lives_on_ntfs() {
    live_on("NTFS", "mkntfs -qFf", "ntfs-3g image stick");
}

#[test]
fn an_ordinary_disk_gives_no_such_warning() {
    let made = Scratch::new().run("umask 0; biprime identity new --name a --out a").expect(0, &[]);
    assert_eq!(made.stderr, "");
}
