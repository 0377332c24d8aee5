//! The fuzzer's readers, on its seeds and on all that it has found.

#[path = "../fuzz/readers.rs"]
pub mod readers;

use std::fs;

use crate::harness::project;

#[test]
fn each_reader_accepts_its_seeds_but_no_half_of_a_document() {
    let seeds = fs::read_to_string(project().join("fuzz/seeds")).unwrap();
    assert_eq!(seeds.lines().count(), readers::READERS.len());
    for (name, files) in seeds.lines().map(|line| line.split_once(' ').unwrap()) {
        for file in files.split(' ') {
            let bytes = fs::read(project().join(file)).unwrap();
            let read = readers::named(name);
            assert!(read(&bytes), "{file}");
            let is_stream = ["frames", "table", "other"].contains(&name);
            assert!(is_stream || !read(&bytes[..bytes.len() / 2]), "half of {file}");
        }
    }
}

#[test]
fn nothing_that_was_found_makes_a_reader_panic() {
    let mut count = 0;
    for folder in fs::read_dir(project().join("fuzz/inputs")).unwrap().map(Result::unwrap) {
        let read = readers::named(folder.file_name().to_str().unwrap());
        for file in fs::read_dir(folder.path()).unwrap() {
            read(&fs::read(file.unwrap().path()).unwrap());
            count += 1;
        }
    }
    assert!(count >= 3);
}
