{# A session's channel: the user's own rules, then GA4's default channel group. #}
{% import 'macros/hosts.sql' as hosts %}

{% macro is_ai_assistant(source) -%}
  {{ hosts.is_under(source, 'chatgpt deepseek doubao grok perplexity phind', '
    aistudio.google.com bard.google.com chat.mistral.ai chat.openai.com chat.qwen.ai claude.ai copilot.cloud.microsoft
    copilot.com copilot.microsoft.com duck.ai edgeservices.bing.com felo.ai gemini.google.com genspark.ai kimi.com
    m365.cloud.microsoft manus.im meta.ai notebooklm.google.com openai pi.ai poe.com wrtn.ai you.com yuanbao.tencent.com
  ') }}
{%- endmacro %}

{% macro is_shopping(source) -%}
  {{ hosts.is_under(source, '
    alibaba aliexpress allegro amazon bizrate ceneo ebay etsy flipkart google\\sshopping heureka idealo igshopping kelkoo
    lazada mercadolibre mercadolivre mercari pricerunner pricespy prisjakt shopee shopify shopping.google shopping.naver
    shopping.yahoo shopzilla skroutz taobao tmall tokopedia trendyol walmart zalando
  ', '
    billiger.de bol.com coupang.com geizhals.at geizhals.de jd.com kakaku.com market.yandex.ru ozon.ru rakuten.co.jp
    shop.app temu.com trovaprezzi.it wildberries.ru zbozi.cz
  ') }}
{%- endmacro %}

{% macro is_social(source) -%}
  {{ hosts.is_under(source, '
    bluesky deviantart discord douban facebook fb flickr flipboard glassdoor goodreads instagram kakao linkedin
    livejournal mastodon meetup messenger nextdoor pinterest quora reddit snapchat stackexchange stackoverflow telegram
    threads tiktok tripadvisor tumblr twitter viber vk wechat weibo whatsapp xiaohongshu xing yelp zalo zhihu
  ', '
    ameblo.jp band.us blog.naver.com bsky.app cafe.naver.com com.linkedin.android com.pinterest com.reddit.frontpage
    com.twitter.android dzen.ru hatena.ne.jp ig line.me lnkd.in mastodon.social medium.com meta mixi.jp
    news.ycombinator.com note.com ok.ru org.telegram.messenger pin.it t.co t.me tieba.baidu.com wa.me weixin.qq.com wykop.pl x.com
  ') }}
{%- endmacro %}

{% macro is_video(source) -%}
  {{ hosts.is_under(source, '
    bilibili crunchyroll dailymotion disneyplus douyin hulu iqiyi netflix nicovideo rutube twitch vimeo wistia youku youtube
  ', 'com.google.android.youtube kick.com odysee.com rumble.com ted.com youtu.be') }}
{%- endmacro %}

{# Not any subdomain: mail.google.com is no search. #}
{% macro is_search(source) -%}
  REGEXP_CONTAINS(LOWER({{ source }}), r'^((www|m|cn|html|lite|([a-z]+\.)?search)\.)?{{ hosts.one_of('
    aol ask baidu bing brave coccoc daum dogpile duckduckgo ecosia google kagi lycos metager mojeek msn naver presearch
    qwant rambler seznam sogou startpage swisscows yahoo yandex
  ', '
    com.google.android.googlequicksearchbox com.microsoft.bing go.mail.ru goo.ne.jp lilo.org petalsearch.com sm.cn so.com
    suche.gmx.net suche.t-online.de suche.web.de ya.ru
  ') }}$')
{%- endmacro %}

{# `reported` is the channel that GA4 gave, if any. It comes between the user's rules and ours. #}
{% macro channel(source, medium, campaign, reported=none) -%}
  {% set m = 'LOWER(' ~ medium ~ ')' -%}
  {% set c = 'LOWER(' ~ campaign ~ ')' -%}
  {% set is_paid -%} REGEXP_CONTAINS({{ m }}, r'cp|^paid|^ppc$|^retargeting$') {%- endset -%}
  {% set paid_or_organic -%} IF({{ is_paid }}, 'Paid', 'Organic') {%- endset -%}
  CASE
    {%- set values = {'source': source, 'medium': medium, 'campaign': campaign} %}
    {%- for rule in channel_rules(settings.channel_rules) %}
    WHEN TRUE
      {%- for name, pattern in rule.patterns.items() %}
      AND REGEXP_CONTAINS(COALESCE({{ values[name] }}, ''), {{ pattern | literal }})
      {%- endfor %}
      THEN {{ rule.channel | literal }}
    {%- endfor %}
    {%- if reported %}
    -- These three say only that GA4 does not know the site.
    WHEN {{ reported }} NOT IN ('Referral', 'Unassigned', '(other)') THEN {{ reported }}
    {%- endif %}
    WHEN {{ source }} = '(direct)' AND {{ medium }} IN ('(none)', '(not set)') THEN 'Direct'
    WHEN {{ c }} LIKE '%cross-network%' THEN 'Cross-network'
    WHEN {{ m }} IN ('display', 'banner', 'expandable', 'interstitial') THEN 'Display'
    WHEN {{ is_ai_assistant(source) }} AND NOT {{ is_paid }} THEN 'AI Assistant'
    WHEN {{ is_shopping(source) }} OR REGEXP_CONTAINS({{ c }}, r'(^|[^a-df-z])shop|shopping')
      THEN {{ paid_or_organic }} || ' Shopping'
    WHEN {{ is_social(source) }} OR REGEXP_CONTAINS({{ m }}, r'^(social([- ](network|media))?|sm)$')
      THEN {{ paid_or_organic }} || ' Social'
    WHEN {{ is_video(source) }} OR ({{ m }} LIKE '%video%' AND NOT {{ is_paid }}) THEN {{ paid_or_organic }} || ' Video'
    WHEN {{ is_search(source) }} OR {{ m }} = 'organic' THEN {{ paid_or_organic }} || ' Search'
    WHEN {{ m }} = 'cpm' THEN 'Display'
    WHEN {{ is_paid }} THEN 'Paid Other'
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
