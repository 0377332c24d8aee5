//! Tables of text, and workbooks.

use std::io::{Cursor, Write};

use biprime::compute::{Points, Summary, TableOptions};
use zip::write::SimpleFileOptions;

use super::in_file;

const XLSX: [(&str, &str); 4] = [
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="r" Target="xl/workbook.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>"#,
    ),
    ("xl/workbook.xml", r#"<workbook><sheets><sheet name="a" r:id="r"/></sheets></workbook>"#),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="r" Target="worksheets/a.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>"#,
    ),
    ("xl/styles.xml", r#"<styleSheet><cellXfs><xf/><xf numFmtId="14"/></cellXfs></styleSheet>"#),
];

const ODS: [(&str, &str); 2] = [
    ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
    ("META-INF/manifest.xml", "<manifest:manifest/>"),
];

pub fn table(bytes: &[u8]) -> bool {
    in_file(bytes, |path| {
        let options = TableOptions::default();
        Points::read(path, &options).is_ok() | Summary::read(path, &options).is_ok()
    })
}

/// A sheet's XML is put into an archive, since changes to an archive would fail its checksums.
pub fn workbook(bytes: &[u8]) -> bool {
    match bytes {
        [b'<', b'w', ..] => table(&archive(&XLSX, "xl/worksheets/a.xml", bytes)),
        [b'<', b'o', ..] => table(&archive(&ODS, "content.xml", bytes)),
        _ => (bytes.starts_with(b"PK") || bytes.starts_with(b"\xd0\xcf")) && table(bytes),
    }
}

fn archive(others: &[(&str, &str)], name: &str, sheet: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let others = others.iter().map(|(name, text)| (*name, text.as_bytes()));
    for (name, contents) in others.chain([(name, sheet)]) {
        archive.start_file(name, stored).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
