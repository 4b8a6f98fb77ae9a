{# GA4's default channel group, in Google's order. The site lists hold the large sites only. #}

{% macro is_site(source, names) -%}
  REGEXP_CONTAINS(LOWER({{ source }}), r'^([a-z0-9-]+\.)*({{ names | join('|') }})(\.[a-z]{2,3}){0,2}$')
{%- endmacro %}

{% macro channel(source, medium, campaign) -%}
  {% set m = 'LOWER(' ~ medium ~ ')' -%}
  {% set c = 'LOWER(' ~ campaign ~ ')' -%}
  {% set is_paid -%} REGEXP_CONTAINS({{ m }}, r'cp|^paid|^ppc$|^retargeting$') {%- endset -%}
  {% set is_shopping -%}
    ({{ is_site(source, ['amazon', 'ebay', 'etsy', 'walmart', 'alibaba', 'aliexpress', 'shopify', 'shopzilla',
                         'google shopping', 'shopping\\.google', 'igshopping']) }}
      OR REGEXP_CONTAINS({{ c }}, r'(^|[^a-df-z])shop|shopping'))
  {%- endset -%}
  {#- Not any subdomain: mail.google.com is no search. #}
  {% set is_search -%}
    REGEXP_CONTAINS(LOWER({{ source }}), r'^((www|m|cn|([a-z]+\.)?search)\.)?({{ [
      'google', 'bing', 'yahoo', 'duckduckgo', 'baidu', 'yandex', 'ecosia', 'naver', 'ask', 'aol', 'qwant',
      'startpage', 'seznam', 'sogou', 'daum', 'brave', 'msn'
    ] | join('|') }})(\.[a-z]{2,3}){0,2}$')
  {%- endset -%}
  {% set is_social = is_site(source, [
    'facebook', 'fb', 'instagram', 'ig', 'twitter', 'x\\.com', 't\\.co', 'linkedin', 'lnkd\\.in', 'pinterest',
    'reddit', 'tiktok', 'snapchat', 'quora', 'tumblr', 'threads', 'whatsapp', 'vk', 'weibo', 'news\\.ycombinator'
  ]) -%}
  {% set is_video = is_site(source, ['youtube', 'youtu\\.be', 'vimeo', 'twitch', 'dailymotion', 'netflix', 'hulu', 'wistia']) -%}
  CASE
    WHEN {{ source }} = '(direct)' AND {{ medium }} IN ('(none)', '(not set)') THEN 'Direct'
    WHEN {{ c }} LIKE '%cross-network%' THEN 'Cross-network'
    WHEN {{ is_paid }} AND {{ is_shopping }} THEN 'Paid Shopping'
    WHEN {{ is_paid }} AND {{ is_search }} THEN 'Paid Search'
    WHEN {{ is_paid }} AND {{ is_social }} THEN 'Paid Social'
    WHEN {{ is_paid }} AND {{ is_video }} THEN 'Paid Video'
    WHEN {{ m }} IN ('display', 'banner', 'expandable', 'interstitial', 'cpm') THEN 'Display'
    WHEN {{ is_paid }} THEN 'Paid Other'
    WHEN {{ is_shopping }} THEN 'Organic Shopping'
    WHEN {{ is_social }} OR REGEXP_CONTAINS({{ m }}, r'^(social([- ](network|media))?|sm)$') THEN 'Organic Social'
    WHEN {{ is_video }} OR {{ m }} LIKE '%video%' THEN 'Organic Video'
    WHEN {{ is_search }} OR {{ m }} = 'organic' THEN 'Organic Search'
    WHEN {{ m }} = 'ai-assistant' THEN 'AI Assistant'
    WHEN {{ m }} IN ('referral', 'app', 'link') THEN 'Referral'
    WHEN REGEXP_CONTAINS(LOWER({{ source }}), r'^e[-_ ]?mail$') OR REGEXP_CONTAINS({{ m }}, r'^e[-_ ]?mail$') THEN 'Email'
    WHEN {{ m }} = 'affiliate' THEN 'Affiliates'
    WHEN {{ m }} = 'audio' THEN 'Audio'
    WHEN 'sms' IN (LOWER({{ source }}), {{ m }}) THEN 'SMS'
    WHEN REGEXP_CONTAINS({{ m }}, r'push$|mobile|notification') OR LOWER({{ source }}) = 'firebase'
      THEN 'Mobile Push Notifications'
    ELSE 'Unassigned'
  END
{%- endmacro %}
