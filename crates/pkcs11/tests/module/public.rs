//! What a token does without its holders.

use super::*;

const PUBLIC_KEY: CK_OBJECT_HANDLE = 2;

pub fn digests_and_randomness(world: &World) {
    let session = open(world, 0);
    let (data, length) = input(MESSAGE);
    for (kind, function) in [
        (CKM_SHA_1, MessageDigest::sha1()),
        (CKM_SHA224, MessageDigest::sha224()),
        (CKM_SHA256, MessageDigest::sha256()),
        (CKM_SHA384, MessageDigest::sha384()),
        (CKM_SHA512, MessageDigest::sha512()),
    ] {
        let mut out = [0; 64];
        let mut room = 1;
        let begin = || call!(world, C_DigestInit(session, &mut plain(kind)));
        assert_eq!([begin(), begin()], [CKR_OK, CKR_OPERATION_ACTIVE]);
        for expected in [CKR_BUFFER_TOO_SMALL, CKR_OK] {
            assert_eq!(
                call!(world, C_Digest(session, data, length, out.as_mut_ptr(), &mut room)),
                expected
            );
        }
        assert_eq!(out[..room as usize], *hash(function, MESSAGE).unwrap());

        let update = || call!(world, C_DigestUpdate(session, data, length));
        assert_eq!(
            [update(), begin(), update(), update()],
            [CKR_OPERATION_NOT_INITIALIZED, CKR_OK, CKR_OK, CKR_OK]
        );
        assert_eq!(call!(world, C_DigestFinal(session, out.as_mut_ptr(), &mut room)), CKR_OK);
        assert_eq!(out[..room as usize], *hash(function, &MESSAGE.repeat(2)).unwrap());
    }

    let mut draws = [[0; 32]; 2];
    for draw in &mut draws {
        assert_eq!(call!(world, C_GenerateRandom(session, draw.as_mut_ptr(), 31)), CKR_OK);
    }
    assert!(draws[0] != draws[1] && draws[0][31] == 0);
    assert_eq!(call!(world, C_GenerateRandom(session, null_mut(), 1)), CKR_ARGUMENTS_BAD);
}

pub fn verification(world: &World) {
    let session = open(world, 0);
    let verify = |mut mechanism, data: &[u8], signature: &[u8]| {
        assert_eq!(call!(world, C_VerifyInit(session, &mut mechanism, PUBLIC_KEY)), CKR_OK);
        call!(
            world,
            C_Verify(session, input(data).0, input(data).1, input(signature).0, input(signature).1)
        )
    };
    let pss = CK_RSA_PKCS_PSS_PARAMS { hashAlg: CKM_SHA256, mgf: CKG_MGF1_SHA256, sLen: 20 };
    let digest = hash(MessageDigest::sha256(), MESSAGE).unwrap();
    let info = [
        &[0x30, 0x31, 0x30, 13, 6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, 1, 5, 0, 4, 32],
        &*digest,
    ]
    .concat();
    for (mechanism, data) in [
        (plain(CKM_SHA256_RSA_PKCS), MESSAGE),
        (plain(CKM_RSA_PKCS), &info),
        (with(CKM_SHA256_RSA_PKCS_PSS, &pss), MESSAGE),
        (with(CKM_RSA_PKCS_PSS, &pss), &digest),
    ] {
        let signature = sign(world, session, mechanism, data).unwrap();
        let mut other = data.to_vec();
        *other.last_mut().unwrap() ^= 1;
        assert_eq!(verify(mechanism, data, &signature), CKR_OK);
        assert_eq!(verify(mechanism, &other, &signature), CKR_SIGNATURE_INVALID);
        assert_eq!(verify(mechanism, data, &signature[1..]), CKR_SIGNATURE_LEN_RANGE);
    }

    let mut mechanism = plain(CKM_SHA256_RSA_PKCS);
    let mut signature = sign(world, session, mechanism, MESSAGE).unwrap();
    assert_eq!(
        call!(world, C_VerifyInit(session, &mut mechanism, PRIVATE_KEY)),
        CKR_KEY_FUNCTION_NOT_PERMITTED
    );
    assert_eq!(call!(world, C_VerifyInit(session, &mut mechanism, PUBLIC_KEY)), CKR_OK);
    for (part, length) in MESSAGE.chunks(4).map(input) {
        assert_eq!(call!(world, C_VerifyUpdate(session, part, length)), CKR_OK);
    }
    assert_eq!(call!(world, C_VerifyFinal(session, signature.as_mut_ptr(), 256)), CKR_OK);
}
