{# Host names and URLs. Every list matches whole labels. #}

{% set any_country = '(\\.com?)?(\\.[a-z]{2,3})?' %}

{# A pattern for `brands`, alone or with any country's ending, and for exactly `hosts`. Both are parted by spaces. #}
{% macro one_of(brands, hosts) -%}
  (({{ _listed(brands) }}){{ any_country }}|{{ _listed(hosts) }})
{%- endmacro %}

{% macro _listed(names) -%}
  {{ names.split() | join('|') | replace('.', '\\.') }}
{%- endmacro %}

{# Whether the source is one of them, or a subdomain. #}
{% macro is_under(source, brands, hosts) -%}
  REGEXP_CONTAINS(LOWER({{ source }}), r'(^|\.){{ one_of(brands, hosts) }}(:\d+)?$')
{%- endmacro %}

{# Endings under which anyone can have a site: those like `co.uk`, and the large hosting services.
   They stand in for the public suffix list, which only BigQuery has. #}
{% set _public_suffix -%}
  (?:{{ _listed('ac asn biz co com edu firm gen go gob gouv gov govt id in info ltd me mil ne net nhs nom or org plc sch web') }})\.[a-z]{2}|
  {{- _listed('
    amplifyapp.com appspot.com azurestaticapps.net azurewebsites.net blogspot.com carrd.co cloudfront.net eu.com
    firebaseapp.com fly.dev framer.app framer.website github.io gitlab.io herokuapp.com lovable.app myshopify.com
    netlify.app notion.site onrender.com pages.dev readthedocs.io square.site squarespace.com substack.com uk.com us.com
    vercel.app web.app webflow.io weebly.com wixsite.com wordpress.com workers.dev
  ') }}
{%- endset %}

{# The registrable domain of a URL or a host. An IP address or a single label is its own. #}
{% macro site(url) -%}
  REGEXP_EXTRACT(
    REGEXP_EXTRACT(LOWER({{ url }}), r'^(?:[a-z]+://)?(?:[^/?#]*@)?([^/?#:]*[^/?#:.])'),
    r'(^[\d.]+$|[^.]+(?:\.(?:{{ _public_suffix }}|[^.]+))?$)'
  )
{%- endmacro %}

{# A URL's parameter, decoded. Escapes that are not UTF-8 stay as they are written. #}
{% macro parameter(url, name) -%}
  (
    SELECT STRING_AGG(
      COALESCE(
        REGEXP_EXTRACT(
          SAFE_CONVERT_BYTES_TO_STRING(FROM_HEX(IF(piece != '%' AND STARTS_WITH(piece, '%'), REPLACE(piece, '%', ''), NULL))),
          '^[^{{ "\ufffd" }}]+$'  {#- BigQuery gives the replacement character where DuckDB gives NULL. #}
        ),
        REPLACE(piece, '+', ' ')
      ),
      '' ORDER BY n
    )
    FROM UNNEST(
      REGEXP_EXTRACT_ALL(REGEXP_EXTRACT({{ url }}, r'[?&]{{ name }}=([^&#]+)'), r'(?:%[0-9a-fA-F]{2})+|%|[^%]+')
    ) AS piece WITH OFFSET AS n
  )
{%- endmacro %}
