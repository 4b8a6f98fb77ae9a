"""What the marts agree on: the order of events, sign-ins and attribution."""

from identity_assets_tests.reference.rows import moment


def order(event):
    """By time, then by place in the batch. An event with no place comes first."""
    place = event["batch_event_index"]
    return event["event_timestamp"], -1 if place is None else place


def nulls_last(text):
    return text is None, text or ""


def first_sign_in(events):
    signed = [event for event in events if event["is_identified"] and not event["is_backstitched"]]
    return min((moment(event["event_timestamp"]) for event in signed), default=None)


def in_order(sessions):
    return sorted(sessions, key=lambda session: (session["started_at"], session["session_id"]))


def recent_touches(sessions, day, rules):
    """The sessions that can be credited with something on that day."""
    return [
        s for s in sessions if s["channel"] != "Direct" and (day - s["session_date"]).days <= rules.attribution_days
    ]
