"""Which events go with a forgotten user or device."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from math import inf

from identity_assets_tests.reference.core import own_user


@dataclass(frozen=True)
class Request:
    id: str
    at: int  # Microseconds, like an event's timestamp.
    is_device: bool = False


def happened(row):
    """Whatever a device's clock said, an event happened while its day lasted somewhere on Earth."""
    midnight = datetime.combine(row["event_date"], time(), UTC)
    began, ended = (int((midnight + timedelta(hours=hours)).timestamp()) * 10**6 for hours in (-14, 36))
    return min(max(row["event_timestamp"], began), ended)


def session_of(row):
    key = row.get("property"), row["user_pseudo_id"], row["ga_session_id"]
    return None if None in key[1:] else key


class Erasure:
    """`raw` is the evidence: every loaded event, and every event that was ever erased. So is `crm`."""

    def __init__(self, raw, requests, rules, crm=()):
        self.raw, self.requests, self.rules = raw, requests, rules
        self.forgotten = {request.id for request in requests if not request.is_device}
        self.sign_ins = [(row, user) for row in raw if (user := own_user(row, rules))]
        self.listed = [(user, self.values(row)) for row in crm if (user := rules.valid(row["user_id"]))]
        # What the request erased stays erased, whatever happens after it.
        self.links = [(until, *self.linked(request, until)) for request in requests for until in (request.at, inf)]

    def goes(self, row):
        device, when = row["user_pseudo_id"], happened(row)
        if any(r.is_device and r.id == device and when <= r.at for r in self.requests):
            return True
        if user := own_user(row, self.rules):
            return user in self.forgotten
        in_session = self.users_in_session(row)
        if in_session and not in_session & self.forgotten:
            return False
        carries = any(when <= until and values & self.values(row) for until, values, _ in self.links)
        if self.is_nobodys(device):
            return carries
        if in_session and in_session <= self.forgotten:
            return True
        asked = [r.at for r in self.requests if not r.is_device and r.id in self.users_on(device)]
        if asked and (carries or when <= max(asked)):
            return True
        return any(when <= until and device in visitors for until, _, visitors in self.links)

    def is_nobodys(self, device):
        return device is None or device in self.rules.excluded_devices

    def users_in_session(self, row):
        return {user for other, user in self.sign_ins if session_of(row) and session_of(other) == session_of(row)}

    def users_on(self, device, until=inf):
        return {
            user
            for row, user in self.sign_ins
            if row["user_pseudo_id"] == device and (happened(row) <= until or user in self.forgotten)
        }

    def values(self, row):
        return {(name, value) for name in self.rules.link_params if (value := self.rules.valid(row.get(name)))}

    def sender(self, row, request, until):
        """Who an event's link values speak for: "them", a user, a shared device, an anonymous visitor or nobody."""
        device = row["user_pseudo_id"]
        users = {own_user(row, self.rules)} - {None}
        if not users and self.is_nobodys(device):
            return None
        if not users and len(self.users_in_session(row)) == 1:
            users = self.users_in_session(row)
        if users:
            return self.account(*users, request)
        users = self.users_on(device, until)
        if others := users - self.forgotten:
            return ("user", *others) if len(users) == 1 else ("shared", device)
        is_theirs = request.id == device if request.is_device else request.id in users
        return "them" if is_theirs and happened(row) <= request.at else ("visitor", device)

    def account(self, user, request):
        if user == request.id and not request.is_device:
            return "them"
        return "forgotten" if user in self.forgotten else "user", user

    def linked(self, request, until):
        """The person's link values and linked devices, going by what had happened by then."""
        seen = {}
        for row in self.raw:
            if self.values(row) and (happened(row) <= until or own_user(row, self.rules) in self.forgotten):
                for value in self.values(row):
                    seen.setdefault(value, set()).add(self.sender(row, request, until))
        holders = {value: senders - {None} for value, senders in seen.items()}
        common = {value for value, senders in holders.items() if len(senders) > 10}
        for user, values in self.listed:
            for value in values:
                holders.setdefault(value, set()).add(self.account(user, request))
        holders = {value: senders for value, senders in holders.items() if value not in common}

        def held_by(people):
            return {value for value, senders in holders.items() if senders & people}

        def holding(values, *kinds):
            return {sender for value in values for sender in holders[value] if sender[0] in kinds}

        own = group = held_by({"them"})
        while more := held_by(holding(group, "visitor")) - group:
            group = group | more
        if holding(group, "user", "shared"):
            # In a conflict only a user's own values are surely theirs, and a device's may all be the account's.
            group = set() if request.is_device else own
        return group, {device for _, device in holding(group, "visitor")}
