{# Where a visitor came from: an event's clues, the touch that they amount to, and the best of several touches. #}
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/hosts.sql' as hosts %}

{% set record = 'ga4_source, ga4_medium, ga4_campaign, ga4_channel' %}

{% macro stated(value) -%}
  IF({{ value }} IN ('', '(not set)', '(direct)', '(none)'), NULL, {{ value }})
{%- endmacro %}

{# NULL for a stand-in such as `(cpc)` or `(organic)`. #}
{% macro named(campaign) -%}
  IF({{ campaign }} LIKE '(%)', NULL, {{ campaign }})
{%- endmacro %}

{# Sites that a visitor passes through and comes back from. #}
{% macro is_payment_or_sign_in(source) -%}
  {{ hosts.is_under(source, '
    accounts.google afterpay clearpay klarna mercadopago pay.amazon payments.amazon paypal paysafecard payu sofort
  ', '
    2checkout.com adyen.com adyenpayments.com affirm.com alipay.com arcot.com authorize.net bancontact.com
    braintreegateway.com cardinalcommerce.com ccavenue.com checkout.com checkout.shopify.com checkout.square.site
    comgate.cz cybersource.com datatrans.com flutterwave.com giropay.de gocardless.com gopay.com ideal.nl iyzipay.com
    mobilepay.dk mollie.com multisafepay.com opayo.co.uk paddle.com pagseguro.uol.com.br pay.google.com pay.nl
    pay.shopify.com payfast.co.za payments.google.com paypay.ne.jp paystack.com paytm.in paytrail.com przelewy24.pl
    razorpay.com redsys.es rsa3dsauth.co.uk rsa3dsauth.com saferpay.com sagepay.com securesuite.co.uk sezzle.com shop.app
    stripe.com trustly.com twint.ch vipps.no worldpay.com
    access.line.me accounts.youtube.com amazoncognito.com appleid.apple.com auth0.com b2clogin.com id.vk.com
    kauth.kakao.com login.live.com login.microsoftonline.com login.salesforce.com login.yahoo.com nid.naver.com okta.com
    onelogin.com
  ' ~ settings.ignored_referrers | join(' ')) }}
{%- endmacro %}

{% macro is_ad_server(source) -%}
  {{ hosts.is_under(source, 'googleadservices googlesyndication', 'adsensecustomsearchads.com doubleclick.net syndicatedsearch.goog') }}
{%- endmacro %}

{# The search engine itself, or its app, and none of its company's other sites. #}
{% macro is_engine(source, name) -%}
  {% set app = {'google': 'com.google.android.googlequicksearchbox', 'bing': 'com.microsoft.bing'}[name] -%}
  REGEXP_CONTAINS(LOWER({{ source }}), r'^((www|m|cn)\.)?{{ hosts.one_of(name, app) }}$')
{%- endmacro %}

{# Whether a source and medium say something, and are no false referrer. #}
{% macro is_trusted(source, medium) -%}
  CASE
    WHEN COALESCE({{ source }}, {{ medium }}) IS NULL THEN FALSE
    WHEN LOWER({{ medium }}) != 'referral' THEN TRUE
    WHEN is_referrer_ignored AND {{ medium }} IS NOT NULL THEN FALSE
    WHEN {{ source }} = host THEN FALSE
    WHEN {{ hosts.site(source) }} = {{ hosts.site('host') }} THEN FALSE
    WHEN {{ is_payment_or_sign_in(source) }} THEN FALSE
    ELSE TRUE
  END
{%- endmacro %}

{# What `touches` needs of a raw event. It is cheap, and the same for most events of a session. #}
{% set clue_columns -%}
  source, medium, campaign, first_source, first_medium, first_campaign, is_referrer_ignored,
  sent_gclid, sent_msclkid, sent_dclid, host, tagged_url
{%- endset %}
{% macro clues() -%}
  {{ stated('source') }} AS source, {{ stated('medium') }} AS medium, NULLIF(campaign, '') AS campaign,
  {{ stated('first_source') }} AS first_source, {{ stated('first_medium') }} AS first_medium, first_campaign,
  is_referrer_ignored, click_id != '' AS sent_gclid, msclkid != '' AS sent_msclkid, dclid != '' AS sent_dclid,
  IF(medium = 'referral' OR source LIKE '%.%' OR first_source IS NOT NULL, SPLIT(page_location, '/')[SAFE_OFFSET(2)], NULL)
    AS host,
  CASE
    WHEN page_location NOT LIKE '%=%' THEN NULL
    WHEN REGEXP_CONTAINS(page_location, r'utm_|(gclid|dclid|msclkid|braid)=') THEN page_location
  END AS tagged_url
{%- endmacro %}

{% set touch_columns = 'source, medium, campaign, click, touch_timestamp, touch_page_id, touch_ordering_id, touch_event_index' %}

{# The rows, with `touch_columns` in place of their clues. A device's first touch has no timestamp. #}
{% macro touches(rows) -%}
  (
    WITH _parsed AS (
      SELECT
        *,
        {{ is_trusted('source', 'medium') }} AS is_collected,
        {{ is_trusted('first_source', 'first_medium') }} AS is_first_touch,
        {%- for name in ['utm_source', 'utm_medium', 'utm_campaign'] %}
        {{ hosts.parameter('tagged_url', name) }} AS {{ name }},
        {%- endfor %}
        {%- for name, pattern in {'gclid': '(gclid|gbraid|wbraid)', 'msclkid': 'msclkid', 'dclid': 'dclid'}.items() %}
        sent_{{ name }} OR REGEXP_CONTAINS(tagged_url, r'[?&]{{ pattern }}=[^&#]') AS any_{{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
      FROM {{ rows }}
    ),

    _clicked AS (
      SELECT
        * REPLACE ({{ stated('utm_source') }} AS utm_source, {{ stated('utm_medium') }} AS utm_medium),
        CASE
          WHEN utm_medium = 'organic' THEN NULL  -- A link that calls itself organic has the last word.
          WHEN any_gclid THEN 'gclid'
          WHEN any_msclkid THEN 'msclkid'
          WHEN any_dclid THEN 'dclid'
        END AS click
      FROM _parsed
    ),

    _chosen AS (
      SELECT
        * EXCEPT (source, medium, campaign),
        is_collected OR COALESCE(utm_source, utm_medium, click) IS NOT NULL AS is_evidence,
        CASE
          WHEN is_collected THEN STRUCT(source AS source, medium AS medium, campaign AS campaign)
          WHEN COALESCE(utm_source, utm_medium) IS NOT NULL
            THEN STRUCT(utm_source AS source, utm_medium AS medium, utm_campaign AS campaign)
          WHEN click IS NOT NULL
            THEN STRUCT(utm_source AS source, utm_medium AS medium, {{ named('campaign') }} AS campaign)
          WHEN is_first_touch THEN STRUCT(first_source AS source, first_medium AS medium, first_campaign AS campaign)
        END AS said
      FROM _clicked
    )

    SELECT
      * EXCEPT (said),
      said.source,
      said.medium,
      -- An ad's link can name its campaign and nothing else.
      COALESCE({{ named('said.campaign') }}, IF(click IS NULL, NULL, utm_campaign), said.campaign) AS campaign,
      click IS NOT NULL AND COALESCE(any_gclid, FALSE) AS has_gclid,
      click IS NOT NULL AND COALESCE(any_msclkid, FALSE) AS has_msclkid,
      IF(is_evidence, event_timestamp, NULL) AS touch_timestamp,
      IF(is_evidence, batch_page_id, NULL) AS touch_page_id,
      IF(is_evidence, batch_ordering_id, NULL) AS touch_ordering_id,
      IF(is_evidence, batch_event_index, NULL) AS touch_event_index
    FROM _chosen
  )
{%- endmacro %}

{# Aggregates: the earliest touch, and at one timestamp the fullest; and the ad clicks of all of them.
   BigQuery refuses NULLS LAST in an aggregate. #}
{% macro best_touch() -%}
  {% set order -%}
    touch_timestamp IS NULL, touch_timestamp, source IS NULL, medium IS NULL, {{ named('campaign') }} IS NULL,
    touch_page_id, touch_ordering_id, touch_event_index, source, medium, campaign IS NULL, campaign, click IS NULL, click
  {%- endset -%}
  {{ facts.first_row(touch_columns, order) }} AS touch,
  LOGICAL_OR(has_gclid) AS has_gclid,
  LOGICAL_OR(has_msclkid) AS has_msclkid
{%- endmacro %}
