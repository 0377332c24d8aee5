//! What people type. The first line says what it is, and the others are its values.

use std::sync::LazyLock;

use biprime::ca::{Authority, Founding, Issuance, Profile, Revoking};
use biprime::compute::{Design, Study};
use biprime::tally::{Tally, TallyOptions};
use biprime::{Card, Identity, KeyRecord, Protection, Result};

use super::foreign::PAILLIER;
use super::{SHARE, authority, fixture, in_file};

static STUDY: LazyLock<Study> =
    LazyLock::new(|| Study::load(fixture("study-v1/pay.study")).unwrap());

static OWNERS: LazyLock<[Card; 2]> =
    LazyLock::new(|| ["a", "b"].map(|name| Identity::generate(name, None).unwrap().card().clone()));

static COUNTER: LazyLock<KeyRecord> =
    LazyLock::new(|| KeyRecord::load(fixture("tally-v1/key.json")).unwrap());

pub fn text(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    match Vec::from_iter(text.lines())[..] {
        ["study", query, ref columns @ ..] => {
            Design::new(STUDY.servers()).table(&*OWNERS, columns).query(query).finish().is_ok()
        }
        ["amount", range, amount] => enter(range, amount).is_ok(),
        ["number", number] => PAILLIER.encrypt(number).is_ok(),
        ["party", name, address] => Identity::generate(name, Some(address)).is_ok(),
        ["recipient", recipient] => Protection::recipients(&[recipient]).is_ok(),
        ["authority", subject, url] => in_file(&[], |path| {
            let mut founding = Founding::default();
            (founding.subject, founding.crl_url) = (subject.into(), Some(url.into()));
            founding.days = Some(1);
            Authority::found(path.with_file_name("ca"), SHARE.record(), &founding).is_ok()
        }),
        ["revocation", serial, date] => in_file(&[], |path| {
            let mut revoking = Revoking::default();
            (revoking.date, revoking.allows_unknown) = (Some(date.into()), true);
            authority::new_beside(path).revoke_serial(serial, &revoking).is_ok()
        }),
        ["certificate", name, permitted, policy, start] => {
            in_file(include_bytes!("../samples/authority/request.der"), |path| {
                let mut issuance = Issuance::default();
                (issuance.profile, issuance.days) = (Profile::Intermediate, 30);
                (issuance.names, issuance.permitted) = (vec![name.into()], vec![permitted.into()]);
                (issuance.policies, issuance.not_before) =
                    (vec![policy.into()], Some(start.into()));
                authority::new_beside(path).issue(SHARE.record(), path, &issuance).is_ok()
            })
        }
        _ => false,
    }
}

fn enter(range: &str, amount: &str) -> Result<()> {
    let tally = Tally::new(&COUNTER, &TallyOptions::range(range)?)?;
    tally.describe();
    tally.enter(amount, None).map(drop)
}
