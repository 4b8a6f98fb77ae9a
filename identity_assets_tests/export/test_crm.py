"""The CRM table, as a file."""

import pytest

from identity_assets.errors import IdentityError
from identity_assets.supplied.crm import read_crm
from identity_assets_tests.export.saving import as_csv, as_parquet, changed, save
from identity_assets_tests.support.events import Event

ROWS = [
    {"user_id": "007", "email": "zoë@a.test", "order": "0171", "name": "O'Neil, Zoë"},
    {"user_id": "8", "email": None, "order": "5", "name": None},
]


def read(project, name, content):
    project.configure(link_params="email,order,phone", crm=project.source / name)
    if content is not None:
        save(project, name, content)
    with project.open() as warehouse:
        table, links = read_crm(warehouse, project.settings.crm)
        return links, sorted(tuple(row.values()) for row in warehouse.engine.query(f"SELECT * FROM {table}"))


FORMS = {
    "crm.csv": as_csv(ROWS),
    "crm.parquet": as_parquet(ROWS),
    "excel's.CSV": "\ufeffUser ID;Email;ORDER\r\n007;zoë@a.test;0171\r\n8;;5\r\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_ids_and_links_are_read_as_text(local, name):
    assert read(local, name, FORMS[name]) == (["email", "order"], [("007", "zoë@a.test", "0171"), ("8", None, "5")])


def test_numbers_become_their_digits(local):
    content = as_parquet([{"user_id": 7, "phone": 4915112345678.0}, {"user_id": 8, "phone": None}])
    assert read(local, "crm.parquet", content) == (["phone"], [("7", "4915112345678"), ("8", None)])


FAULTS = {
    "missing.csv": (None, 2, "there is no file"),
    "no link.csv": ("user_id,name\n1,a\n", 2, "at least one of email, order, phone"),
    "no user.parquet": (as_parquet([{"email": "a"}]), 2, "needs the column user_id"),
    "no user.csv": ("id,email\n1,a\n", 2, "It has id, email"),
    "zero.csv": ("", 1, "it is empty"),
    "cut.parquet": (as_parquet(ROWS)[:-9], 1, "cut off"),
    "deep.csv": (as_csv(ROWS * 2000) + "9,a\n", 1, "Line: 4002"),
    "rounded.csv": (as_csv(changed(ROWS, order="4.91511E+12")), 1, "order 4.91511E+12 was rounded"),
    "float.parquet": (as_parquet([{"user_id": 2.0**60, "email": "a"}]), 1, "loses digits"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_refused_by_name(local, name):
    content, status, cause = FAULTS[name]
    with pytest.raises(IdentityError) as caught:
        read(local, name, content)
    assert caught.value.exit_status == status
    assert name in str(caught.value)
    assert cause in str(caught.value)


def test_a_crm_file_in_the_source_folder_links_a_visitor_to_an_account(local):
    local.configure(link_params="email", crm=save(local, "crm.csv", as_csv(ROWS)))
    local.load(Event(1, "d", params={"email": "zoë@a.test"}))
    assert local.rows("identity_resolved", "resolved_user_id, customer_id") == [("d", "007")]
