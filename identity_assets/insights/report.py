"""The findings as one HTML page that needs no network."""

from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from identity_assets.errors import SettingError
from identity_assets.insights import charts
from identity_assets.insights.findings import WINDOW_DAYS, Findings

TEMPLATE = Path(__file__).with_suffix(".html")


def write_report(findings: Findings, path: Path) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"number": "{:,.0f}".format, "change": "{:+,.0f}".format, "percent": "{:.1%}".format}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        findings=findings, charts=charts, window_days=WINDOW_DAYS, plotly_js=get_plotlyjs()
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise SettingError(f"Cannot write the report to {path}: {error.strerror}.") from None
