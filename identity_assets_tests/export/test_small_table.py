import pytest

from identity_assets.export.unreadable import UnreadableFileError
from identity_assets.supplied.small_table import read_table
from identity_assets_tests.export.saving import as_parquet, save


def test_a_report_is_read_from_its_header(local):
    report = 'Campaign report\r\n"1 May, 2026"\r\nDay\tAmount spent\r\n2026-05-01\t07\r\n\t\r\nTotal\r\n'
    rows = read_table(save(local, "report.csv", report.encode("utf-16")), "date", "day").to_pylist()
    assert rows == [{"day": "2026-05-01", "amount_spent": "07"}, {"day": "Total", "amount_spent": None}]


def test_values_are_text_unless_types_are_asked_for(local):
    path = save(local, "cost.parquet", as_parquet([{"Total Cost": 1.5}]))
    assert read_table(path, "total_cost").to_pylist() == [{"total_cost": "1.5"}]
    assert read_table(path, "total_cost", typed=True).to_pylist() == [{"total_cost": 1.5}]


def test_a_header_alone_is_an_empty_table_if_it_has_a_key(local):
    path = save(local, "rules.csv", "source,channel")
    assert read_table(path, "channel").to_pydict() == {"source": [], "channel": []}
    with pytest.raises(UnreadableFileError, match="needs a column date or day, and has source, channel"):
        read_table(path, "date", "day")
