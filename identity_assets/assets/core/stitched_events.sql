-- Each event, with the person it belongs to. The rules are in macros/identity.sql.
{% import 'macros/identity.sql' as identity with context %}

SELECT * FROM {{ identity.stitch('(SELECT /* few rows */ * FROM ' ~ ref('raw_ga4_events') ~ ' WHERE ' ~ scope ~ ')') }}
