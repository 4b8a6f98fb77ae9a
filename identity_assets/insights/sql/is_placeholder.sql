{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/identity.sql' as identity with context %}
SELECT {{ ids.is_placeholder(id | literal) }}
  {{ 'OR ' ~ identity.in_quarantine(id | literal, 'user_id') if identity.has_quarantine }} AS is_placeholder
