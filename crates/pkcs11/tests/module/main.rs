//! The module through its C interface, against the standard's rules and OpenSSL's verdicts.

#![allow(clippy::unwrap_used, unsafe_code, clippy::undocumented_unsafe_blocks)]

mod world;

use std::ptr::{from_ref, null_mut};

use cryptoki_sys::*;
use openssl::encrypt::Encrypter;
use openssl::hash::{MessageDigest, hash};
use openssl::rsa::Padding;
use openssl::sign::{RsaPssSaltlen, Verifier};

use self::world::{PIN, World};

const PRIVATE_KEY: CK_OBJECT_HANDLE = 1;
const MESSAGE: &[u8] = b"a message";

macro_rules! call {
    ($world:expr, $function:ident($($argument:expr),*)) => {
        unsafe { $world.functions().$function.unwrap()($($argument),*) }
    };
}

// After the macro, which it uses.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod wiping;

mod public;

/// The module's state belongs to the process, so its parts cannot be tests of their own.
#[test]
fn the_module_keeps_to_the_standard() {
    let mut world = World::new();
    // As in a program in C.
    #[cfg(unix)]
    let _ = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    lists_and_initialisation(&world);
    attributes(&world);
    queries_reach_no_server(&world);
    signatures(&world);
    public::digests_and_randomness(&world);
    public::verification(&world);
    refusals(&world);
    decryption(&world);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    wiping::freed_memory_is_wiped(&world);
    pins(&world);
    threads_and_forks(&world);

    world.servers.truncate(1);
    assert_eq!(
        sign(&world, open(&world, 0), plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_DEVICE_ERROR)
    );
    assert_eq!(call!(world, C_Finalize(null_mut())), CKR_OK);
    assert_eq!(call!(world, C_CloseSession(1)), CKR_CRYPTOKI_NOT_INITIALIZED);
}

fn input<T>(data: &[T]) -> (*mut T, CK_ULONG) {
    (data.as_ptr().cast_mut(), data.len() as CK_ULONG)
}

fn plain(mechanism: CK_MECHANISM_TYPE) -> CK_MECHANISM {
    CK_MECHANISM { mechanism, pParameter: null_mut(), ulParameterLen: 0 }
}

fn with<T>(mechanism: CK_MECHANISM_TYPE, parameters: &T) -> CK_MECHANISM {
    CK_MECHANISM {
        mechanism,
        pParameter: from_ref(parameters).cast_mut().cast(),
        ulParameterLen: size_of::<T>() as CK_ULONG,
    }
}

fn open(world: &World, slot: CK_SLOT_ID) -> CK_SESSION_HANDLE {
    let mut session = 0;
    assert_eq!(
        call!(world, C_OpenSession(slot, CKF_SERIAL_SESSION, null_mut(), None, &mut session)),
        CKR_OK
    );
    session
}

fn checked(code: CK_RV) -> Result<(), CK_RV> {
    if code == CKR_OK { Ok(()) } else { Err(code) }
}

fn sign(
    world: &World,
    session: CK_SESSION_HANDLE,
    mut mechanism: CK_MECHANISM,
    data: &[u8],
) -> Result<Vec<u8>, CK_RV> {
    checked(call!(world, C_SignInit(session, &mut mechanism, PRIVATE_KEY)))?;
    let mut signature = vec![0; 300];
    let mut length = 300;
    let (data, data_length) = input(data);
    checked(call!(world, C_Sign(session, data, data_length, signature.as_mut_ptr(), &mut length)))?;
    Ok(signature[..length as usize].to_vec())
}

fn verifies(
    world: &World,
    digest: MessageDigest,
    salt: Option<CK_ULONG>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let mut verifier = Verifier::new(digest, &world.keys[0]).unwrap();
    if let Some(salt) = salt {
        verifier.set_rsa_padding(Padding::PKCS1_PSS).unwrap();
        verifier.set_rsa_pss_saltlen(RsaPssSaltlen::custom(salt as i32)).unwrap();
    }
    verifier.verify_oneshot(signature, message).unwrap()
}

fn signs_well(world: &World, session: CK_SESSION_HANDLE) -> bool {
    let signature = sign(world, session, plain(CKM_SHA256_RSA_PKCS), MESSAGE);
    signature
        .is_ok_and(|signature| verifies(world, MessageDigest::sha256(), None, MESSAGE, &signature))
}

fn lists_and_initialisation(world: &World) {
    let mut count = 1;
    let mut slots = [9; 3];
    let mut info = CK_INFO::default();
    assert_eq!(
        call!(world, C_GetSlotList(1, null_mut(), &mut count)),
        CKR_CRYPTOKI_NOT_INITIALIZED
    );
    // As GnuTLS does.
    let flags = CKF_OS_LOCKING_OK | CKF_LIBRARY_CANT_CREATE_OS_THREADS;
    let mut arguments = CK_C_INITIALIZE_ARGS { flags, ..Default::default() };
    assert_eq!(call!(world, C_Initialize((&raw mut arguments).cast())), CKR_OK);
    assert_eq!(call!(world, C_Initialize(null_mut())), CKR_CRYPTOKI_ALREADY_INITIALIZED);
    assert_eq!(
        (call!(world, C_GetSlotList(1, slots.as_mut_ptr(), &mut count)), count),
        (CKR_BUFFER_TOO_SMALL, 3)
    );
    assert_eq!(
        (call!(world, C_GetSlotList(1, slots.as_mut_ptr(), &mut count)), slots),
        (CKR_OK, [0, 1, 2])
    );
    assert_eq!(call!(world, C_GetSlotList(1, null_mut(), null_mut())), CKR_ARGUMENTS_BAD);
    assert_eq!((call!(world, C_GetSlotList(0, null_mut(), &mut count)), count), (CKR_OK, 4));
    let token_info = |slot| call!(world, C_GetTokenInfo(slot, &mut CK_TOKEN_INFO::default()));
    assert_eq!([3, 4].map(token_info), [CKR_TOKEN_NOT_PRESENT, CKR_SLOT_ID_INVALID]);
    assert_eq!(call!(world, C_GetTokenInfo(0, null_mut())), CKR_ARGUMENTS_BAD);
    assert_eq!(call!(world, C_DestroyObject(1, 1)), CKR_FUNCTION_NOT_SUPPORTED);

    assert_eq!((call!(world, C_GetInfo(&mut info)), info.cryptokiVersion.major), (CKR_OK, 3));
    let mut old = null_mut();
    assert_eq!(call!(world, C_GetFunctionList(&mut old)), CKR_OK);
    assert_eq!(
        (unsafe { (*old).C_GetInfo.unwrap()(&mut info) }, info.cryptokiVersion.minor),
        (CKR_OK, 40)
    );
    assert_eq!((call!(world, C_GetInterfaceList(null_mut(), &mut count)), count), (CKR_OK, 2));
}

fn attributes(world: &World) {
    let session = open(world, 0);
    let mut buffers = [[0u8; 256]; 5];
    let asked =
        [(0x8000_1234, 256), (CKA_MODULUS, 256), (CKA_PRIME_1, 256), (CKA_LABEL, 3), (CKA_ID, 0)];
    let attribute =
        |((type_, length), buffer): ((CK_ULONG, CK_ULONG), &mut [u8; 256])| CK_ATTRIBUTE {
            type_,
            pValue: if length == 0 { null_mut() } else { buffer.as_mut_ptr().cast() },
            ulValueLen: length,
        };
    let mut template: Vec<CK_ATTRIBUTE> =
        asked.into_iter().zip(&mut buffers).map(attribute).collect();
    assert_eq!(
        call!(world, C_GetAttributeValue(session, PRIVATE_KEY, template.as_mut_ptr(), 5)),
        CKR_ATTRIBUTE_TYPE_INVALID
    );
    let none = CK_UNAVAILABLE_INFORMATION;
    assert!(template.iter().map(|attribute| attribute.ulValueLen).eq([none, 256, none, none, 20]));
    assert_eq!(
        call!(world, C_GetAttributeValue(session, PRIVATE_KEY, &mut template[2], 1)),
        CKR_ATTRIBUTE_SENSITIVE
    );
    assert_eq!(
        call!(world, C_GetAttributeValue(session, 99, &mut template[1], 1)),
        CKR_OBJECT_HANDLE_INVALID
    );

    let mut found = [0; 4];
    let mut count = 0;
    assert_eq!(call!(world, C_FindObjectsInit(session, &mut template[1], 1)), CKR_OK);
    assert_eq!(call!(world, C_FindObjectsInit(session, null_mut(), 0)), CKR_OPERATION_ACTIVE);
    assert_eq!(
        (call!(world, C_FindObjects(session, found.as_mut_ptr(), 4, &mut count)), count, found),
        (CKR_OK, 2, [1, 2, 0, 0])
    );
    assert_eq!(
        (call!(world, C_FindObjects(session, found.as_mut_ptr(), 4, &mut count)), count),
        (CKR_OK, 0)
    );
    assert_eq!(call!(world, C_FindObjectsFinal(session)), CKR_OK);
    assert_eq!(buffers[1].to_vec(), world.keys[0].rsa().unwrap().n().to_vec());
}

fn queries_reach_no_server(world: &World) {
    let (data, length) = input(MESSAGE);
    let mut signature = [0; 256];
    let sessions = [open(world, 0), open(world, 0)];
    let mut finish = |in_parts: bool, is_query: bool, mut room| {
        let out = if is_query { null_mut() } else { signature.as_mut_ptr() };
        let code = match in_parts {
            false => call!(world, C_Sign(sessions[0], data, length, out, &mut room)),
            true => call!(world, C_SignFinal(sessions[1], out, &mut room)),
        };
        (
            code,
            room,
            verifies(
                world,
                MessageDigest::sha256(),
                None,
                MESSAGE,
                &std::mem::replace(&mut signature, [0; 256]),
            ),
        )
    };
    sessions.iter().for_each(|&session| {
        assert_eq!(
            call!(world, C_SignInit(session, &mut plain(CKM_SHA256_RSA_PKCS), PRIVATE_KEY)),
            CKR_OK
        )
    });
    assert_eq!(call!(world, C_SignUpdate(sessions[1], data, length)), CKR_OK);
    for in_parts in [false, true] {
        assert_eq!(finish(in_parts, true, 0), (CKR_OK, 256, false));
        assert_eq!(finish(in_parts, false, 255), (CKR_BUFFER_TOO_SMALL, 256, false));
    }
    assert_eq!(world.requests(), 0);
    for in_parts in [false, true] {
        assert_eq!(finish(in_parts, false, 256), (CKR_OK, 256, true));
        assert_eq!(finish(in_parts, false, 256).0, CKR_OPERATION_NOT_INITIALIZED);
    }
    assert!(world.requests() >= 4);
}

fn signatures(world: &World) {
    let session = open(world, 0);
    for (digest, pkcs1, pss, hash_kind, mgf) in [
        (
            MessageDigest::sha224(),
            CKM_SHA224_RSA_PKCS,
            CKM_SHA224_RSA_PKCS_PSS,
            CKM_SHA224,
            CKG_MGF1_SHA224,
        ),
        (
            MessageDigest::sha256(),
            CKM_SHA256_RSA_PKCS,
            CKM_SHA256_RSA_PKCS_PSS,
            CKM_SHA256,
            CKG_MGF1_SHA256,
        ),
        (
            MessageDigest::sha384(),
            CKM_SHA384_RSA_PKCS,
            CKM_SHA384_RSA_PKCS_PSS,
            CKM_SHA384,
            CKG_MGF1_SHA384,
        ),
        (
            MessageDigest::sha512(),
            CKM_SHA512_RSA_PKCS,
            CKM_SHA512_RSA_PKCS_PSS,
            CKM_SHA512,
            CKG_MGF1_SHA512,
        ),
    ] {
        let signature = sign(world, session, plain(pkcs1), MESSAGE).unwrap();
        assert!(verifies(world, digest, None, MESSAGE, &signature));
        let mut info = [0; 256];
        let length = world.keys[0]
            .rsa()
            .unwrap()
            .public_decrypt(&signature, &mut info, Padding::PKCS1)
            .unwrap();
        assert_eq!(sign(world, session, plain(CKM_RSA_PKCS), &info[..length]), Ok(signature));

        let longest = (256 - digest.size() - 2) as CK_ULONG;
        for salt in [0, 1, 32, longest] {
            let parameters = CK_RSA_PKCS_PSS_PARAMS { hashAlg: hash_kind, mgf, sLen: salt };
            for (kind, data) in
                [(pss, MESSAGE), (CKM_RSA_PKCS_PSS, &hash(digest, MESSAGE).unwrap())]
            {
                assert!(verifies(
                    world,
                    digest,
                    Some(salt),
                    MESSAGE,
                    &sign(world, session, with(kind, &parameters), data).unwrap()
                ));
            }
        }
        let parameters = CK_RSA_PKCS_PSS_PARAMS { hashAlg: hash_kind, mgf, sLen: longest + 1 };
        assert_eq!(
            sign(world, session, with(pss, &parameters), MESSAGE),
            Err(CKR_MECHANISM_PARAM_INVALID)
        );
    }

    // More than a request carries.
    let long = vec![7; 1_200_000];
    let mut signature = [0; 256];
    let mut length = 256;
    assert_eq!(
        call!(world, C_SignInit(session, &mut plain(CKM_SHA384_RSA_PKCS), PRIVATE_KEY)),
        CKR_OK
    );
    long.chunks(99_999).map(input).for_each(|(part, length)| {
        assert_eq!(call!(world, C_SignUpdate(session, part, length)), CKR_OK)
    });
    assert_eq!(call!(world, C_SignFinal(session, signature.as_mut_ptr(), &mut length)), CKR_OK);
    assert!(verifies(world, MessageDigest::sha384(), None, &long, &signature));
}

fn refusals(world: &World) {
    let session = open(world, 0);
    let sha1_info =
        [&[0x30, 0x21, 0x30, 9, 6, 5, 0x2b, 14, 3, 2, 0x1a, 5, 0, 4, 20][..], &[1; 20]].concat();
    let other_mask = CK_RSA_PKCS_PSS_PARAMS { hashAlg: CKM_SHA256, mgf: CKG_MGF1_SHA1, sLen: 0 };
    let same_mask = CK_RSA_PKCS_PSS_PARAMS { mgf: CKG_MGF1_SHA256, ..other_mask };
    for (mechanism, data, code) in [
        (plain(CKM_RSA_X_509), &[1; 256][..], CKR_MECHANISM_INVALID),
        (plain(CKM_RSA_PKCS), &[1; 36], CKR_DATA_INVALID),
        (plain(CKM_RSA_PKCS), &[1; 246], CKR_DATA_LEN_RANGE),
        (with(CKM_RSA_PKCS_PSS, &same_mask), &[1; 31], CKR_DATA_LEN_RANGE),
        (plain(CKM_RSA_PKCS), &sha1_info, CKR_FUNCTION_REJECTED),
        (plain(CKM_RSA_PKCS_PSS), &[1; 32], CKR_MECHANISM_PARAM_INVALID),
        (with(CKM_RSA_PKCS_PSS, &other_mask), &[1; 32], CKR_MECHANISM_PARAM_INVALID),
        (with(CKM_RSA_PKCS_PSS, &7u8), &[1; 32], CKR_MECHANISM_PARAM_INVALID),
    ] {
        assert_eq!(sign(world, session, mechanism, data), Err(code));
    }
    assert_eq!(
        sign(world, open(world, 1), plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_KEY_FUNCTION_NOT_PERMITTED)
    );
    assert_eq!(
        sign(world, 9999, plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_SESSION_HANDLE_INVALID)
    );

    let begin = || call!(world, C_SignInit(session, &mut plain(CKM_RSA_PKCS), PRIVATE_KEY));
    assert_eq!([begin(), begin()], [CKR_OK, CKR_OPERATION_ACTIVE]);
    assert_eq!([call!(world, C_SessionCancel(session, CKF_SIGN)), begin()], [CKR_OK; 2]);
    assert_eq!(call!(world, C_Sign(session, null_mut(), 5, null_mut(), &mut 0)), CKR_ARGUMENTS_BAD);
    assert!(signs_well(world, session));
}

fn decryption(world: &World) {
    let session = open(world, 1);
    let label = b"label";
    let mut ciphertext = [0; 256];
    let mut encrypter = Encrypter::new(&world.keys[1]).unwrap();
    encrypter.set_rsa_padding(Padding::PKCS1_OAEP).unwrap();
    encrypter.set_rsa_oaep_md(MessageDigest::sha256()).unwrap();
    encrypter.set_rsa_mgf1_md(MessageDigest::sha1()).unwrap();
    encrypter.set_rsa_oaep_label(label).unwrap();
    encrypter.encrypt(MESSAGE, &mut ciphertext).unwrap();

    for (label, code) in [(&label[..], CKR_OK), (b"other", CKR_ENCRYPTED_DATA_INVALID)] {
        let (start, length) = input(label);
        let parameters = CK_RSA_PKCS_OAEP_PARAMS {
            hashAlg: CKM_SHA256,
            mgf: CKG_MGF1_SHA1,
            source: CKZ_DATA_SPECIFIED,
            pSourceData: start.cast(),
            ulSourceDataLen: length,
        };
        assert_eq!(
            call!(
                world,
                C_DecryptInit(session, &mut with(CKM_RSA_PKCS_OAEP, &parameters), PRIVATE_KEY)
            ),
            CKR_OK
        );
        // In place, as the standard allows.
        let mut buffer = ciphertext;
        let mut room = 10;
        let place = buffer.as_mut_ptr();
        assert_eq!(
            (call!(world, C_Decrypt(session, place, 256, place, &mut room)), room),
            (CKR_BUFFER_TOO_SMALL, 190)
        );
        assert_eq!(call!(world, C_Decrypt(session, place, 256, place, &mut room)), code);
        assert_eq!(&buffer[..room as usize] == MESSAGE, code == CKR_OK);
    }
    assert_eq!(
        call!(world, C_DecryptInit(session, &mut plain(CKM_RSA_PKCS), PRIVATE_KEY)),
        CKR_MECHANISM_INVALID
    );
}

fn pins(world: &World) {
    let needs_pin = |slot| {
        let mut info = CK_TOKEN_INFO::default();
        (call!(world, C_GetTokenInfo(slot, &mut info)), info.flags & CKF_LOGIN_REQUIRED != 0)
    };
    assert_eq!([0, 2].map(needs_pin), [(CKR_OK, false), (CKR_OK, true)]);
    let session = open(world, 2);
    let log_in = |pin: &str| {
        call!(world, C_Login(session, CKU_USER, input(pin.as_bytes()).0, pin.len() as CK_ULONG))
    };
    assert_eq!(
        sign(world, session, plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_USER_NOT_LOGGED_IN)
    );
    assert_eq!(
        call!(world, C_GetAttributeValue(session, PRIVATE_KEY, null_mut(), 0)),
        CKR_OBJECT_HANDLE_INVALID
    );
    assert_eq!(
        ["wrong", "", PIN, PIN].map(log_in),
        [CKR_PIN_INCORRECT, CKR_PIN_INCORRECT, CKR_OK, CKR_USER_ALREADY_LOGGED_IN]
    );
    assert!(signs_well(world, session));

    // A private object's handle dies at logout, and does not come back.
    assert_eq!([call!(world, C_Logout(session)), log_in(PIN)], [CKR_OK; 2]);
    assert_eq!(
        sign(world, session, plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_KEY_HANDLE_INVALID)
    );
    let mut found = [0; 2];
    assert_eq!(call!(world, C_FindObjectsInit(session, null_mut(), 0)), CKR_OK);
    assert_eq!(call!(world, C_FindObjects(session, found.as_mut_ptr(), 2, &mut 0)), CKR_OK);
    assert_eq!(
        call!(world, C_SignInit(session, &mut plain(CKM_SHA256_RSA_PKCS), found[0])),
        CKR_OK
    );
    assert_eq!(found[1], 2);
    assert_eq!(call!(world, C_CloseSession(session)), CKR_OK);
    assert_eq!(
        sign(world, open(world, 2), plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        Err(CKR_USER_NOT_LOGGED_IN)
    );
}

/// Children are forked while other threads sign, and so hold the module's locks.
fn threads_and_forks(world: &World) {
    let inherited = open(world, 0);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!((0..20).all(|_| signs_well(world, open(world, 0)))));
        }
        #[cfg(unix)]
        for _ in 0..5 {
            let child = unsafe { libc::fork() };
            let mut status = -1;
            if child == 0 {
                unsafe { libc::alarm(60) };
                let is_fresh =
                    call!(world, C_CloseSession(inherited)) == CKR_CRYPTOKI_NOT_INITIALIZED;
                let works = call!(world, C_Initialize(null_mut())) == CKR_OK
                    && sign(world, open(world, 0), plain(CKM_SHA256_RSA_PKCS), MESSAGE).is_ok();
                unsafe { libc::_exit(i32::from(!(is_fresh && works))) };
            }
            assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
        }
    });
    assert!(signs_well(world, inherited));
}
