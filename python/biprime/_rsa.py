"""A quorum in the place of a private key of `cryptography`."""

from typing import Any, NoReturn

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import padding as paddings
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed
from cryptography.hazmat.primitives.hashes import HashAlgorithm

from biprime._native import Quorum, Request

# That library has no public way to read a padding's parameters, so its own fields are read.


class QuorumKey(rsa.RSAPrivateKey):
    """Signs and decrypts through a quorum. It has no private numbers to give."""

    def __init__(self, quorum: Quorum) -> None:
        self._quorum = quorum
        self._public = quorum.record.public_key()

    @property
    def key_size(self) -> int:
        return self._public.key_size

    def public_key(self) -> rsa.RSAPublicKey:
        return self._public

    def sign(self, data: Any, padding: paddings.AsymmetricPadding, algorithm: object) -> bytes:
        function = algorithm._algorithm if isinstance(algorithm, Prehashed) else algorithm
        if not isinstance(function, HashAlgorithm):
            raise UnsupportedAlgorithm("a quorum signs only with a hash")
        make = Request.sign_digest if isinstance(algorithm, Prehashed) else Request.sign
        salt_length = self._salt_length(padding, function)
        request = make(
            self._quorum.record,
            bytes(memoryview(data)),
            padding="pkcs1" if salt_length is None else "pss",
            hash=function.name,
            salt_length=salt_length,
        )
        return self._quorum.perform(request)

    def decrypt(self, ciphertext: bytes, padding: paddings.AsymmetricPadding) -> bytes:
        if not isinstance(padding, paddings.OAEP):
            raise UnsupportedAlgorithm("a quorum decrypts only OAEP")
        return self._quorum.decrypt(
            ciphertext,
            hash=padding.algorithm.name,
            mgf_hash=padding.mgf._algorithm.name,
            label=padding._label,
        )

    def private_numbers(self) -> NoReturn:
        raise UnsupportedAlgorithm("no machine holds this private key")

    def private_bytes(self, *args: object, **kwargs: object) -> NoReturn:
        self.private_numbers()

    def __copy__(self) -> "QuorumKey":
        return self

    def __deepcopy__(self, memo: dict[Any, Any]) -> "QuorumKey":
        return self

    def _salt_length(
        self, padding: paddings.AsymmetricPadding, function: HashAlgorithm
    ) -> int | None:
        """None for PKCS #1 v1.5."""
        if isinstance(padding, paddings.PKCS1v15):
            return None
        if not isinstance(padding, paddings.PSS) or padding.mgf._algorithm.name != function.name:
            raise UnsupportedAlgorithm("a quorum signs with PKCS1v15, or PSS with one hash")
        length = padding._salt_length
        if length is paddings.PSS.MAX_LENGTH:
            return paddings.calculate_max_pss_salt_length(self._public, function)
        if length is paddings.PSS.DIGEST_LENGTH:
            return function.digest_size
        if not isinstance(length, int):
            raise ValueError("PSS.AUTO is only for verifying")
        return length
