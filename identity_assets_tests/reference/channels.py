"""The channel of a source, medium and campaign."""

import re

# Only the sites that the stories use.
SITES = {
    "google": "Search",
    "bing": "Search",
    "facebook": "Social",
    "youtube": "Video",
    "amazon": "Shopping",
    "chatgpt": "AI",
}
EMAIL = {"email", "e-mail", "e_mail"}


def channel(source, medium, campaign, rules, reported=None):
    """By the user's rules, else as GA4 reported it if it knew the site, else by the built-in rules."""
    values = source, medium, campaign or ""
    for *patterns, name in rules.channel_rules:
        if all(not p or re.fullmatch(p, value, re.IGNORECASE) for p, value in zip(patterns, values, strict=True)):
            return name
    if reported not in (None, "Referral", "Unassigned"):
        return reported
    return _built_in(*(value.lower() for value in values))


def _built_in(source, medium, campaign):
    site = SITES.get(source.removeprefix("www.").removesuffix(".com"))
    is_paid = "cp" in medium or medium.startswith("paid") or medium in ("ppc", "retargeting")
    channels = {
        "Direct": source == "(direct)" and medium in ("(none)", "(not set)"),
        "Cross-network": "cross-network" in campaign,
        f"Paid {site}": is_paid and site not in (None, "AI"),
        "Display": medium in ("display", "banner", "expandable", "interstitial", "cpm"),
        "Paid Other": is_paid,
        "AI Assistant": site == "AI",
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
