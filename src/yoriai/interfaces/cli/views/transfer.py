"""Receipts, and the reports of imports, exports, backups and restores."""

from collections.abc import Mapping

from rich.console import Group, RenderableType

from yoriai.interfaces.cli.views.base import cell, view
from yoriai.model.erasure import Receipt
from yoriai.model.transfer import Copy, ImportReport, Restored
from yoriai.model.wording import listed


@view.register
def _receipt(receipt: Receipt) -> RenderableType:
    verb = "Would erase" if receipt.outcome == "dry run" else "Erased"
    lines = [cell(f"{verb} {_counted(receipt.erased)}." if receipt.erased else "Nothing to erase: unchanged.", "bold")]
    if receipt.ids:
        lines.append(cell(f"Memories: {listed(receipt.ids)}"))
    if receipt.restored:
        lines.append(cell(f"Back from the archive: {listed(receipt.restored)}"))
    lines += [cell(f"Not reached: {place}", "yellow") for place in receipt.unreached]
    return Group(*lines, *([cell(receipt.beyond, "dim")] if receipt.outcome == "erased" else []))


@view.register
def _imported(report: ImportReport) -> RenderableType:
    counts = (
        f"{report.added:,} added, {report.unchanged:,} unchanged"
        + bool(report.revised) * f", {report.revised:,} revised"
        + bool(report.superseded) * f", {report.superseded:,} superseded by their edited text"
    )
    lines = [cell(f"Memories: {counts}.", "bold")]
    if report.others:
        lines.append(cell(f"Also added {_counted(report.others)}."))
    if report.unembedded:
        lines.append(cell(f"{report.unembedded:,} still wait for a vector.", "yellow"))
    lines += [cell(f"Left out {reason}: {count:,}.", "dim") for reason, count in report.skipped.items()]
    lines += [cell(notice, "yellow") for notice in report.notices]
    return Group(*lines, *(cell(f"Not imported: {problem}", "red") for problem in report.problems))


@view.register
def _copy(copy: Copy) -> RenderableType:
    note = " Other agents' private rows are left out." if copy.withheld else ""
    return cell(f"Wrote {sum(copy.rows.values()):,} rows of {listed(copy.tenants)} to {copy.path}.{note}")


@view.register
def _restored(restored: Restored) -> RenderableType:
    note = f" Erased again: {_counted(restored.erased_again)}." if restored.erased_again else ""
    return cell(f"Restored {listed(restored.tenants) or 'nothing'} as of {cell(restored.backed_up_at)}.{note}")


def _counted(counts: Mapping[str, int]) -> str:
    def named(plural: str, count: int) -> str:
        singular = f"{plural[:-3]}y" if plural.endswith("ies") else plural.removesuffix("s")
        return f"{count:,} {singular if count == 1 else plural}".replace("_", " ")

    return ", ".join(named(plural, count) for plural, count in counts.items())
