"""A session's source, medium, campaign and channel."""

from urllib.parse import parse_qs, urlsplit

from identity_assets_tests.reference.facts import nulls_last, order

# Only the sites that the stories use.
SITES = {"google": "Search", "bing": "Search", "facebook": "Social", "youtube": "Video", "amazon": "Shopping"}
EMAIL = {"email", "e-mail", "e_mail"}


def traffic(events):
    touches = [
        (event, _said(event["source"], "(direct)"), _said(event["medium"], "(none)"), event["campaign"])
        for event in events
    ]
    touches = [touch for touch in touches if touch[1] or touch[2] or is_ad_click(touch[0])]
    if not touches:
        return {"source": "(direct)", "medium": "(none)", "campaign": None, "channel": "Direct"}
    _, source, medium, campaign = min(touches, key=lambda touch: (order(touch[0]), *map(nulls_last, touch[1:])))
    if any(map(is_ad_click, events)) and source in (None, "google") and medium in (None, "organic"):
        source, medium, campaign = "google", "cpc", None if campaign == "(organic)" else campaign
    source, medium = source or "(not set)", medium or "(not set)"
    group = channel(source.lower(), medium.lower(), (campaign or "").lower())
    return {"source": source, "medium": medium, "campaign": campaign, "channel": group}


def _said(value, nothing):
    return None if value in ("", "(not set)", nothing) else value


def is_ad_click(event):
    query = parse_qs(urlsplit(event["page_location"] or "").query)
    is_tagged_organic = event["medium"] == "organic" and query.get("utm_medium") == ["organic"]
    return bool(event["click_id"] or query.keys() & {"gclid", "gbraid", "wbraid"}) and not is_tagged_organic


def channel(source, medium, campaign):
    site = SITES.get(source.removeprefix("www.").removesuffix(".com"))
    is_paid = "cp" in medium or medium.startswith("paid") or medium in ("ppc", "retargeting")
    channels = {
        "Cross-network": "cross-network" in campaign,
        f"Paid {site}": is_paid and site,
        "Display": medium in ("display", "banner", "expandable", "interstitial", "cpm"),
        "Paid Other": is_paid,
        "Organic Shopping": site == "Shopping",
        "Organic Social": site == "Social" or medium in ("social", "social-network", "social-media", "sm"),
        "Organic Video": site == "Video" or "video" in medium,
        "Organic Search": site == "Search" or medium == "organic",
        "Referral": medium in ("referral", "app", "link"),
        "Email": source in EMAIL or medium in EMAIL,
        "Affiliates": medium == "affiliate",
        "Audio": medium == "audio",
        "SMS": "sms" in (source, medium),
        "Mobile Push Notifications": medium.endswith("push"),
    }
    return next((name for name, applies in channels.items() if applies), "Unassigned")
