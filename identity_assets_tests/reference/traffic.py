"""A session's source, medium, campaign and channel."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from identity_assets_tests.reference.channels import channel
from identity_assets_tests.reference.facts import nulls_last, order

# Only the hosts that the stories use.
PAYMENT_AND_SIGN_IN = ("paypal.com", "accounts.google.com")
AD_SERVERS = ("doubleclick.net",)
PUBLIC_SUFFIXES = ("co.uk",)

ADS = {"gclid": ("google", "cpc"), "msclkid": ("bing", "cpc"), "dclid": ("google", "display")}
RECORD = ("ga4_source", "ga4_medium", "ga4_campaign", "ga4_channel")


class Evidence(NamedTuple):
    source: str | None = None
    medium: str | None = None
    campaign: str | None = None
    click: str | None = None


def traffic(events, rules):
    first = min(events, key=lambda e: (not e["ga4_source"], order(e), [e[name] or "" for name in RECORD]))
    record, reported = {name: first[name] for name in RECORD}, None
    source, medium, campaign = _own(events, rules, (record["ga4_source"], record["ga4_medium"]) == ADS["gclid"])
    if source and source.lower() == (record["ga4_source"] or "").lower():
        recorded_medium = record["ga4_medium"] or medium
        if is_named(record["ga4_campaign"]) or recorded_medium != medium or not is_named(campaign):
            campaign = record["ga4_campaign"]
        medium, reported = recorded_medium, record["ga4_channel"]
    source, medium = (source or "(not set)", medium or "(not set)") if source or medium else ("(direct)", "(none)")
    group = channel(source, medium, campaign, rules, reported)
    return {"source": source, "medium": medium, "campaign": campaign, "channel": group, **record}


def _own(events, rules, is_recorded_as_ad):
    """What the session's events say, before GA4's record is heard."""
    found = [(event, evidence) for event in events if (evidence := _evidence(event, rules))]
    if found:
        start = min(event["event_timestamp"] for event, _ in found)
        ranked = [(_gaps(said), order(event), said) for event, said in found if event["event_timestamp"] == start]
    else:
        firsts = [_trusted(e, e["first_source"], e["first_medium"], e["first_campaign"], rules) for e in events]
        ranked = [(_gaps(said), (), said) for said in firsts if said]
    if not ranked:
        return None, None, None
    *_, (source, medium, campaign, click) = min(ranked, key=lambda r: (r[:2], *map(nulls_last, r[2])))

    clicks = {name for event in events for name in _clicks(event)}
    host, ad = (source or "").lower(), None
    if (medium or "organic").lower() in ("organic", "referral"):
        if is_recorded_as_ad and click == "gclid" and (medium or "").lower() == "referral":
            ad = click
        elif _is_under(host, AD_SERVERS):
            ad = "gclid" if "gclid" in clicks else "dclid"
        elif not source and click:
            ad = click
        elif host in ("google", "") and "gclid" in clicks:
            ad = "gclid"
        elif host == "bing" and "msclkid" in clicks:
            ad = "msclkid"
        elif host == "google" and click == "dclid":
            ad = click
    return (*ADS[ad], campaign if is_named(campaign) else None) if ad else (source, medium, campaign)


def _gaps(said):
    return said.source is None, said.medium is None, not is_named(said.campaign)


def is_named(campaign):
    return bool(campaign) and not (campaign.startswith("(") and campaign.endswith(")"))


def _evidence(event, rules):
    tags, click = _query(event), next(iter(_clicks(event)), None)
    collected = _trusted(event, event["source"], event["medium"], event["campaign"], rules)
    said = collected or _stated(tags.get("utm_source"), tags.get("utm_medium"), tags.get("utm_campaign"))
    if not click:
        return said
    # An ad's link can name its campaign and nothing else.
    said = said or Evidence(campaign=event["campaign"] if is_named(event["campaign"]) else None)
    campaign = said.campaign if is_named(said.campaign) else tags.get("utm_campaign", said.campaign)
    return said._replace(campaign=campaign, click=click)


def _stated(source, medium, campaign):
    source, medium = (None if v in ("", "(not set)", "(direct)", "(none)") else v for v in (source, medium))
    return Evidence(source, medium, campaign or None) if source or medium else None


def _trusted(event, source, medium, campaign, rules):
    """The evidence, unless it is a false referrer."""
    said = _stated(source, medium, campaign)
    if not said or (said.medium or "referral").lower() != "referral":
        return said
    host = (said.source or "").lower()
    is_false = (
        (said.medium and event["is_referrer_ignored"])
        or _is_under(host, [*PAYMENT_AND_SIGN_IN, *rules.ignored_referrers])
        or (host and _site(host) == _site(urlsplit(event["page_location"] or "").hostname or ""))
    )
    return None if is_false else said


def _is_under(host, domains):
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


def _site(host):
    return host.split(".")[-3 if _is_under(host, PUBLIC_SUFFIXES) else -2 :]


def _query(event):
    pairs = [part.partition("=") for part in urlsplit(event["page_location"] or "").query.split("&")]
    return {name: _decoded(value) for name, _, value in reversed(pairs) if value}


def _decoded(value):
    def unescaped(run):
        return run[0] if "\ufffd" in unquote(run[0]) else unquote(run[0])

    return re.sub(r"(%[0-9a-fA-F]{2})+", unescaped, value.replace("+", " "))


def _clicks(event):
    query = _query(event)
    if query.get("utm_medium") == "organic":
        return []
    sent = {
        "gclid": event["click_id"] or query.keys() & {"gbraid", "wbraid"},
        "msclkid": event["msclkid"],
        "dclid": event["dclid"],
    }
    return [name for name, value in sent.items() if value or name in query]
