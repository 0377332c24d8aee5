"""A second verifier of biprime's files, written from docs/ alone, with the standard library only.

It shares no code with biprime, and is meant to be read. A good order is:

    refusal.py    how a check fails
    shapes.py     each format's fields (docs/formats.md)
    documents.py  reading a file, and its checksum
    ed25519.py    signatures of identities (RFC 8032)
    keys.py       key records and shares (docs/protocols/threshold-rsa.md)
    ceremony.py   ceremony records
    padding.py    the number that a signature is the root of (RFC 8017)
    proofs.py     a holder's proofs and signature (docs/protocols/threshold-rsa.md)
    partials.py   requests, and the partials that answer them
    entries.py    tallies and their entries (docs/protocols/tally.md)
    results.py    who counts, and the totals

Nothing here takes constant time, so check a share only on a machine that you trust.

vectors.json has known answers for any implementation. Each case has a `command` and its `files`,
which are below tests/fixtures. It expects either lines that it `prints`, and for a tally the
`totals`; or the `cause` of its refusal, and the file that it `blames`.

A case may first `change` a copy of one `file`, in the field that the path `at` leads to:

    set     gives it this value
    flip    inverts the lowest bit of the byte at this offset, in a hexadecimal string
    write   overwrites the bytes from `offset` on with these, in a hexadecimal string
    remove  takes it out

The checksum is then computed anew, unless `at` names the checksum itself. A change with `text` in
place of `at` replaces the whole file with that text, perhaps repeated so many `times`.
"""
