//! Three servers in this process, and the built module as a program sees it.

use std::net::TcpListener;
use std::path::Path;
use std::ptr::null_mut;

use biprime::service::{ClientConfig, Policy, Server, ServerOptions};
use biprime::*;
use cryptoki_sys::*;
use openssl::pkey::{PKey, Public};

pub const PIN: &str = "pässword";

/// Slot 0 signs, slot 1 decrypts, and slot 2 signs with slot 0's key behind a PIN. The file
/// of slot 3 is no client's.
pub struct World {
    pub keys: [PKey<Public>; 2],
    pub servers: Vec<Server>,
    pub library: libloading::Library,
    folder: tempfile::TempDir,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = KeyOptions::default().bits(2048).security(Security::Passive);
        let keys = [Usage::Sign, Usage::Decrypt]
            .map(|usage| Local::new(3).generate(&options.clone().usage(usage), |_| {}).unwrap());
        let sockets = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = sockets.map(|socket| socket.local_addr().unwrap().to_string());
        let identities =
            addresses.each_ref().map(|address| Identity::generate(address, Some(address)).unwrap());
        let group = Group::new(identities.iter().map(|identity| identity.card().clone()).collect())
            .unwrap();

        let app = Identity::generate("app", None).unwrap();
        app.save(folder.path().join("plain"), &Protection::none()).unwrap();
        app.save(
            folder.path().join("locked"),
            &Protection::passphrase(Passphrase::new(PIN).unwrap()),
        )
        .unwrap();
        let client = |(slot, (key, identity)): (usize, (usize, &str))| {
            let file = folder.path().join(format!("{slot}.toml"));
            let config = ClientConfig::new(
                group.clone(),
                keys[key].record.clone(),
                folder.path().join(identity),
            );
            config.unwrap().save(&file).map(|()| file).unwrap()
        };
        let files = [(0, "plain.identity"), (1, "plain.identity"), (0, "locked.identity")]
            .into_iter()
            .enumerate()
            .map(client)
            .chain([folder.path().join("plain.card")]);
        unsafe { std::env::set_var("BIPRIME_CLIENT", std::env::join_paths(files).unwrap()) };

        let serve = |(index, identity): (usize, Identity)| {
            let options = ServerOptions::new(&group, identity)
                .unwrap()
                .audit_log(folder.path().join(format!("{index}.log")));
            let shares = keys.iter().map(|key| key.shares[index].clone()).collect();
            Server::start(&options, shares, Policy::default().allow(app.card().clone())).unwrap()
        };
        let servers = identities.into_iter().enumerate().map(serve).collect();
        let file = std::env::current_exe()
            .unwrap()
            .with_file_name(libloading::library_filename("biprime_pkcs11"));
        let keys = keys
            .each_ref()
            .map(|key| PKey::public_key_from_der(&key.record.public_key().to_der()).unwrap());
        Self {
            keys,
            servers,
            library: unsafe { libloading::Library::new(Path::new(&file)) }.unwrap(),
            folder,
        }
    }

    /// How many requests have reached the servers.
    pub fn requests(&self) -> usize {
        let log = |index| {
            std::fs::read_to_string(self.folder.path().join(format!("{index}.log"))).unwrap()
        };
        (0..3).map(|index| log(index).lines().count() - 1).sum()
    }

    pub fn functions(&self) -> &'static CK_FUNCTION_LIST_3_0 {
        type GetInterface = unsafe extern "C" fn(
            *mut u8,
            *mut CK_VERSION,
            *mut *mut CK_INTERFACE,
            CK_FLAGS,
        ) -> CK_RV;
        let mut interface = null_mut();
        unsafe {
            assert_eq!(
                self.library.get::<GetInterface>("C_GetInterface").unwrap()(
                    null_mut(),
                    null_mut(),
                    &mut interface,
                    0
                ),
                CKR_OK
            );
            &*(*interface).pFunctionList.cast()
        }
    }
}
