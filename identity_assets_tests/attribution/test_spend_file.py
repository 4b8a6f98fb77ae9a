"""The spend table, as ad platforms and spreadsheets save it."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from identity_assets.errors import IdentityError
from identity_assets.supplied import notation
from identity_assets.supplied.spend import read_spend
from identity_assets_tests.export.saving import as_parquet, save

HEADER = "date,source,medium,campaign,cost\n"
EXPECTED = [
    (date(2026, 1, 2), "google", "cpc", "été", 1234_500_000),
    (date(2026, 1, 13), "google", "cpc", None, 7_000_000),
]


def read(project, name, content, **settings):
    project.configure(spend=project.source / name, **settings)
    if content is not None:
        save(project, name, content)
    with project.open() as warehouse:
        return sorted(read_spend(warehouse))


def typed(days, costs):
    rows = zip(days, ["été", None], costs, strict=True)
    return as_parquet([{"Date": d, "source": "google", "medium": "cpc", "campaign": c, "cost": n} for d, c, n in rows])


FORMS = {
    "clean.csv": HEADER + "2026-01-02,google,cpc,été,1234.5\n2026-01-13,google,cpc,,7\n",
    "by ad group.csv": HEADER + "20260102,google,cpc,été,1235\n20260102,google,cpc, été ,(0.50)\n46035,google,cpc,,7\n",
    "american.csv": HEADER + '1/2/26,google,cpc,été,"$1,234.50"\n1/13/26,google,cpc,,$7\n,,,,\nTotal,,,,"$1,241.50"\n',
    "german.csv": (
        "\ufeffDate;Source;Medium;Campaign;Cost\r\n02.01.2026;google;cpc;été;1.234,50\r\n13.01.26;google;cpc;;7"
    ),
    "google ads.csv": (
        'Campaign report\n"January 1, 2026 - January 31, 2026"\n'
        "Day\tSource\tMedium\tCampaign\tCurrency code\tCost\n"
        'Fri, Jan 2, 2026\tgoogle\tcpc\tété\tUSD\t"1,234.50"\nTue, Jan 13, 2026\tgoogle\tcpc\t\tUSD\t7.00\n'
        "Tue, Jan 13, 2026\tgoogle\tcpc\tTotal: Account\tUSD\t7.00\n --\t\t\tTotal: Campaigns\tUSD\t1241.50\n"
    ).encode("utf-16"),
    "meta.csv": (
        "Campaign name,Day,utm_source,utm_medium,Amount spent (USD)\n"
        ",,,,1241.5\nété,2026-01-02,google,cpc,1234.5\n,2026-01-13,google,cpc,7\n"
    ),
    "meta by day.csv": (
        "Reporting starts,Reporting ends,Campaign name,source,medium,Amount spent (USD)\n"
        "2026-01-02,2026-01-02,été,google,cpc,1234.5\n2026-01-13,2026-01-13,,google,cpc,7\n"
    ),
    "subtotals.csv": (
        HEADER + "2026-01-02,google,cpc,été,1234.5\n2026-01-02,google,cpc,Subtotal,1234.5\n2026-01-02,Total,,,1234.5\n"
        "2026-01-13,google,cpc,,7\n2026-01-13,google Total,,,7\n"
    ),
    "decimals.parquet": typed([date(2026, 1, 2), date(2026, 1, 13)], [Decimal("1234.500"), Decimal("7.000")]),
    "pandas.parquet": typed([datetime(2026, 1, 2, tzinfo=UTC), datetime(2026, 1, 13, 14, tzinfo=UTC)], [1234.5, 7.0]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_costs(local, name):
    assert read(local, name, FORMS[name], timezone="America/New_York") == EXPECTED


@pytest.mark.bigquery
def test_a_bigquery_table(service, tmp_path):
    remote = service.new_project(tmp_path)
    table = pq.read_table(pa.BufferReader(FORMS["pandas.parquet"]))
    service.write_table(remote.source, "spend", table)
    remote.configure(spend=f"{remote.source}/spend")
    with remote.open() as warehouse:
        assert sorted(read_spend(warehouse)) == EXPECTED


def test_what_is_left_empty(local):
    content = HEADER + "2026-01-02,,,Total Gym,\n2026-01-03,bing,cpc,x, --\n"
    assert read(local, "spend.csv", content) == [
        (date(2026, 1, 2), "(not set)", "(not set)", "Total Gym", 0),
        (date(2026, 1, 3), "bing", "cpc", "x", 0),
    ]
    assert read(local, "spend.csv", HEADER) == []


FAULTS = {
    "missing.csv": (None, "there is no file"),
    "no cost.csv": ("date,source,medium,campaign,clicks\n2026-01-02,a,b,c,1\n", "lacks cost"),
    "open date.csv": (HEADER + "01/02/2026,a,b,c,1\n", "'01/02/2026' could be 2026-02-01 or 2026-01-02"),
    "mixed dates.csv": (HEADER + "13/01/2026,a,b,c,1\n01/14/2026,a,b,c,1\n", "'01/14/2026' is not written like"),
    "month.csv": (HEADER + "Jan 2026,a,b,c,1\n", "'Jan 2026' is not a date"),
    "a month in one row.csv": (
        HEADER.replace("date", "Reporting starts,Reporting ends") + "2026-01-01,2026-01-31,a,b,c,1\n",
        "'2026-01-01 to 2026-01-31' is more than a day",
    ),
    "no date.csv": (HEADER + ",a,b,c,1\n", "'' is not a date"),
    "open cost.csv": (HEADER + "2026-01-02,a,b,c,1.234\n", "'1.234' could be 1.234 or 1234.0"),
    "formula.csv": (HEADER + "2026-01-02,a,b,c,#REF!\n", "'#REF!' is not an amount"),
    "huge.csv": (HEADER + "2026-01-02,a,b,c,1e15\n", "too large"),
    "euros.csv": (HEADER + "2026-01-02,a,b,c,5 €\n", "'5 €' is not in USD"),
    "euro header.csv": (HEADER.replace("cost", "Cost (EUR)") + "2026-01-02,a,b,c,5\n", "is not in USD"),
    "euro column.csv": ("currency," + HEADER + "eur,2026-01-02,a,b,c,5\n", "'EUR' is not in USD"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_refused_by_name(local, name):
    content, cause = FAULTS[name]
    with pytest.raises(IdentityError) as caught:
        read(local, name, content)
    assert name in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "text", ["2026/1/5", "2026-01-05T23:00:00-08:00", "5-Jan-26", "January 5th, 2026", "5. 1. 2026", "20260105.0"]
)
def test_a_date_that_can_mean_one_day(text):
    assert notation.dates([text]) == {text: date(2026, 1, 5)}


def test_a_column_settles_what_a_cell_leaves_open():
    assert notation.dates(["01/02/2026", "13/02/2026"])["01/02/2026"] == date(2026, 2, 1)
    assert notation.amounts(["1,234", "0.5", "1,00,000", "2'500", "3-"]) == {
        "1,234": 1234,
        "0.5": 0.5,
        "1,00,000": 100_000,
        "2'500": 2500,
        "3-": -3,
    }
    assert notation.amounts(["1,234", "1\N{NO-BREAK SPACE}000,5 kr"])["1,234"] == 1.234
