"""A large export for timing: 10 events a session and 10 parameters an event.

35% of sessions come from a returning device, drawn evenly from all history, which is the hardest case
for repairs. A quarter of devices have an account and sign in halfway through every other session.
"""

import duckdb

_SHARD = """
WITH sessions AS (
    SELECT
        {first_session} + n AS session,
        {midnight} + n * (86000000000 // {sessions}) AS started,
        -- A device is named after its first session. Two tries to find one that was itself new.
        draw(session, 'pick') % (session + 1) AS earlier,
        draw(session, 'again') % (session + 1) AS fallback,
        CASE
            WHEN draw(session, 'returns') % 100 >= 35 THEN session
            WHEN draw(earlier::BIGINT, 'returns') % 100 >= 35 THEN earlier
            ELSE fallback
        END::BIGINT AS device,
        CASE WHEN draw(device, 'account') % 4 = 0 AND draw(session, 'signs in') % 2 = 0 THEN
            'u' || CASE
                WHEN draw(device, 'shared') % 50 = 0 THEN (device + hash(session) % 2) // 6
                ELSE device // 6
            END
        END AS account,
        (1 + draw(session, 'source') % 6)::INT AS touch,
        draw(session, 'buys') % 50 = 0 AS buys
    FROM range({sessions}) AS numbers(n)
),
events AS (
    SELECT *, (draw(session, step) % 400)::VARCHAR AS page, buys AND step = 9 AS is_purchase
    FROM sessions, range(10) AS steps(step)
)
SELECT
    '{day:%Y%m%d}' AS event_date,
    (started + step * 20000000 + draw(session, step) % 9000000)::BIGINT AS event_timestamp,
    CASE
        WHEN step = 0 THEN 'session_start' WHEN is_purchase THEN 'purchase'
        ELSE ['page_view', 'scroll', 'user_engagement'][1 + (step - 1) % 3]
    END AS event_name,
    [
        number('ga_session_number', 1 + hash(session) % 5),
        words('page_title', 'Product ' || page),
        number('ga_session_id', started // 1000000),
        words('page_location', 'https://shop.example/products/item-' || page),
        words('page_referrer', 'https://shop.example/'),
        words('session_engaged', if(step > 1, '1', '0')),
        number('engagement_time_msec', draw(session, step) % 20000),
        number('engaged_session_event', 1),
        words('source', ['google', 'google', 'newsletter', 'facebook', '(direct)', '(direct)'][touch]),
        if(is_purchase, words('email_sha256', sha256((device // 6)::VARCHAR)),
            words('medium', ['organic', 'cpc', 'email', 'social', '(none)', '(none)'][touch]))
    ] AS event_params,
    CASE WHEN step >= 5 THEN account END AS user_id,
    concat(1000000000 + hash(device) % 1000000000, '.', 1700000000 + device) AS user_pseudo_id,
    {{category: ['desktop', 'mobile', 'tablet'][(1 + draw(device, 'kind') % 3)::INT], language: 'en'}} AS device,
    {{country: 'Country ' || draw(device, 'place') % 40, city: 'City ' || draw(device, 'place') % 900}} AS geo,
    '1234567' AS stream_id,
    'WEB' AS platform,
    {{
        transaction_id: if(is_purchase, 'T' || session, NULL),
        purchase_revenue: if(is_purchase, (10 + hash(session) % 200)::DOUBLE, NULL)
    }} AS ecommerce
FROM events
ORDER BY event_timestamp
"""


def write_shard(path, day, number, events):
    """The shard for the export's nth day."""
    sessions = events // 10
    midnight = (day.toordinal() - 719_163) * 86_400_000_000
    select = _SHARD.format(day=day, sessions=sessions, first_session=number * sessions, midnight=midnight)
    with duckdb.connect() as connection:
        connection.execute("""
            SET enable_progress_bar = false;
            -- Hashed twice, because one hash of two values leaves their low bits correlated.
            CREATE MACRO draw(seed, purpose) AS hash(hash(seed, purpose));
            CREATE MACRO param(name, text, whole) AS {key: name, value: {
                string_value: text::VARCHAR, int_value: whole::BIGINT,
                float_value: NULL::DOUBLE, double_value: NULL::DOUBLE
            }};
            CREATE MACRO words(name, text) AS param(name, text, NULL);
            CREATE MACRO number(name, whole) AS param(name, NULL, whole);
        """)
        connection.sql(select).write_parquet(str(path))
