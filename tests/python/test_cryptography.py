"""A quorum in the hands of libraries that know nothing of it."""

import copy
import datetime
import hashlib
import pickle
import random
from decimal import Decimal
from pathlib import Path

import jwt
import phe
import pytest
from conftest import run
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa, utils
from cryptography.hazmat.primitives.serialization import Encoding

import biprime

NAME = x509.Name.from_rfc4514_string("CN=Example Root")
NOW = datetime.datetime.now(datetime.timezone.utc)
DAY = datetime.timedelta(days=1)
SMALL = {"bits": 1024, "insecure_size": True, "security": "passive"}


def pss(length):
    return padding.PSS(padding.MGF1(hashes.SHA256()), length)


@pytest.mark.parametrize("scheme", [None, pss(padding.PSS.DIGEST_LENGTH)])
def test_the_x509_builders_take_it(quorum, scheme):
    key = quorum.private_key()
    assert isinstance(key, rsa.RSAPrivateKey) and copy.deepcopy(key).key_size == 2048
    root = x509.CertificateBuilder(NAME, NAME, key.public_key(), 1, NOW - DAY, NOW + DAY)
    for file, builder in {
        "root": root.add_extension(x509.BasicConstraints(True, None), True),
        "request": x509.CertificateSigningRequestBuilder(NAME),
        "crl": x509.CertificateRevocationListBuilder(NAME, NOW - DAY, NOW + DAY),
    }.items():
        signed = builder.sign(key, hashes.SHA256(), rsa_padding=scheme)
        Path(file).write_bytes(signed.public_bytes(Encoding.PEM))
    assert "OK" in run("openssl verify -check_ss_sig -crl_check -CAfile root -CRLfile crl root")
    assert "verify OK" in run("openssl req -in request -verify -noout 2>&1")


@pytest.mark.parametrize("algorithm", ["RS256", "RS512", "PS256", "PS384"])
def test_pyjwt_takes_it(quorum, algorithm):
    token = jwt.encode({"sub": "deploy"}, quorum.private_key(), algorithm)
    assert jwt.decode(token, quorum.record.export_public(), [algorithm]) == {"sub": "deploy"}


def test_each_padding_is_the_one_that_was_asked_for(quorum):
    key, sha256 = quorum.private_key(), hashes.SHA256()
    for asked, length in [(0, 0), (padding.PSS.MAX_LENGTH, 222), (padding.PSS.DIGEST_LENGTH, 32)]:
        signature = key.sign(hashlib.sha256(b"x").digest(), pss(asked), utils.Prehashed(sha256))
        key.public_key().verify(signature, b"x", pss(length), sha256)
    for refused in [
        lambda: key.sign(b"x", pss(0), hashes.SHA384()),
        lambda: key.decrypt(bytes(256), padding.PKCS1v15()),
        key.private_numbers,
    ]:
        with pytest.raises(UnsupportedAlgorithm):
            refused()


def test_it_decrypts():
    shares = biprime.generate_local(usage="decrypt", **SMALL).shares
    key = biprime.Quorum.from_shares(shares).private_key()
    oaep = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA256(), b"label")
    ciphertext = key.public_key().encrypt(b"secret", oaep)
    assert key.decrypt(ciphertext, oaep) == b"secret"
    with pytest.raises(ValueError, match="decryption failed"):
        key.decrypt(ciphertext, padding.OAEP(oaep.mgf, oaep.algorithm, None))


def test_paillier_agrees_with_python_paillier():
    key = biprime.generate_local(usage="paillier", **SMALL)
    quorum, ours = biprime.Quorum.from_shares(key.shares[1:]), biprime.PaillierKey(key.record)
    theirs = phe.PaillierPublicKey(ours.n)

    def to_ours(number):
        return ours.ciphertext(number.ciphertext(), number.exponent)

    def to_theirs(number):
        return phe.EncryptedNumber(theirs, number.value, number.exponent)

    mixed = to_theirs(ours.encrypt(-2.5)) * 4 + theirs.encrypt(0.25)
    assert quorum.decrypt_number(to_ours(mixed)) == Decimal("-9.75")
    votes = [to_ours(theirs.encrypt(vote)) for vote in (1, 0, 10**50)]
    assert sum(votes).to_bytes() == sum(votes).to_bytes()
    assert quorum.decrypt_number(7 - 3 * sum(votes) - votes[0]) == 3 - 3 * 10**50
    for number in [float("nan"), float("inf"), 10**400, Decimal("1e999999")]:
        with pytest.raises(biprime.InputError):
            ours.encrypt(number)


def test_every_float_comes_back_and_ciphertexts_divide_and_pickle():
    key = biprime.generate_local(usage="paillier", bits=512, insecure_size=True)
    decrypt = biprime.Quorum.from_shares(key.shares).decrypt_number
    ours = pickle.loads(pickle.dumps(biprime.PaillierKey(key.record)))
    draw = random.Random(25)
    floats = [1e-5 / 3, 1.00000001e-20, 5e-324, -1.7e308, 0.1, -0.0, 1e22]
    floats += [draw.uniform(-1, 1) * 10.0 ** draw.randint(-40, 40) for _ in range(40)]
    for number in floats:
        assert float(decrypt(ours.encrypt(number))) == number
    assert float(decrypt(ours.encrypt(3) * (1e-5 / 3) + 1)) == pytest.approx(1.00001, rel=1e-15)

    nine = pickle.loads(pickle.dumps(ours.encrypt(9)))
    assert [decrypt(nine / x) for x in (3, -2.5, 10**20)] == [3, Decimal("-3.6"), Decimal("9e-20")]
    assert float(decrypt(nine / 7)) == 9 / 7
    with pytest.raises(ZeroDivisionError):
        nine / 0
    other = biprime.generate_local(usage="paillier", **SMALL)
    with pytest.raises(biprime.InputError, match="another key"):
        biprime.Quorum.from_shares(other.shares).decrypt_number(nine)
