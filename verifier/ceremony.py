"""Ceremony records: who says that they made a key."""

from pathlib import Path

from .documents import compact, read, sha256
from .ed25519 import is_signed
from .keys import Key
from .refusal import about, require
from .shapes import Fields

CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


def group_fingerprint(parties: list[Fields]) -> str:
    lines = ["biprime group, version 1", *(f"{p['public_key']} {p['name']}" for p in parties)]
    number = int.from_bytes(sha256("".join(f"{line}\n" for line in lines).encode())[:20])
    digits = "".join(CROCKFORD[number >> shift & 31] for shift in range(155, -1, -5))
    return "-".join(digits[start : start + 4] for start in range(0, 32, 4))


def verify_ceremony(path: Path) -> list[str]:
    with about(path):
        record, version = read(path, "ceremony record")
        statement, signatures = record["statement"], record["signatures"]
        key, parties, group = Key(statement["key"]), statement["parties"], statement["group"]
        key.check_version(version)
        require(len(parties) == key.parties, "the parties are not as many as the key's")
        public_keys = {party["public_key"] for party in parties}
        require(len(public_keys) == len(parties), "two parties have one public key")
        require(group == group_fingerprint(parties), "the group's fingerprint is wrong")
        require(key.fields.get("group", group) == group, "the key names another group")
        dealers = statement.get("handover", {}).get("dealers", [])
        numbers = key.fields.get("previous", {}).get("dealers", [])
        require(len(dealers) == len(numbers), "the handover does not fit the key's `previous`")
        require(len(signatures) == len(parties), "there is not one signature a party")

        message = f"biprime ceremony record, version {version}\n".encode() + compact(statement)
        report = [str(key), f"sharing {key.sharing}", f"group {group}: its fingerprint holds"]
        for party, signature in zip(parties, signatures, strict=True):
            with about(party["name"]):
                holds = is_signed(party["public_key"], message, signature)
                require(holds, "the party's signature is false")
            report.append(f"{party['name']}: the signature holds")
    return report
