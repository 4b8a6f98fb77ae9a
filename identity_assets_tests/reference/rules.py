"""The settings that affect results, and what counts as an ID under them."""

import hashlib
import re
from dataclasses import dataclass

WORDS = {"", "null", "undefined", "none", "nil", "nan", "n/a", "na", "unknown", "anonymous", "anon", "guest"}
WORDS |= {"true", "false", "(not set)", "[object object]", "[]", "{}", "-1"}
HASHES = {
    hashlib.new(algorithm, text).hexdigest()
    for algorithm in ("md5", "sha1", "sha256")
    for text in (b"", b"null", b"undefined")
}


@dataclass(frozen=True)
class Rules:
    strategy: str = "most_recent"
    blocked_user_ids: tuple = ()
    excluded_devices: tuple = ()
    event_params: tuple = ()
    link_params: tuple = ()

    @property
    def options(self):
        """For `Project.configure`."""
        return {name: value if isinstance(value, str) else ",".join(value) for name, value in vars(self).items()}

    def valid(self, text, device=None):
        """The trimmed ID, or None if it is a placeholder."""
        text = (text or "").strip()
        bare = _bare(text)
        is_placeholder = (
            text == device
            or bare in WORDS | HASHES | {_bare(blocked) for blocked in self.blocked_user_ids}
            or re.fullmatch(r"[0-]+|\{\{.*\}\}", bare, re.DOTALL)
        )
        return None if is_placeholder else text


def _bare(text):
    return re.sub(r"""^[\s"']+|[\s"']+$""", "", text).lower()
