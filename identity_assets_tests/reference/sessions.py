"""Sessions, and each person's journey through them."""

from identity_assets_tests.reference import facts, orders
from identity_assets_tests.reference.rows import grouped, moment
from identity_assets_tests.reference.traffic import traffic


def first_known(events, column):
    known = [(facts.order(event), event[column]) for event in events if event[column]]
    return min(known)[1] if known else None


def sessions(stitched, sold, rules):
    rows, bought = [], grouped(sold, "session_id")
    for person, history in grouped(stitched, "resolved_user_id").items():
        rows += [
            {
                "session_id": session_id,
                "resolved_user_id": person,
                "is_identified": any(event["is_identified"] for event in events),
                "session_date": min(event["event_date"] for event in events),
                "started_at": moment(min(event["event_timestamp"] for event in events)),
                "ended_at": moment(max(event["event_timestamp"] for event in events)),
                "event_count": len(events),
                "page_views": sum(event["event_name"] == "page_view" for event in events),
                "screen_views": sum(event["event_name"] == "screen_view" for event in events),
                "is_engaged": any(event["is_engaged"] for event in events),
                "landing_page": first_known(events, "page_location"),
                "user_pseudo_id": first_known(events, "user_pseudo_id"),
                "device_category": first_known(events, "device_category"),
                **{column: first_known(events, column) for column in ("country", "property", "stream_id", "platform")},
                **traffic(events, rules),
                **orders.sales(bought[session_id]),
            }
            for session_id, events in grouped(history, "session_id").items()
        ]
    return rows


def user_journey(stitched, all_sessions, rules):
    histories = grouped(stitched, "resolved_user_id")
    rows = []
    for person, visits in grouped(all_sessions, "resolved_user_id").items():
        signed_in_at = facts.first_sign_in(histories[person])
        visits = facts.in_order(visits)
        for number, visit in enumerate(visits, 1):
            touches = facts.recent_touches(visits[:number], visit["session_date"], rules)
            rows.append(
                {
                    "resolved_user_id": person,
                    "session_id": visit["session_id"],
                    "session_number": number,
                    **{name: visit[name] for name in ("session_date", "started_at", "ended_at", "source", "channel")},
                    "is_before_sign_in": bool(signed_in_at and visit["ended_at"] < signed_in_at),
                    "days_since_first_touch": (visit["session_date"] - visits[0]["session_date"]).days,
                    "first_touch_source": visits[0]["source"],
                    "first_touch_channel": visits[0]["channel"],
                    "last_non_direct_source": touches[-1]["source"] if touches else "(direct)",
                    "last_non_direct_channel": touches[-1]["channel"] if touches else "Direct",
                    **{name: visit[name] for name in ("medium", "campaign", "event_count", "purchases", "revenue")},
                }
            )
    return rows
