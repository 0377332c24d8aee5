//! What an SSH client signs to log in: RFC 4252, section 7. We make none, but one must not pass
//! for a file.

use super::ssh_signature::take_string;
use super::{Description, Kind, Recognised, RequestKind, Subject, WARNING};

const USERAUTH_REQUEST: u8 = 50;

struct Login<'a> {
    user: &'a [u8],
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let mut rest = subject.bytes()?;
    let _session = take_string(&mut rest)?;
    let mut rest = rest.strip_prefix(&[USERAUTH_REQUEST])?;
    let user = take_string(&mut rest)?;
    take_string(&mut rest)?.starts_with(b"ssh-").then(|| Box::new(Login { user }) as _)
}

impl Kind for Login<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::SshLogin
    }

    fn is_exact(&self) -> bool {
        false
    }

    fn describe(&self) -> Description {
        vec![
            ("sign", "a login to an SSH server".into()),
            ("as the user", String::from_utf8_lossy(self.user).into()),
            (WARNING, "it lets the requester into a server that trusts this key".into()),
        ]
    }
}
