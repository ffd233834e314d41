# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the results as a self-contained page, as CSV and as JSON."""

import csv
import io
from pathlib import Path
from typing import Any

from ..files import to_json, whole_file
from .experiments import PRINTED, Figure

TABLES = ("clean", "table1", "table2", "table3", "figure1")
FILES = ("report.html", "report.json", *(f"{name}.csv" for name in TABLES))
COLOURS = {"GRS": "#0072b2", PRINTED: "#777777", "FGSM": "#e69f00", "PGD": "#009e73"}


def _as_csv(rows: list[Figure], data: str) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, [*rows[0], "data"], lineterminator="\n")
    writer.writeheader()
    writer.writerows({**row, "data": data} for row in rows)
    return out.getvalue()


def _plot(rows: list[Figure]) -> str:
    from matplotlib.figure import Figure as Canvas

    networks = list(dict.fromkeys(row["network"] for row in rows))
    canvas = Canvas(figsize=(9, 3.8), layout="constrained")
    for axes, network in zip(canvas.subplots(1, len(networks), sharey=True), networks, strict=True):
        for method, colour in COLOURS.items():
            line = [row for row in rows if (row["network"], row["method"]) == (network, method)]
            labels = [row["snr_label"] for row in line]
            low, value, high = (
                [100 * row[key] for row in line] for key in ("low", "value", "high")
            )
            axes.plot(labels, value, ".-", color=colour, label=method)
            axes.fill_between(labels, low, high, color=colour, alpha=0.15, linewidth=0)
            for row in line:
                if row["paper"] is not None:
                    axes.plot(
                        row["snr_label"],
                        100 * row["paper"],
                        "D",
                        color=colour,
                        markerfacecolor="none",
                    )
        axes.set(
            title=network, xlabel="SNR label", ylabel="Accuracy, %", ylim=(0, 100), xticks=labels
        )
        axes.label_outer()
        axes.grid(alpha=0.3)
    canvas.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    out = io.StringIO()
    canvas.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return out.getvalue()[out.getvalue().index("<svg") :]


def write(folder: Path, report: dict[str, Any]) -> Path:
    """Returns the page's path."""
    import jinja2

    tables = {name: report["results"][name] + report["times"].get(name, []) for name in TABLES}
    template = jinja2.Template(
        Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True
    )
    contents = {f"{name}.csv": _as_csv(rows, report["data"]) for name, rows in tables.items()}
    contents["report.json"] = to_json(report)
    contents["report.html"] = template.render(**report, **tables, plot=_plot(tables["figure1"]))
    for name, text in contents.items():
        with whole_file(folder / name) as path:
            path.write_text(text, "utf-8")
    return folder / "report.html"
