"""What brings people to the shop, with how often each does."""

from typing import NamedTuple


class Traffic(NamedTuple):
    source: str | None = None
    medium: str | None = None
    campaign: str | None = None
    ga4_channel: str = "Direct"
    click_id: str | None = None  # The URL parameter by which the ad network marks its clicks.
    is_auto_tagged: bool = False  # The link has no `utm_*` tags, so only GA4's own record names the campaign.

    @property
    def is_tagged(self) -> bool:
        return not self.is_auto_tagged and self.medium not in (None, "organic", "referral")


def _referral(host: str, ga4_channel: str = "Referral") -> Traffic:
    return Traffic(host, "referral", "(referral)", ga4_channel)


DIRECT = Traffic()
_GOOGLE = Traffic("google", "organic", "(organic)", "Organic Search")

DISCOVERY = {
    _GOOGLE: 25,
    _GOOGLE._replace(source="bing"): 3,
    Traffic("google", "cpc", "performance_max", "Cross-network", "gclid", is_auto_tagged=True): 7,
    Traffic("google", "cpc", "trail_shoes", "Paid Search", "gclid", is_auto_tagged=True): 9,
    Traffic("google", "cpc", "rain_jackets", "Paid Search", "gclid"): 6,
    Traffic("bing", "cpc", "trail_shoes", "Paid Search", "msclkid"): 2,
    Traffic("instagram", "paid_social", "new_collection", "Paid Social", "fbclid"): 14,
    Traffic("facebook", "paid_social", "lookalikes", "Paid Social", "fbclid"): 7,
    _referral("youtube.com", "Organic Video"): 5,
    _referral("reviews.example"): 6,
    _referral("chatgpt.com"): 2,
    Traffic("trail_map", "qr", "summer_huts", "Unassigned"): 1,
    DIRECT: 13,
}
RETURN = {
    DIRECT: 56,
    Traffic("newsletter", "email", "weekly_picks", "Email"): 15,
    Traffic("newsletter", "email", "basket_reminder", "Email"): 7,
    _GOOGLE: 14,
    Traffic("google", "cpc", "brand", "Paid Search", "gclid", is_auto_tagged=True): 8,
}
INSTALLS = {
    Traffic("google", "cpc", "app_installs", "Cross-network"): 40,
    DIRECT: 60,
}
RETURN_TO_APP = {DIRECT: 80, Traffic("firebase", "notification", "new_trails", "Mobile Push Notifications"): 20}

# Where buyers go to pay. The bank is not a built-in one, so that `audit` has something to find.
GATEWAYS = {DIRECT: 70, _referral("paypal.com"): 20, _referral("secure.bank.example"): 10}
