"""The files of a run, `assay support` and `assay report`, as a CI server and a browser meet them."""

import json
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import jsonschema
import onnx
import onnx.parser
import pytest
from conftest import Assay
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

SCHEMAS = Path(__file__).parents[2] / "reports" / "schemas"
FLAWED = f"python:{Path(__file__).with_name('flawed_backend.py')}"
MINE = ("--backend", f"{FLAWED},name=mine", "--jobs", 1)
CASES = ("--op", "CumSum,Tanh,Stack", "--dtype", "f32", "--suite", "layer", "--cases", 101)
NAME = '</script><b>&|"'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    assay = Assay(tmp_path_factory.mktemp("run"))
    assay.printed = assay("support", *MINE, "--backend", "reference", *CASES, status=1).stdout
    return assay


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """A failing layer, its tensors, an unknown operator and the backend all have the awkward name."""
    assay = Assay(tmp_path_factory.mktemp("named"))
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17, "vendor" : 1]>
        g (float[3] x) => (float[3] y, float[3] z) { y = Tanh(x)  z = vendor.Odd(x) }"""
    )
    tanh, odd = model.graph.node
    tanh.name = tanh.output[0] = model.graph.output[0].name = odd.op_type = NAME
    onnx.save(model, assay.folder / "m.onnx")
    assay("check", "m.onnx", "--backend", f"{FLAWED},name={NAME}", "--jobs", 1, status=1)
    return assay


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on an error in a script, and on a request for anything but the page."""
    page = browser.new_page()
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


def written(assay, name, out="assay-out"):
    return (assay.folder / out / name).read_text()


def closed(schema):
    """Readers must allow for new fields, but every field that is written today has to be described."""
    if isinstance(schema, list):
        return [closed(entry) for entry in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = schema.get("type") == "object" and "properties" in schema
    return ({"additionalProperties": False} if is_record else {}) | {
        key: closed(value) for key, value in schema.items()
    }


def validate(assay, out="assay-out"):
    for name, documents in ("report", [assay.report(out)]), ("result", assay.results(out)):
        schema = json.loads((SCHEMAS / f"{name}-1.schema.json").read_text())
        jsonschema.Draft202012Validator.check_schema(schema)
        validator = jsonschema.Draft202012Validator(closed(schema))
        for document in documents:
            validator.validate(document)


def test_the_files_follow_their_schemas(run, named, assay):
    validate(run)
    validate(named)
    assay("check", "--op", "Pad", "--cases", 3, "--jobs", 1, "--backend", "reference", "--backend", "onednn")
    validate(assay)


def test_support_says_where_an_operator_is_wrong(run):
    assert re.search(r"CumSum: except reverse=1 \(wrong\); exclusive=1 \(refused\)\n", run.printed)
    assert re.search(r"Stack +verified\* +101/101/101 +verified +101/101/101", run.printed)
    cumsum = run.report()["support"]["mine"]["CumSum"]
    states = {feature: entry["state"] for feature, entry in cumsum["features"].items()}
    assert [states[name] for name in ("reverse=1", "exclusive=1", "dtype=f16")] == ["wrong", "refused", "untested"]
    statuses = [line["status"] for line in run.results() if (line["backend"], line["op"]) == ("mine", "CumSum")]
    assert cumsum["claimed"] == 101 - statuses.count("unsupported")
    assert cumsum["proved"] == statuses.count("pass") + statuses.count("convention")
    assert "mine refused" in run("report", "show", "assay-out", "--op", "cumsum").stdout


def test_four_shards_merged_are_one_run(run):
    shards = [f"shard-{number}" for number in (3, 1, 4, 2)]
    for shard in shards:
        run("support", *MINE, "--backend", "reference", *CASES, "--shard", f"{shard[-1]}/4", "--out", shard, status=1)
    assert "1 shard is missing: 2/4" in run("report", "merge", *shards[:3], "--out", "merged", status=2).stderr
    assert "one of the shards" in run("report", "merge", *shards, "--out", "shard-1", status=2).stderr
    assert not (run.folder / "merged").exists()

    assert "only shard 1/4" in run("report", "diff", "assay-out", "shard-1", status=3).stdout
    run("report", "diff", "shard-1", "shard-1")

    run("report", "merge", *shards, "--out", "merged", status=1)
    merged, whole = run.report("merged"), run.report()
    for finding in merged["findings"] + whole["findings"]:
        # These record the search, which each shard starts anew.
        del finding["conditions"], finding["bounds"], finding["shrunk"]
    assert merged == whole
    assert run.results("merged") == run.results()
    run("check", Path("merged", merged["findings"][0]["repro"]), *MINE, "--out", "replayed", status=1)


def test_diff_fails_on_what_regressed(run):
    run("support", "--backend", "reference,name=mine", "--backend", "reference", *CASES, "--out", "right")
    worse = run("report", "diff", "right", "assay-out/report.json", status=1).stdout
    assert "NEW FAIL  Tanh on mine" in worse
    assert "LOST    CumSum on mine: exclusive=1 is now refused" in worse
    better = run("report", "diff", "assay-out", "right", "--markdown").stdout
    assert "### Mended findings" in better
    assert "| mine | CumSum | exclusive=1 was refused" in better
    assert "no change" in run("report", "diff", "assay-out", "assay-out").stdout
    assert "nowhere" in run("report", "diff", "assay-out", "nowhere", status=2).stderr


def test_known_failures_show_as_such_in_every_format(assay, page):
    check = ("check", *MINE, "--op", "Tanh", "--suite", "layer", "--dtype", "f32", "--cases", 4)
    assay(*check, status=1)
    assert ElementTree.fromstring(written(assay, "junit.xml")).find(".//testcase[@name='Tanh']/failure") is not None
    assay("known", "known.json", "--because", "It is on the list")
    assay(*check, "--known", "known.json")

    validate(assay)
    assert assay.report()["support"]["mine"]["Tanh"]["known"]
    suites = ElementTree.fromstring(written(assay, "junit.xml"))
    assert suites.get("failures") == "0"
    assert "It is on the list" in suites.find(".//testcase[@name='Tanh']/skipped").get("message")
    assert "no new findings, 1 known failure" in written(assay, "report.md")
    assert "| Tanh | **known**" in written(assay, "support.md")
    page.goto((assay.folder / "assay-out/report.html").as_uri())
    expect(page.locator("#finding-list")).to_contain_text("KNOWN")
    expect(page.locator("#matrix .cell")).to_contain_text("known")


def test_the_page_searches_and_opens_a_cell_and_a_finding(run, page):
    page.goto((run.folder / "assay-out/report.html").as_uri())
    rows = page.locator("#matrix tbody th")
    expect(rows).to_have_text(["CumSum", "Stack", "Tanh"])
    page.get_by_label("Search").fill("REVERSE=1 mine")
    expect(rows).to_have_text(["CumSum"])
    expect(page.locator("#finding-list")).not_to_contain_text("Tanh on")

    page.locator("#matrix .cell.wrong").click()
    panel = page.get_by_role("dialog")
    expect(panel.get_by_title("reverse=1: wrong")).to_be_visible()
    expect(panel).to_contain_text("no exclusive sums")

    panel.locator(".finding", has_text="reverse").first.click()
    expect(panel).to_contain_text("assay check assay-out/findings/cumsum-")
    expect(panel.locator(".graph .layer")).to_contain_text("reverse=1")
    expect(panel.locator(".value.wrong").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()

    page.get_by_label("Search").fill("")
    page.locator("#states").get_by_role("button", name="wrong").click()
    expect(rows).to_have_text(["CumSum", "Tanh"])
    expect(page.locator("#plot a").first).to_have_attribute("title", re.compile(r" on \w+: [\d.]+%"))
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_name_stays_text_in_every_format(named, page):
    assert named.report()["findings"][0]["first_case"].endswith(NAME)
    assert named.results()[0]["case"].endswith(NAME)

    suite = ElementTree.fromstring(written(named, "junit.xml")).find("testsuite")
    assert suite.get("name") == NAME
    assert f"m.onnx#0:{NAME}" in suite.find(".//failure").text

    for name in "report.md", "support.md":
        rendered = MarkdownIt("commonmark").enable("table").render(written(named, name))
        tree = ElementTree.fromstring(f"<root>{rendered}</root>")
        assert not tree.findall(".//b")
        assert sum("".join(cell.itertext()) == NAME for cell in tree.iter() if cell.tag in ("td", "th")) >= 2

    page.goto((named.folder / "assay-out/report.html").as_uri())
    page.locator("#matrix tr", has_text=NAME).locator(".cell").click()
    expect(page.locator("#panel-title")).to_have_text(f"{NAME} on {NAME}")
    page.keyboard.press("Escape")
    page.locator("#finding-list .finding").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(f"m.onnx#0:{NAME}")
    assert page.locator("script").count() == 2
