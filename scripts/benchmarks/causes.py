"""findings per bug, and bugs lost, in the default check of ONNX Runtime 1.26"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.comparison import BenchmarkError
from benchmarks.time_machine import RIGHT, Json, Release

LABELS = Path(__file__).with_name("causes.json")  # The ids of each bug's forms. Model-labelled.
CHECKED = "1.26"
LATER = ["1.27", "1.28", "1.29", "1.30", "1.31", "1.32"]
# The findings of these severities are lists, with one entry for each message or rule.
LISTS = ["refusal", "lax"]


def forms_of(finding: Json) -> list[Json]:
    forms: list[Json] = finding.get("members", [finding])
    return forms


def report_labels(findings: list[Json]) -> bool:
    """A bug is kept if some finding shows it in its own repro. An unlabelled finding counts as a duplicate."""
    bug_of = {form: bug for bug, forms in json.loads(LABELS.read_text()).items() for form in forms}
    shown = [bug_of.get(Path(finding["repro"]).name) for finding in findings]
    bugs = {bug_of[form["id"]] for finding in findings for form in forms_of(finding) if form["id"] in bug_of}
    if not bugs:
        raise BenchmarkError(f"{LABELS} labels none of the findings")
    repeated = [f"{bug} ({count})" for bug, count in Counter(shown).most_common() if bug and count > 1]
    hidden = sorted(bugs.difference(shown))
    print(f"{len(findings)} findings of {len(bugs)} bugs, without refusals and unchecked rules")
    print(f"  findings per bug      {len(findings) / len(bugs):.2f}  {', '.join(repeated)}")
    print(f"  only among members    {len(hidden)}  {', '.join(hidden)}")
    print(f"  unlabelled findings   {shown.count(None)}", flush=True)
    return not hidden


def first_cures(later: list[Release], cases: list[str], repros: list[Path]) -> dict[str, str]:
    """The first release on which each case and each repro passes."""
    cures: dict[str, str] = {}
    for release in later:
        results = release.sweep(len(cases), "--case", ",".join(cases))
        passed = [result["case"] for result in results if result["status"] in RIGHT]
        cures |= dict.fromkeys([*passed, *map(str, release.passes(repros))], release.version)
        cases = [case for case in cases if case not in cures]
        repros = [repro for repro in repros if str(repro) not in cures]
    return cures


def report_early_cures(run: Path, findings: list[Json], later: list[Release]) -> None:
    """Needs no labels. If a release cures a case, it must also cure some repro whose operators the case has."""
    listed = {finding["id"]: finding for finding in findings}
    results = map(json.loads, (run / "results.jsonl").read_text().splitlines())
    failures = [result for result in results if result.get("finding") in listed and result["suite"] != "invalid"]
    forms = [form for finding in findings for form in forms_of(finding)]
    cures = first_cures(later, [failure["case"] for failure in failures], [run / form["repro"] for form in forms])
    cured_ops = defaultdict(list)
    for form in forms:
        cured_ops[cures.get(str(run / form["repro"]))].append(set(form["ops"]))

    cured = [failure for failure in failures if failure["case"] in cures]
    unexplained = Counter(
        (failure["finding"], cures[failure["case"]])
        for failure in cured
        if not any(ops <= set(failure["ops"]) for ops in cured_ops[cures[failure["case"]]])
    )
    print(f"Later releases cure {len(cured)} of their {len(failures)} cases")
    print(f"  by a release that cures no repro with their operators: {unexplained.total()}")
    for (finding, version), count in unexplained.most_common():
        print(f"    {count:4} by {version}, under {finding}: {listed[finding]['smallest'][:100]}")


def main(arguments: list[str]) -> bool:
    parser = argparse.ArgumentParser(prog="scripts/benchmark causes", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("assay-out/time-machine"), help="keeps releases and their runs"
    )
    out = parser.parse_args(arguments).out.resolve()
    checked, *later = releases = [Release("onnxruntime", version, out) for version in [CHECKED, *LATER]]
    for release in releases:
        release.install()
    checked.hunt([])
    run = checked.folder / "run"
    findings = [f for f in json.loads((run / "report.json").read_text())["findings"] if f["severity"] not in LISTS]
    keeps_all = report_labels(findings)
    report_early_cures(run, findings, later)
    return keeps_all
