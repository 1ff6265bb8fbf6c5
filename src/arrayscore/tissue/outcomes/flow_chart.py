"""The REMARK flow as a diagram: from the cores on the map to the patients analysed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from arrayscore.files.report import Chart, chart
from arrayscore.tissue.outcomes import flow

# The diagram is laid out in inches, downwards.
_WIDTH = 6.4
_STAGE_WIDTH = 2.7
_SIDE_LEFT = 3.1
_LINE = 0.19
_MARGIN = 0.09
_GAP = 0.18
_ARROW = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}


@dataclass(frozen=True)
class _Box:
    """A stage on the way, or beside it what is left out there. Its first line is its heading."""

    lines: list[str]
    is_beside: bool = False

    @property
    def height(self) -> float:
        return _LINE * len(self.lines) + 2 * _MARGIN


def flow_chart(label: str, steps: Mapping[str, int]) -> Chart:
    """Draw one marker's steps of `flow.flow_table`."""
    boxes = _boxes(steps)
    height = sum(box.height + _GAP for box in boxes)

    def draw(axes: Any) -> None:
        axes.set_title(label, weight="bold")
        axes.set(xlim=(-0.02, _WIDTH + 0.02), ylim=(height - _GAP + 0.02, -0.02))
        axes.set_axis_off()
        middle = _STAGE_WIDTH / 2
        top = 0.0
        last_bottom = None
        for box in boxes:
            if box.is_beside:
                level = top + box.height / 2
                axes.annotate("", (_SIDE_LEFT, level), (middle, level), arrowprops=_ARROW)
            else:
                if last_bottom:
                    axes.annotate("", (middle, top), (middle, last_bottom), arrowprops=_ARROW)
                last_bottom = top + box.height
            _draw_box(axes, box, top)
            top += box.height + _GAP

    return chart(f"REMARK flow: {label}", draw, (_WIDTH + 0.1, height + 0.25), for_paper=True)


def _boxes(steps: Mapping[str, int]) -> list[_Box]:
    def stage(name: str, *details: str) -> _Box:
        lines = [f"{detail}: {steps[detail]:,}" for detail in details if detail in steps]
        return _Box([f"{name}: {steps[name]:,}", *lines])

    def left_out(name: str) -> list[_Box]:
        counts = flow.reasons_at(steps, name)
        lines = [f"{why[0].upper()}{why[1:]}: {count:,}" for why, count in counts.items()]
        return [_Box([f"{name}: {sum(counts.values()):,}", *lines], True)] if counts else []

    boxes = [stage(flow.PATIENTS_WITH_CORE, flow.CORES_ON_MAP)]
    if flow.CORES_USED in steps:
        boxes += [*left_out(flow.CORES_LEFT_OUT), stage(flow.CORES_USED)]
    boxes += left_out(flow.PATIENTS_LEFT_OUT)
    boxes.append(stage(flow.PATIENTS_ANALYSED, flow.EVENTS, flow.ANALYSED_REFERRED))
    return boxes


def _draw_box(axes: Any, box: _Box, top: float) -> None:
    left, right = (_SIDE_LEFT, _WIDTH) if box.is_beside else (0, _STAGE_WIDTH)
    bottom = top + box.height
    shade = "white" if box.is_beside else "0.94"
    corners = [left, right, right, left], [top, top, bottom, bottom]
    axes.fill(*corners, facecolor=shade, edgecolor="black", linewidth=0.8)
    x, side = (left + 0.12, "left") if box.is_beside else (right / 2, "center")
    for number, line in enumerate(box.lines):
        y = top + _MARGIN + _LINE * (number + 0.5)
        weight = "normal" if number else "bold"
        axes.text(x, y, line, ha=side, va="center", fontsize=9, weight=weight)
