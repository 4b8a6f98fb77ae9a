"""The two models of `benchmarks/dbt`, as statements for BigQuery. They build no marts.

The export is one table here, whose `shard` prunes as `_TABLE_SUFFIX` does.
"""

_MAPPING = """
SELECT
  user_pseudo_id,
  ARRAY_AGG(user_id ORDER BY event_timestamp DESC)[OFFSET(0)] AS resolved_user_id,
  ARRAY_AGG(DISTINCT user_id) AS all_user_ids,
  COUNT(DISTINCT user_id) AS user_id_count,
  COUNT(DISTINCT user_id) > 1 AS has_multiple_users,
  TIMESTAMP_MICROS(MAX(event_timestamp)) AS last_seen_at,
  PARSE_DATE('%Y%m%d', MAX(event_date)) AS last_seen_date
FROM {export}
WHERE shard {days} AND user_pseudo_id IS NOT NULL AND user_id NOT IN ('', 'null', 'none', 'undefined')
GROUP BY user_pseudo_id"""

_STITCHED = """
SELECT *, resolved_user_id || '_' || CAST(ga_session_id AS STRING) AS session_id FROM (
  SELECT
    PARSE_DATE('%Y%m%d', events.event_date) AS event_date, event_timestamp, event_name, user_pseudo_id, user_id,
    (SELECT MAX(p.value.int_value) FROM UNNEST(event_params) AS p WHERE p.key = 'ga_session_id') AS ga_session_id,
    COALESCE(resolved_user_id, user_pseudo_id) AS resolved_user_id,
    resolved_user_id IS NOT NULL AS is_identified,
    COALESCE(has_multiple_users, FALSE) AS is_shared_device
  FROM {export} AS events
  LEFT JOIN {mapping} AS mapping USING (user_pseudo_id)
  WHERE shard {days}
)"""

FULL_REFRESH = [
    f"CREATE TABLE {{mapping}} AS {_MAPPING}",
    f"CREATE TABLE {{stitched}} PARTITION BY event_date AS {_STITCHED}",
]
DAILY = [
    f"CREATE TABLE {{staged}} AS {_MAPPING}",
    "DELETE FROM {mapping} WHERE user_pseudo_id IN (SELECT user_pseudo_id FROM {staged})",
    "INSERT INTO {mapping} SELECT * FROM {staged}",
    "DELETE FROM {stitched} WHERE event_date {days}",
    f"INSERT INTO {{stitched}} {_STITCHED}",
]
