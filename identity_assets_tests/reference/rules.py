"""The settings that affect results, and what counts as an ID under them."""

import hashlib
import re
from dataclasses import dataclass

WORDS = {"", "null", "undefined", "none", "nil", "nan", "n/a", "na", "<na>", "unknown", "anonymous", "anon", "guest"}
WORDS |= {"true", "false", "(not set)", "[object object]", "[]", "{}", "-1"}
HASHES = {
    hashlib.new(algorithm, text).hexdigest()
    for algorithm in ("md5", "sha1", "sha256")
    for text in (b"", b"null", b"undefined")
}


@dataclass(frozen=True)
class Rules:
    strategy: str = "most_recent"
    stitched_as: str = "table"
    blocked_user_ids: tuple = ()
    excluded_devices: tuple = ()
    event_params: tuple = ()
    link_params: tuple = ()
    ignored_referrers: tuple = ()
    channel_rules: tuple = ()  # Rows of source, medium, campaign and channel.
    currency: str = "USD"
    attribution_days: int = 90
    conversion_events: tuple = ()
    guard: str = "block"
    max_users_per_device: int = 100
    max_devices_per_user: int = 1000
    users_in_quarantine: tuple = ()  # No setting: `core.with_quarantine` finds them.

    @property
    def options(self):
        """For `Project.configure`. The channel rules must be given to it as a file."""
        values = {
            name: value for name, value in vars(self).items() if name not in ("channel_rules", "users_in_quarantine")
        }
        return {name: ",".join(value) if isinstance(value, tuple) else value for name, value in values.items()}

    def user(self, text, device=None):
        return None if (user := self.valid(text, device)) in self.users_in_quarantine else user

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
