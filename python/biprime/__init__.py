"""RSA and Paillier keys that several parties make and use, and that no machine ever holds.

Computing on NumPy arrays is in `biprime.compute`.
"""

from biprime._audit import Audit, Dropped, Party, audit
from biprime._inbox import RequestStatus
from biprime._native import (
    VERSION,
    Ciphertext,
    Coordinator,
    Count,
    Entry,
    Inbox,
    KeyRecord,
    Member,
    NewKey,
    NewModulus,
    PaillierKey,
    Partial,
    Quorum,
    Request,
    Share,
    Tally,
    TallyResult,
    generate_local,
    modulus_local,
    new_group,
    new_identity,
    relock,
)
from biprime.errors import Error, InputError, PartyAbsent, PartyCheated, Rejected

__version__: str = VERSION

__all__ = [
    "Audit",
    "Ciphertext",
    "Coordinator",
    "Count",
    "Dropped",
    "Entry",
    "Error",
    "Inbox",
    "InputError",
    "KeyRecord",
    "Member",
    "NewKey",
    "NewModulus",
    "PaillierKey",
    "Partial",
    "Party",
    "PartyAbsent",
    "PartyCheated",
    "Quorum",
    "Rejected",
    "Request",
    "RequestStatus",
    "Share",
    "Tally",
    "TallyResult",
    "audit",
    "generate_local",
    "modulus_local",
    "new_group",
    "new_identity",
    "relock",
]
