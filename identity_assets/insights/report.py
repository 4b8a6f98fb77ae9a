"""The findings as one HTML page that needs no network."""

from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from identity_assets.errors import SettingError
from identity_assets.insights import charts
from identity_assets.insights.credit import NO_CAMPAIGN
from identity_assets.insights.findings import WINDOW_DAYS, Findings

_FORMATS = {"number": "{:,.0f}", "tenths": "{:,.1f}", "percent": "{:.1%}", "times": "{:,.1f}×"}


def write_report(findings: Findings, path: Path) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {name: pattern.format for name, pattern in _FORMATS.items()}
    page = environment.get_template("report.html").render(
        findings=findings, charts=charts, window_days=WINDOW_DAYS, no_campaign=NO_CAMPAIGN, plotly_js=get_plotlyjs()
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise SettingError(f"Cannot write the report to {path}: {error.strerror}.") from None
