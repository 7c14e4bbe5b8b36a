"""Builds one self-contained HTML page, and saves its figures and tables beside it."""

import base64
import dataclasses
import io
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from evoarena.files import write_whole
from evoarena.lab.tables import write_table

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("evoarena.lab"), autoescape=True, trim_blocks=True)


@dataclasses.dataclass
class Page:
    folder: Path
    title: str
    subtitle: str
    blocks: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    @property
    def _files(self) -> Path:
        (self.folder / "report").mkdir(exist_ok=True)
        return self.folder / "report"

    def section(self, heading: str, text: str = "") -> None:
        self.blocks.append({"heading": heading, "text": text})

    def image(self, data: bytes, kind: str, description: str) -> None:
        self.blocks.append(
            {"image": f"data:image/{kind};base64,{base64.b64encode(data).decode()}", "description": description}
        )

    def figure(self, name: str, figure: Figure, description: str) -> None:
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        write_whole(self._files / f"{name}.svg", svg.getvalue())
        self.image(svg.getvalue(), "svg+xml", description)

    def data(self, name: str, frame: pd.DataFrame) -> None:
        write_table(frame, self._files / f"{name}.csv")

    def table(self, frame: pd.DataFrame) -> None:
        cells = [
            [f"{cell:,.4g}" if isinstance(cell, float) else cell for cell in row]
            for row in frame.itertuples(index=False)
        ]
        self.blocks.append({"columns": list(frame.columns), "rows": cells})

    def code(self, text: str, summary: str = "") -> None:
        """Folded under `summary`, if there is one."""
        self.blocks.append({"code": text, "summary": summary})

    def write(self) -> Path:
        html = _TEMPLATES.get_template("report.html").render(
            title=self.title, subtitle=self.subtitle, blocks=self.blocks
        )
        write_whole(self.folder / "report.html", html.encode(errors="replace"))
        return self.folder / "report.html"
