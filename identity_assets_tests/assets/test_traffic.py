"""Where a session came from. The cases are loaded at once, one device for each."""

from identity_assets_tests.support.events import Event

SHOP = "https://www.shop.co.uk/"
TAGS = "?utm_source=news&utm_medium=email&utm_campaign=may"
DIRECT = ("(direct)", "(none)", None, "Direct")
NEWS = ("news", "email", "may", "Email")
ORGANIC = ("google", "organic", "(organic)", "Organic Search")
GOOGLE_AD = ("google", "cpc", None, "Paid Search")
DISPLAY = ("google", "display", None, "Display")
LATER = {"at": "12:01"}


def sent(source, medium=None, campaign=None, *_, **more):
    return {"source": source, "medium": medium, "campaign": campaign, **more}


def referred(host, **more):
    return sent(host, "referral", "(referral)", **more)


def referral(host):
    return host, "referral", "(referral)", "Referral"


# Each case is its events, then the session's source, medium, campaign and channel.
EVIDENCE = {
    "parameters": [{"params": sent(*NEWS)}, NEWS],
    "tags": [{"page": SHOP + TAGS + "#top"}, NEWS],
    "collected before tags": [sent(*ORGANIC, page=SHOP + TAGS), ORGANIC],
    "encoded": [
        {"page": SHOP + "?utm_source=caf%C3%a9+%26+thé&utm_medium=e%2Dmail&utm_campaign=50%+off%2B%"},
        ("café & thé", "e-mail", "50% off+%", "Email"),
    ],
    "not UTF-8": [{"page": SHOP + "?utm_source=caf%E9+x&utm_medium=email"}, ("caf%E9 x", "email", None, "Email")],
    "no tags": [{"page": SHOP + "?xutm_source=a&utm_medium=&utm_campaign=alone"}, DIRECT],
    "direct, then tagged": [sent("(direct)", "(none)"), sent("(not set)", ""), sent(*NEWS, **LATER), NEWS],
    "a bare source, then more": [sent("poster"), sent(*NEWS, **LATER), ("poster", "(not set)", None, "Unassigned")],
    "a bare source beside more": [sent("a", batch_index=0), sent(*NEWS, batch_index=1), NEWS],
    "a named campaign": [sent("news", "email", "(email)", batch_index=0), sent(*NEWS, batch_index=1), NEWS],
    "equally full": [sent("a", "email", "x", batch_index=1), sent(*NEWS, batch_index=0), NEWS],
}

FALSE_REFERRERS = {
    "own site": [referred("shop.co.uk"), DIRECT],
    "own subdomain": [referred("Checkout.Shop.co.uk:8443", page="https://shop.co.uk:443?a=b"), DIRECT],
    "own machine": [referred("localhost:3000", page="http://localhost:8000/"), DIRECT],
    "own site, then a real source": [referred("shop.co.uk"), sent(*NEWS, **LATER), NEWS],
    "own site, with tags": [referred("shop.co.uk", page=SHOP + TAGS), NEWS],
    "own site as a tag": [sent("shop.co.uk", "email"), ("shop.co.uk", "email", None, "Email")],
    "another .co.uk": [referred("other.co.uk"), referral("other.co.uk")],
    "a longer name": [referred("myshop.co.uk"), referral("myshop.co.uk")],
    "a neighbour on a host": [referred("b.github.io", page="https://a.github.io/"), referral("b.github.io")],
    "another address": [referred("10.0.0.1", page="http://192.168.0.1/"), referral("10.0.0.1")],
    "payment": [referred("www.paypal.com"), DIRECT],
    "payment, with a click": [referred("checkout.stripe.com", gclid="x"), GOOGLE_AD],
    "sign-in": [referred("accounts.google.co.jp"), DIRECT],
    "not payment": [referred("notpaypal.com"), referral("notpaypal.com")],
    "not payment either": [referred("paypal.com.blog.example"), referral("paypal.com.blog.example")],
    "marked": [referred("bank.example", ignore_referrer="true"), DIRECT],
    "marked, but no referrer": [sent(*NEWS, ignore_referrer=1), NEWS],
    "listed": [referred("eu.pay.example"), DIRECT],
    "not listed": [referred("repay.example"), referral("repay.example")],
}

CLICKS = {
    "gclid": [{"gclid": "x"}, GOOGLE_AD],
    "gbraid": [{"params": {"gbraid": "x"}}, GOOGLE_AD],
    "wbraid": [{"page": SHOP + "?a=1&wbraid=x"}, GOOGLE_AD],
    "msclkid": [sent("bing", "organic", page=SHOP + "?msclkid=x"), ("bing", "cpc", None, "Paid Search")],
    "dclid": [{"dclid": "x"}, DISPLAY],
    "reported as organic": [sent(*ORGANIC, gclid="x"), GOOGLE_AD],
    "from the search app": [referred("com.google.android.googlequicksearchbox", gclid="x"), GOOGLE_AD],
    "on the next event": [sent(*ORGANIC), {"gclid": "x", **LATER}, GOOGLE_AD],
    "with a campaign": [{"page": SHOP + "?gclid=x&utm_campaign=may"}, ("google", "cpc", "may", "Paid Search")],
    "two networks": [{"msclkid": "x"}, {"gclid": "x", **LATER}, ("bing", "cpc", None, "Paid Search")],
    "another engine's": [sent(*ORGANIC, msclkid="x"), ORGANIC],
    "stale": [referred("blog.example", gclid="x"), referral("blog.example")],
    "beside tags": [{"gclid": "x", "batch_index": 0}, sent(*NEWS, batch_index=1), NEWS],
    "tagged as organic": [sent(*ORGANIC, page=SHOP + "?gclid=x&utm_source=google&utm_medium=organic"), ORGANIC],
    "not paid": [{"gclid": "", "page": SHOP + "?gclid=&notgclid=x&fbclid=x&srsltid=x"}, DIRECT],
    "ad server": [referred("1f.safeframe.googlesyndication.com"), DISPLAY],
    "ad server, with a click": [referred("googleads.g.doubleclick.net", gclid="x"), GOOGLE_AD],
}

PMAX = ("google", "cpc", "pmax", "Cross-network")
RECORDS = {
    "the same source": [sent(*ORGANIC, gclid="x", last_click=PMAX), PMAX],
    "another source": [sent(*NEWS, last_click=PMAX), NEWS],
    "an ad on another site": [referred("youtube.com", gclid="x", last_click=PMAX), PMAX],
    "a referral after an ad": [referred("blog.example", last_click=PMAX), referral("blog.example")],
    "looks back": [{"last_click": PMAX}, DIRECT],
    "names no campaign": [sent(*NEWS, last_click=("News", "email", "(not set)", "Email")), NEWS],
    "does not know the site": [
        referred("claude.ai", last_click=referral("claude.ai")),
        ("claude.ai", "referral", "(referral)", "AI Assistant"),
    ],
}

FIRST_TOUCHES = {
    "install": [{"name": "first_open", "page": None, "first_touch": NEWS[:3]}, NEWS],
    "a later session": [{"first_touch": NEWS[:3]}, DIRECT],
    "other evidence": [{"name": "first_visit", "first_touch": NEWS[:3]}, sent(*ORGANIC, **LATER), ORGANIC],
    "a false first touch": [{"name": "first_visit", "first_touch": referral("shop.co.uk")[:3]}, DIRECT],
    "a direct first touch": [{"name": "first_visit", "first_touch": ("(direct)", "(none)", "(direct)")}, DIRECT],
}

CASES = {**EVIDENCE, **FALSE_REFERRERS, **CLICKS, **RECORDS, **FIRST_TOUCHES}
EVENTS = [Event(1, name, **{"page": SHOP, **event}) for name, case in CASES.items() for event in case[:-1]]


def test_a_session_s_source(project):
    project.configure(ignored_referrers="https://www.Pay.example/checkout")
    project.load(*EVENTS)

    found = project.rows("sessions", "resolved_user_id, source, medium, campaign, channel")
    assert {row[0]: row[1:] for row in found} == {name: case[-1] for name, case in CASES.items()}
    found = project.rows("sessions", "resolved_user_id, ga4_source, ga4_medium, ga4_campaign, ga4_channel")
    assert ("looks back", *PMAX) in found


def test_ignoring_a_referrer_repairs_history_whose_shards_are_gone(local):
    local.load(Event(1, "d1", 1, **sent(*NEWS)), Event(2, "d1", 2, name="purchase", **referred("bank.example")))
    assert local.rows("customer_360", "converting_channel") == ["Referral"]

    local.remove_shard("events_20260102")
    local.configure(ignored_referrers="bank.example")
    local.build()
    assert local.rows("customer_360", "converting_channel") == ["Email"]
