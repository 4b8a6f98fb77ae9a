"""The report's charts. Plotly reads tags in labels as markup, so free text from the data never comes here."""

from typing import Any

import plotly.graph_objects as go

from identity_assets.insights.findings import Findings
from identity_assets.wording import share

BEFORE, AFTER, GAINED = "#a3adbd", "#2457d6", "rgba(36, 87, 214, 0.12)"
INK, GRID = "#465063", "#e9ecf2"


def identified_by_day(findings: Findings, unit: str) -> str:
    def line(when: str, **style: Any) -> go.Scatter:
        shares = [share(day[f"{unit}_{when}"], day[unit]) for day in findings.by_day.values()]
        mode = "lines" if len(shares) > 7 else "lines+markers"
        return go.Scatter(x=list(findings.by_day), y=shares, name=f"{when.title()} stitching", mode=mode, **style)

    return _draw(
        f"{unit}-by-day",
        [line("before", line_color=BEFORE), line("after", line_color=AFTER, fill="tonexty", fillcolor=GAINED)],
        xaxis={"showgrid": False, "tickformat": "%b %-d", "dtick": 86_400_000 if len(findings.by_day) <= 7 else None},
        yaxis={"tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"},
        hovermode="x unified",
    )


def visitors_and_people(findings: Findings) -> str:
    total = findings.total
    rows = ["Visitors (devices)", "People"]
    known = [total["identified_devices"], total["users"]]
    anonymous = [total["devices"] - known[0], total["people"] - known[1]]
    return _draw(
        "people",
        [
            go.Bar(y=rows, x=values, name=name, marker_color=colour, orientation="h", texttemplate="%{x:,}")
            for name, values, colour in [("Anonymous", anonymous, BEFORE), ("Identified", known, AFTER)]
        ],
        barmode="stack",
        bargap=0.45,
        xaxis={"tickformat": ","},
        yaxis={"autorange": "reversed", "showgrid": False},
    )


def bands(name: str, counts: dict[str, int], unit: str) -> str:
    labels, values = list(counts), list(counts.values())
    bar = go.Bar(y=labels, x=values, name=unit, marker_color=AFTER, orientation="h", texttemplate="%{x:,}")
    return _draw(name, [bar], xaxis={"title": unit}, yaxis={"autorange": "reversed", "showgrid": False})


def _draw(name: str, traces: list[Any], **layout: Any) -> str:
    figure = go.Figure(traces, layout)
    figure.update_layout(
        template="none",
        height=260,
        font={"family": "system-ui, sans-serif", "size": 12, "color": INK},
        margin={"l": 8, "r": 8, "t": 30, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    )
    axis = {"automargin": True, "gridcolor": GRID, "zeroline": False, "fixedrange": True, "ticklabelstandoff": 6}
    figure.update_xaxes(axis).update_yaxes(axis)
    config = {"displayModeBar": False, "responsive": True}
    return str(figure.to_html(config=config, full_html=False, include_plotlyjs=False, div_id=name))
