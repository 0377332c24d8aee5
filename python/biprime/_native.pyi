from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, final, type_check_only

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey
from typing_extensions import Never, Self, Unpack

from biprime._audit import Dropped
from biprime._inbox import RequestStatus
from biprime.errors import Error

__all__ = [
    "VERSION",
    "Ciphertext",
    "Computation",
    "Coordinator",
    "Count",
    "Entry",
    "Findings",
    "Inbox",
    "KeyRecord",
    "Member",
    "NewKey",
    "NewModulus",
    "PaillierKey",
    "Partial",
    "Quorum",
    "Request",
    "Residues",
    "Secrets",
    "Share",
    "Study",
    "Tally",
    "TallyResult",
    "Transcript",
    "command",
    "generate_local",
    "kmeans",
    "modulus_local",
    "new_group",
    "new_identity",
    "relock",
    "statistics",
]

VERSION: str

_Path: TypeAlias = str | PathLike[str]
_Progress: TypeAlias = Callable[[str], object] | None
_Number: TypeAlias = int | float | Decimal

@type_check_only
class _Method(TypedDict, total=False):
    protocol: Literal["auto", "replicated", "shamir", "ot", "lattice"]
    security: Literal["active", "passive"]
    test: Literal["auto", "miller-rabin", "boneh-franklin"]
    insecure_size: bool

@type_check_only
class _Key(_Method, total=False):
    usage: Literal["sign", "decrypt", "paillier", "tally"]
    refuse_digests: bool

@type_check_only
class _Modulus(_Method, total=False):
    quorum: int | None
    least_parties: int | None

@type_check_only
class _Coordinating(_Modulus, total=False):
    executor: Executor | None
    shards: int | None
    threads: int | None

@type_check_only
class _Protection(TypedDict, total=False):
    passphrase: str | None
    recipients: Sequence[str] | None
    no_encrypt: bool

@type_check_only
class _SavedKey(_Key, _Protection, total=False): ...

@type_check_only
class _Handover(_Protection, total=False):
    new_group: _Path | None
    quorum: int | None
    absent: Sequence[str]
    expect: str | None

@type_check_only
class _Unlock(TypedDict, total=False):
    passphrase: str | None
    age_identity: _Path | Sequence[_Path] | None

@type_check_only
class _Relock(_Unlock, total=False):
    new_passphrase: str | None
    recipients: Sequence[str] | None
    no_encrypt: bool

@type_check_only
class _Network(_Unlock, total=False):
    timeout: float | None
    listen: str | None

@type_check_only
class _Member(_Network, total=False):
    coordinator: _Path | None
    attempts: _Path | None

@type_check_only
class _Coordinator(_Network, total=False):
    deadline: float | None
    least_rate: int | None

@type_check_only
class _Caller(_Unlock, total=False):
    identity: _Path | None

@type_check_only
class _Asking(TypedDict, total=False):
    note: str | None
    timeout: float | None

@type_check_only
class _Requester(_Caller, _Asking, total=False): ...

@type_check_only
class _Scheme(TypedDict, total=False):
    padding: Literal["pkcs1", "pss"]
    hash: str
    salt_length: int | None

@type_check_only
class _Oaep(TypedDict, total=False):
    hash: str
    mgf_hash: str | None
    label: bytes | None

def command(arguments: Sequence[str], program: _Path) -> int: ...
def generate_local(
    parties: int = 3,
    quorum: int | None = None,
    bits: int = 3072,
    *,
    progress: _Progress = None,
    **options: Unpack[_Key],
) -> NewKey: ...
def modulus_local(
    out: _Path,
    parties: int = 3,
    bits: int | None = None,
    *,
    progress: _Progress = None,
    **options: Unpack[_Coordinating],
) -> NewModulus: ...
def new_identity(
    name: str, out: _Path, address: str | None = None, **protection: Unpack[_Protection]
) -> list[Path]: ...
def new_group(cards: Sequence[_Path], out: _Path) -> str: ...
def relock(path: _Path, **options: Unpack[_Relock]) -> None: ...

@final
class KeyRecord:
    @staticmethod
    def load(path: _Path) -> KeyRecord: ...
    @property
    def bits(self) -> int: ...
    @property
    def parties(self) -> int: ...
    @property
    def quorum(self) -> int: ...
    @property
    def usage(self) -> Literal["sign", "decrypt", "paillier", "tally"]: ...
    @property
    def group(self) -> str | None: ...
    @property
    def was_whole(self) -> bool | None: ...
    @property
    def epoch(self) -> int: ...
    @property
    def fingerprint(self) -> str: ...
    def export_public(
        self,
        format: Literal["pem", "der", "jwk", "jwks", "ssh", "paillier", "record"] = "pem",
        *,
        algorithm: str | None = None,
    ) -> bytes: ...
    def public_key(self) -> RSAPublicKey: ...
    def verify(self, message: bytes, signature: bytes, **options: Unpack[_Scheme]) -> None: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Share:
    @staticmethod
    def load(path: _Path, **unlock: Unpack[_Unlock]) -> Share: ...
    @property
    def party(self) -> int: ...
    @property
    def record(self) -> KeyRecord: ...

@final
class NewKey:
    @property
    def record(self) -> KeyRecord: ...
    @property
    def shares(self) -> list[Share]: ...
    @property
    def files(self) -> list[Path]: ...
    def public_key(self) -> RSAPublicKey: ...
    def save(self, folder: _Path, **protection: Unpack[_Protection]) -> list[Path]: ...

@final
class NewModulus:
    @property
    def modulus(self) -> int: ...
    @property
    def parties(self) -> int: ...
    @property
    def dropped(self) -> list[Dropped]: ...
    @property
    def transcript(self) -> Path | None: ...
    @property
    def files(self) -> list[Path]: ...

@final
class Member:
    def __new__(cls, group: _Path, identity: _Path, **options: Unpack[_Member]) -> Self: ...
    def generate(
        self,
        out: _Path,
        quorum: int | None = None,
        bits: int = 3072,
        *,
        progress: _Progress = None,
        **options: Unpack[_SavedKey],
    ) -> NewKey: ...
    def reshare(
        self,
        out: _Path,
        old: Share | KeyRecord,
        *,
        progress: _Progress = None,
        **options: Unpack[_Handover],
    ) -> NewKey: ...
    def modulus(
        self,
        out: _Path,
        bits: int | None = None,
        *,
        progress: _Progress = None,
        **options: Unpack[_Modulus],
    ) -> NewModulus: ...

@final
class Coordinator:
    def __new__(cls, group: _Path, identity: _Path, **options: Unpack[_Coordinator]) -> Self: ...
    def modulus(
        self,
        out: _Path,
        bits: int | None = None,
        *,
        progress: _Progress = None,
        **options: Unpack[_Coordinating],
    ) -> NewModulus: ...
    def relay(self, *, progress: _Progress = None) -> int: ...

@final
class Quorum:
    @staticmethod
    def from_shares(shares: Sequence[Share | _Path], **unlock: Unpack[_Unlock]) -> Quorum: ...
    @staticmethod
    def from_service(path: _Path, **unlock: Unpack[_Unlock]) -> Quorum: ...
    @staticmethod
    def from_inbox(place: _Path, record: KeyRecord, **options: Unpack[_Requester]) -> Quorum: ...
    @property
    def record(self) -> KeyRecord: ...
    def private_key(self) -> RSAPrivateKey: ...
    def perform(self, request: Request) -> bytes: ...
    def sign(self, message: bytes, **options: Unpack[_Scheme]) -> bytes: ...
    def decrypt(self, ciphertext: bytes, **options: Unpack[_Oaep]) -> bytes: ...
    def decrypt_number(self, ciphertext: Ciphertext) -> int | Decimal: ...
    def close_tally(self, count: Count) -> TallyResult: ...
    def reshare_local(self, parties: int, quorum: int | None = None) -> NewKey: ...
    def troubles(self) -> list[Error]: ...

@final
class Request:
    @staticmethod
    def sign(
        record: KeyRecord, message: bytes, name: str = "", **options: Unpack[_Scheme]
    ) -> Request: ...
    @staticmethod
    def sign_digest(record: KeyRecord, digest: bytes, **options: Unpack[_Scheme]) -> Request: ...
    @staticmethod
    def token(
        record: KeyRecord, claims: str, algorithm: str = "RS256", *, header: str = "{}"
    ) -> Request: ...
    @staticmethod
    def pgp(
        record: KeyRecord,
        message: bytes,
        cert: _Path,
        name: str = "",
        *,
        form: Literal["armored", "binary", "cleartext"] = "armored",
        hash: str = "sha256",
    ) -> Request: ...
    @staticmethod
    def ssh(
        record: KeyRecord,
        message: bytes,
        namespace: str = "file",
        name: str = "",
        *,
        hash: str = "sha256",
    ) -> Request: ...
    @staticmethod
    def cms(
        record: KeyRecord, message: bytes, cert: _Path, name: str = "", *, hash: str = "sha256"
    ) -> Request: ...
    @staticmethod
    def decrypt(record: KeyRecord, ciphertext: bytes, **options: Unpack[_Oaep]) -> Request: ...
    @staticmethod
    def paillier(record: KeyRecord, ciphertext: Ciphertext) -> Request: ...
    @staticmethod
    def close(record: KeyRecord, count: Count) -> Request: ...
    @staticmethod
    def load(path: _Path) -> Request: ...
    def save(self, path: _Path) -> None: ...
    @property
    def id(self) -> str: ...
    @property
    def kinds(self) -> list[str]: ...
    def describe(self, *, full: bool = False) -> list[tuple[str, str]]: ...
    def contents(self) -> bytes: ...
    def compare(self, path: _Path) -> None: ...
    @property
    def tally(self) -> Tally | None: ...
    def add_up(self, count: Count) -> None: ...
    def approve(
        self,
        share: Share,
        *,
        allow_sha1: bool = False,
        journal: _Path | None = None,
        long_proof: bool = False,
    ) -> Partial: ...
    def combine(self, record: KeyRecord, partials: Sequence[Partial | _Path]) -> bytes: ...

@final
class Inbox:
    def __new__(cls, place: _Path, **options: Unpack[_Caller]) -> Self: ...
    def post(self, request: Request, **options: Unpack[_Asking]) -> str: ...
    def collect(self, id: str, record: KeyRecord, timeout: float = 0.0) -> bytes: ...
    def unanswered(
        self, share: Share, *, allow: Sequence[_Path] | None = None, journal: _Path | None = None
    ) -> list[Request]: ...
    def approve(
        self,
        request: Request,
        share: Share,
        *,
        allow_sha1: bool = False,
        journal: _Path | None = None,
        long_proof: bool = False,
    ) -> None: ...
    def decline(
        self, request: Request, share: Share, note: str = ..., *, journal: _Path | None = None
    ) -> None: ...
    def status(self, record: KeyRecord) -> list[RequestStatus]: ...

@final
class Partial:
    def save(self, path: _Path) -> None: ...
    @property
    def party(self) -> int: ...

@final
class PaillierKey:
    def __new__(cls, record: KeyRecord) -> Self: ...
    @staticmethod
    def load(path: _Path) -> PaillierKey: ...
    @staticmethod
    def from_bytes(data: bytes) -> PaillierKey: ...
    @property
    def n(self) -> int: ...
    def encrypt(self, number: _Number) -> Ciphertext: ...
    def ciphertext(self, value: int, exponent: int = 0) -> Ciphertext: ...
    def load_ciphertext(self, path: _Path) -> Ciphertext: ...
    def read_ciphertext(self, data: bytes) -> Ciphertext: ...

@final
class Ciphertext:
    @property
    def value(self) -> int: ...
    @property
    def exponent(self) -> int: ...
    def to_bytes(self) -> bytes: ...
    def __add__(self, other: Ciphertext | _Number, /) -> Ciphertext: ...
    def __radd__(self, other: _Number, /) -> Ciphertext: ...
    def __sub__(self, other: Ciphertext | _Number, /) -> Ciphertext: ...
    def __rsub__(self, other: _Number, /) -> Ciphertext: ...
    def __mul__(self, factor: _Number, /) -> Ciphertext: ...
    def __rmul__(self, factor: _Number, /) -> Ciphertext: ...
    def __neg__(self) -> Ciphertext: ...
    def __truediv__(self, divisor: _Number, /) -> Ciphertext: ...
    def __rtruediv__(self, other: Never, /) -> Never: ...

@type_check_only
class _Tally(TypedDict, total=False):
    choices: Sequence[str]
    choose: int
    range: tuple[_Number, _Number]
    voters: _Path | Sequence[_Path]
    title: str
    least: int
    most: int

@final
class Tally:
    def __new__(cls, record: KeyRecord, **options: Unpack[_Tally]) -> Self: ...
    @staticmethod
    def load(path: _Path) -> Tally: ...
    @staticmethod
    def from_bytes(data: bytes) -> Tally: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def cautions(self) -> list[str]: ...
    def describe(self) -> list[tuple[str, str]]: ...
    def enter(
        self,
        value: str | Iterable[str] | _Number,
        identity: _Path | None = None,
        **unlock: Unpack[_Unlock],
    ) -> Entry: ...
    def count(
        self, entries: Entry | _Path | Iterable[Entry | _Path], *, progress: _Progress = None
    ) -> Count: ...
    def verify(self, result: TallyResult, count: Count) -> None: ...

@final
class Entry:
    @staticmethod
    def load(path: _Path) -> Entry: ...
    @staticmethod
    def from_bytes(data: bytes) -> Entry: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def code(self) -> str: ...

@final
class Count:
    @property
    def entries(self) -> int: ...
    @property
    def codes(self) -> list[str]: ...
    @property
    def rejected(self) -> list[tuple[str, str]]: ...

@final
class TallyResult:
    @staticmethod
    def load(path: _Path) -> TallyResult: ...
    @staticmethod
    def from_bytes(data: bytes) -> TallyResult: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def entries(self) -> int: ...
    @property
    def codes(self) -> list[str]: ...
    @property
    def counts(self) -> dict[str, int] | None: ...
    @property
    def sum(self) -> int | Decimal | None: ...

@final
class Transcript:
    def __new__(cls, file: Any, name: str) -> Self: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def coordinator(self) -> tuple[str, str]: ...
    @property
    def parties(self) -> list[tuple[int, str, str]]: ...
    @property
    def dropped(self) -> list[Dropped]: ...
    def check_card(self, path: _Path) -> None: ...
    def check_receipt(self, path: _Path) -> None: ...
    def shard(self, shard: int, shards: int, threads: int | None) -> bytes: ...
    def check_last_batch(self, shard: int, shards: int, threads: int | None) -> bytes: ...
    def merge(self, shards: Sequence[bytes]) -> int: ...

@final
class Secrets: ...

@final
class Computation:
    def __new__(cls, member: Member | None) -> Self: ...
    @property
    def party(self) -> int | None: ...
    def close(self) -> None: ...
    def input(self, owner: int, values: bytes | None) -> Secrets: ...
    def constant(self, values: bytes) -> Secrets: ...
    def apply(self, operation: str, x: Secrets, y: Secrets) -> Secrets: ...
    def select(self, vectors: Sequence[Secrets], places: bytes) -> Secrets: ...
    def sums(self, x: Secrets, count: int) -> Secrets: ...
    def open(self, x: Secrets) -> bytes: ...
    def open_to(self, x: Secrets, party: int) -> bytes | None: ...
    def divide_by(self, x: Secrets, divisors: bytes) -> Secrets: ...
    def shift_right(self, x: Secrets, places: int) -> Secrets: ...
    def power(self, base: int, x: Secrets) -> Secrets: ...
    def sort(self, x: Secrets, count: int, bounds: tuple[int, int]) -> Secrets: ...
    def input_modulo(
        self, owner: int, modulus: bytes, values: Sequence[bytes] | None
    ) -> Residues: ...
    def power_modulo(self, base: bytes, x: Residues, modulus: bytes) -> Residues: ...
    def apply_modulo(self, operation: str, x: Residues, y: Residues) -> Residues: ...
    def open_modulo(self, x: Residues) -> list[bytes]: ...

@final
class Residues: ...

@final
class Findings:
    def to_json(self) -> str: ...
    def save(self, folder: _Path) -> list[Path]: ...

@final
class Study:
    def __new__(cls, path: _Path) -> Self: ...
    @staticmethod
    def design(
        group: _Path,
        tables: Sequence[tuple[Sequence[_Path], Sequence[str]]],
        queries: Sequence[str],
        limits: tuple[int, int, int, int | None],
        out: _Path,
    ) -> None: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def notice(self) -> list[str]: ...
    def submit(
        self, table: bytes | _Path, identity: _Path, out: _Path, **options: Any
    ) -> tuple[int, list[str]]: ...
    def run(
        self,
        submissions: Sequence[_Path],
        member: Member | None,
        identities: Sequence[_Path],
        **options: Any,
    ) -> Findings: ...

def statistics(
    tables: Sequence[bytes | _Path],
    member: Member | None,
    by: Sequence[str],
    figures: Sequence[str] | None,
    least_rows: int | None,
    **options: Any,
) -> str: ...
def kmeans(
    tables: Sequence[bytes | _Path],
    member: Member | None,
    k: int,
    init: bytes | _Path,
    **options: Any,
) -> str: ...
