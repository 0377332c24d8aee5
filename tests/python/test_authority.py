"""Whatever the authority issues, OpenSSL's strict check and pkilint accept."""

import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from conftest import KEYS, run
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from pkilint import loader, pkix, report, validation
from pkilint.pkix import certificate, crl, extension, name

QUORUM = ["--share", KEYS / "party-1.share", "--share", KEYS / "party-2.share"]
UTF8, PRINTABLE, TELETEX, IA5, UNIVERSAL, BMP = 0x0C, 0x13, 0x14, 0x16, 0x1C, 0x1E
CODECS = {TELETEX: "latin-1", UNIVERSAL: "utf-32-be", BMP: "utf-16-be"}
CN, SERIAL, COUNTRY, ORGANISATION, UNIT = (bytes([0x55, 4, arc]) for arc in (3, 5, 6, 10, 11))
EMAIL = bytes.fromhex("2a864886f70d010901")
DOMAIN = bytes.fromhex("0992268993f22c640119")

# Each pool has sound choices, and then doubtful ones.
ATTRIBUTES = (
    [
        (CN, UTF8, "www.example.org"),
        (CN, BMP, "Zoë"),
        (CN, PRINTABLE, "host.example.com"),
        (CN, UTF8, "é" * 64),
        (UNIT, TELETEX, "Müller"),
        (COUNTRY, PRINTABLE, "DE"),
        (SERIAL, PRINTABLE, "a-1"),
        (EMAIL, IA5, "a@example.org"),
    ],
    [
        (CN, UTF8, "a" * 65),
        (CN, IA5, "a"),
        (CN, PRINTABLE, "a_b"),
        (UNIT, UTF8, ""),
        (UNIT, UNIVERSAL, "Ω"),
        (COUNTRY, PRINTABLE, "Germany"),
        (COUNTRY, UTF8, "DE"),
        (SERIAL, UTF8, "1"),
        (EMAIL, IA5, "nobody"),
        (EMAIL, UTF8, "a@example.org"),
        (DOMAIN, IA5, "a b"),
    ],
)
NAMES = (
    [
        (0x82, b"a.example.org"),
        (0x82, b"A.Secret.example.org"),
        (0x82, b"example.com"),
        (0x81, b"b@example.org"),
        (0x81, b"b@mail.example.com"),
        (0x86, b"https://a.example.org:8443/x"),
        (0x86, b"https://example.com/"),
        (0x87, bytes([192, 0, 2, 1])),
        (0x87, bytes(15) + b"\1"),
    ],
    [
        (0x82, b""),
        (0x82, b"a_b.example.org"),
        (0x82, b"a.example.org."),
        (0x82, b"https://example.org"),
        (0x82, b"a" * 64 + b".example.org"),
        (0x81, b"a.@example.org"),
        (0x86, b"//example.org"),
        (0x86, b"https://a.example.org/x:y"),
        (0x86, b"https://a.example.org:0/"),
        (0x87, bytes(8)),
        (0xA4, b"\x30\x00"),
    ],
)
OPTIONS = (
    [
        "--days=398",
        "--hash=sha512",
        "--policy=2.23.140.1.2.1",
        "--san=DNS:b.example.org",
        "--ocsp-url=http://ocsp.example.org",
        "--crl-url=ldap://example.org/cn=a",
    ],
    [
        "--permit=DNS:.example.org",
        "--permit=URI:https://example.org",
        "--exclude=203.0.113.9",
        "--permit=dirName:O=Example",
        "--path-length=1",
        "--policy=1.40",
        "--eku=timestamp,client",
        "--crl-url=http://a b/",
    ],
)
PROFILES = ["server", "client", "code", "ocsp", "email", "timestamp", "intermediate"]
PURPOSES = {"server": "sslserver", "client": "sslclient", "email": "smimesign"}
ISSUERS = [
    "",
    "--permit DNS:example.org --exclude DNS:secret.example.org --exclude IP:::/0",
    "--permit email:example.org --permit URI:.example.org --permit 192.0.2.0/24",
    "--permit dirName:O=Example --path-length 1 --eku server,email",
]


def der(tag, *parts):
    body = b"".join(parts)
    size = len(body).to_bytes((len(body).bit_length() + 7) // 8 or 1, "big")
    return bytes([tag]) + (size if len(body) < 128 else bytes([0x80 | len(size)]) + size) + body


def some(rng, pool, most):
    return [rng.choice(pool[rng.random() < 0.12]) for _ in range(rng.randint(0, most))]


def request_body(attributes, names, public_key):
    parts = [
        der(0x31, der(0x30, der(6, kind), der(tag, text.encode(CODECS.get(tag, "utf-8")))))
        for kind, tag, text in attributes
    ]
    value = der(4, der(0x30, *(der(tag, text) for tag, text in names)))
    extensions = der(0x31, der(0x30, der(0x30, der(6, b"\x55\x1d\x11"), value)))
    wanted = [der(0x30, der(6, bytes.fromhex("2a864886f70d01090e")), extensions)] if names else []
    return der(0x30, der(2, b"\0"), der(0x30, *parts), public_key, der(0xA0, *wanted))


def public_der(key):
    return key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def write_request(body, algorithm, signature):
    whole = der(0x30, body, der(0x30, der(6, bytes.fromhex(algorithm))), der(3, b"\0", signature))
    Path("leaf.csr").write_bytes(whole)


def write_random_request(rng):
    attributes = [(ORGANISATION, UTF8, "Example")] * (rng.random() < 0.8) + some(rng, ATTRIBUTES, 2)
    if rng.random() < 0.5:
        key = ed25519.Ed25519PrivateKey.from_private_bytes(rng.randbytes(32))
        algorithm, scheme = "2b6570", []
    else:
        key = ec.derive_private_key(rng.randrange(1, 2**200), ec.SECP256R1())
        algorithm, scheme = "2a8648ce3d040302", [ec.ECDSA(hashes.SHA256())]
    body = request_body(attributes, some(rng, NAMES, 2), public_der(key.public_key()))
    write_request(body, algorithm, key.sign(body, *scheme))


def authority(*arguments):
    done = subprocess.run(["biprime", "ca", *arguments, "--json"], capture_output=True, check=False)
    assert done.returncode in (0, 2), done.stderr
    return json.loads(done.stdout)


def errors(validator, document):
    results = validator.validate(document.root)
    return report.ReportGeneratorPlaintext(
        results, validation.ValidationFindingSeverity.ERROR
    ).generate()


def certificate_errors(path):
    validator = certificate.create_pkix_certificate_validator_container(
        certificate.create_decoding_validators(
            name.ATTRIBUTE_TYPE_MAPPINGS, extension.EXTENSION_MAPPINGS
        ),
        [
            certificate.create_issuer_validator_container(),
            certificate.create_validity_validator_container(),
            certificate.create_subject_validator_container(),
            certificate.create_extensions_validator_container(),
            certificate.create_spki_validator_container(),
        ],
    )
    return errors(validator, loader.load_pem_certificate(Path(path).read_text(), path))


@pytest.fixture
def root():
    authority("init", "--subject=CN=Root,emailAddress=ca@example.org", *QUORUM, "--out=root.pem")
    assert certificate_errors("root.pem") == ""


@pytest.mark.parametrize("seed", range(len(ISSUERS)))
def test_all_that_is_issued_passes_both_judges(root, seed):
    rng = random.Random(seed)
    run("openssl genrsa 2048 | biprime import --key - --out lower")
    lower = ["--dir=sub", "--share=lower/party-1.share", "--share=lower/party-2.share"]
    authority("init", *lower, "--subject=CN=Lower", "--csr", "--out=sub.csr")
    limits = ISSUERS[seed].split()
    authority("issue", *QUORUM, "--csr=sub.csr", "--profile=intermediate", *limits, "--out=sub.pem")
    authority("adopt", "--dir=sub", "--cert=sub.pem")

    outcomes = Counter()
    for case in range(40):
        write_random_request(rng)
        profile = rng.choice(PROFILES)
        options = [
            f"--profile={profile}",
            *sorted(set(some(rng, OPTIONS, 2))),
        ]
        answer = authority("issue", *lower, "--csr=leaf.csr", *options, f"--out={case}.pem")
        outcomes["error" in answer] += 1
        if "error" not in answer:
            assert certificate_errors(f"{case}.pem") == "", (case, options)
            purpose = PURPOSES.get(profile, "any")
            chain = f"-CAfile root.pem -untrusted sub.pem {case}.pem"
            run(f"openssl verify -x509_strict -purpose {purpose} {chain}")
    assert min(outcomes[True], outcomes[False]) >= 5, outcomes


def test_a_crl_passes_pkilint(root):
    authority("revoke", "--serial=80", "--unknown", "--reason=key-compromise")
    authority("revoke", "--serial=01", "--unknown")
    authority("crl", *QUORUM, "--out=crl.pem")
    validator = crl.create_pkix_crl_validator_container(
        [
            pkix.create_attribute_decoder(name.ATTRIBUTE_TYPE_MAPPINGS),
            pkix.create_extension_decoder(extension.EXTENSION_MAPPINGS),
        ],
        [
            crl.create_issuer_validator_container(),
            crl.create_validity_validator_container(),
            crl.create_extensions_validator_container(),
        ],
    )
    text = Path("crl.pem").read_text()
    assert len(x509.load_pem_x509_crl(text.encode())) == 2
    assert errors(validator, loader.load_pem_crl(text, "crl.pem")) == ""


def next_prime(number):
    number |= 1
    while number % 3 == 0 or number % 5 == 0 or pow(2, number - 1, number) != 1:
        number += 2
    return number


def test_keys_that_anyone_can_break_are_refused(root):
    rng = random.Random(0)
    p = next_prime(rng.getrandbits(1024) | 3 << 1022)
    primorial = 2
    for small in range(3, 702, 2):
        primorial *= small if all(small % d for d in range(3, small)) else 1
    moduli = {
        "small factor": 751 * p * p,
        "close together": p * next_prime(p + 2**400),
        "is prime": 2**2203 - 1,
        "ROCA": primorial * 2**1100 + pow(65537, 12345, primorial),
    }
    keys = {
        why: public_der(rsa.RSAPublicNumbers(65537, n).public_key()) for why, n in moduli.items()
    }
    keys["large order"] = bytes.fromhex("302a300506032b6570032100") + b"\1" + bytes(31)
    for cause, key in keys.items():
        write_request(request_body([(CN, UTF8, "a")], [], key), "2b6570", b"\1" + bytes(63))
        answer = authority("issue", *QUORUM, "--csr=leaf.csr", "--profile=client", "--out=x")
        assert answer["reason"] == "insecure_size"
        assert cause in answer["error"]
