{% import 'macros/ids.sql' as ids with context %}
SELECT {{ ids.is_placeholder(id | literal) }} AS is_placeholder
