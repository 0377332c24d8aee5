use biprime_threshold::{Hash, Hasher, oaep, pkcs1, pss};
use openssl::md::{Md, MdRef};
use openssl::pkey::{PKey, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl::rsa::{Padding, Rsa};
use openssl::sign::RsaPssSaltlen;

fn hashes() -> [(Hash, &'static MdRef); 5] {
    [
        (Hash::Sha1, Md::sha1()),
        (Hash::Sha224, Md::sha224()),
        (Hash::Sha256, Md::sha256()),
        (Hash::Sha384, Md::sha384()),
        (Hash::Sha512, Md::sha512()),
    ]
}

fn key(bits: u32) -> PKey<Private> {
    PKey::from_rsa(Rsa::generate(bits).unwrap()).unwrap()
}

/// What OpenSSL has padded, when it signs `digest`.
fn padded_by_openssl(
    key: &PKey<Private>,
    md: &MdRef,
    digest: &[u8],
    salt: Option<usize>,
) -> Vec<u8> {
    let mut context = PkeyCtx::new(key).unwrap();
    context.sign_init().unwrap();
    context.set_signature_md(md).unwrap();
    if let Some(length) = salt {
        context.set_rsa_padding(Padding::PKCS1_PSS).unwrap();
        context.set_rsa_pss_saltlen(RsaPssSaltlen::custom(length as i32)).unwrap();
    }
    let mut signature = Vec::new();
    context.sign_to_vec(digest, &mut signature).unwrap();
    let mut padded = vec![0; key.size()];
    key.rsa().unwrap().public_decrypt(&signature, &mut padded, Padding::NONE).unwrap();
    padded
}

#[test]
fn signatures_are_padded_as_openssl_pads_them() {
    for bits in [1024, 1025, 1030] {
        let key = key(bits);
        for (hash, md) in hashes() {
            let digest = hash.digest(&[b"a ", b"message"]);
            assert_eq!(
                pkcs1::pad(hash, &digest, key.size()),
                Some(padded_by_openssl(&key, md, &digest, None))
            );

            let bits = key.bits() as usize;
            let longest = (bits - 1).div_ceil(8) - hash.length() - 2;
            for length in [0, 20, longest] {
                let theirs = padded_by_openssl(&key, md, &digest, Some(length));
                let salt = pss::salt(hash, &theirs, bits).unwrap();
                assert_eq!(salt.len(), length);
                let ours = pss::pad(hash, &digest, &salt, bits).unwrap();
                assert!(theirs.ends_with(&ours) && ours.len() == (bits - 1).div_ceil(8));
            }
            assert_eq!(pss::pad(hash, &digest, &vec![0; longest + 1], bits), None);
        }
    }
}

#[test]
fn a_modulus_without_room_is_refused() {
    let digest = [7; 32];
    assert!(pkcs1::pad(Hash::Sha256, &digest, 62).is_some());
    assert_eq!(pkcs1::pad(Hash::Sha256, &digest, 61), None);
    assert_eq!(pss::salt(Hash::Sha512, &[1; 64], 512), None);
    for length in 0..140 {
        assert_eq!(oaep::unpad(Hash::Sha512, Hash::Sha512, b"", &vec![0; length]), None);
    }
}

#[test]
fn a_stream_is_hashed_whole() {
    let mut hasher = Hasher::new(Hash::Sha256);
    std::io::copy(&mut &[5; 20_000][..], &mut hasher).unwrap();
    assert_eq!(hasher.finish(), openssl::sha::sha256(&[5; 20_000]));
}

#[test]
fn what_openssl_encrypts_is_unpadded() {
    let key = key(1040);
    for ((hash, md), (mgf_hash, mgf_md)) in hashes().into_iter().zip(hashes().into_iter().rev()) {
        let longest = key.size() - 2 * hash.length() - 2;
        for length in [0, longest / 2, longest] {
            let message = Vec::from_iter((0..length).map(|at| (at % 3) as u8));
            let mut context = PkeyCtx::new(&key).unwrap();
            context.encrypt_init().unwrap();
            context.set_rsa_padding(Padding::PKCS1_OAEP).unwrap();
            context.set_rsa_oaep_md(md).unwrap();
            context.set_rsa_mgf1_md(mgf_md).unwrap();
            context.set_rsa_oaep_label(b"label").unwrap();
            let mut ciphertext = Vec::new();
            context.encrypt_to_vec(&message, &mut ciphertext).unwrap();
            let mut padded = vec![0; key.size()];
            key.rsa().unwrap().private_decrypt(&ciphertext, &mut padded, Padding::NONE).unwrap();
            assert_eq!(oaep::unpad(hash, mgf_hash, b"label", &padded).as_deref(), Some(&message));
            assert_eq!(oaep::unpad(hash, mgf_hash, b"other", &padded), None);
        }
    }
}

/// Each has one fault alone. One that is passed over is an oracle, as in Manger's attack on the first byte.
#[test]
fn every_fault_of_oaep_is_refused() {
    let hash = Hash::Sha256;
    let unpad = |first: u8, rest: &[u8]| {
        let mut seed = [9; 32];
        let mut block = [&hash.digest(&[]), rest].concat();
        hash.mask(&seed, &mut block);
        hash.mask(&block, &mut seed);
        oaep::unpad(hash, hash, b"", &[&[first][..], &seed, &block].concat())
            .map(|message| message.to_vec())
    };
    assert_eq!(unpad(0, &[0, 0, 1, 0, 1, 2]), Some(vec![0, 1, 2]));
    for first in [1, 2, 128] {
        assert_eq!(unpad(first, &[0, 0, 1, 0, 1, 2]), None);
    }
    for rest in [&[2, 0, 1, 5][..], &[0, 255, 1, 5], &[0, 0, 2, 1], &[0, 0, 0, 0], &[]] {
        assert_eq!(unpad(0, rest), None, "{rest:?}");
    }
}
