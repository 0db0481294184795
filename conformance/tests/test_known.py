"""Known failures do not fail a run. New ones do, and so do known ones that now pass."""

import json
import shutil

import numpy as np
import onnx
import onnx.parser
import pytest

OPTIONS = ["--op", "HardSigmoid", "--dtype", "f32", "--suite", "layer", "--cases", 20]
ALPHA = "attribute-ignored/HardSigmoid/alpha"
BOTH = "two-ignored/HardSigmoid/alpha+beta"
ELSEWHERE = "attribute-ignored/Elu/alpha"
KNOWN = [*OPTIONS, "--known", "known.json"]


def entries(assay):
    return json.loads((assay.folder / "known.json").read_text())["known"]


def test_a_known_failure_from_its_listing_to_its_mending(assay):
    assay.faulty(ALPHA, *OPTIONS, status=1)
    [finding] = assay.report()["findings"]
    assert "--because" in assay("known", "known.json", status=2).stderr
    assay("known", "known.json", "--because", "Reported upstream")
    [entry] = entries(assay)
    assert (entry["id"], entry["version"]) == (finding["id"], assay.report()["backends"]["faulty"]["version"])
    shutil.rmtree(assay.folder / "assay-out")

    assert "Reported upstream" in assay.faulty(ALPHA, *KNOWN, "--seed", 5).stdout
    assert [(found["id"], found["known"]) for found in assay.report()["findings"]] == [(entry["id"], True)]
    assert all(result["known"] == (result["status"] == "fail") for result in assay.results())

    assay.faulty(BOTH, *KNOWN, status=1)
    known = {found["trigger"]: found["known"] for found in assay.report()["findings"]}
    assert known == {"alpha is given": True, "beta is given": False}

    (assay.folder / "older.json").write_text(
        json.dumps({"schema_version": 1, "known": [{**entry, "version": "0.0.*"}]})
    )
    assay.faulty(ALPHA, *OPTIONS, "--known", "older.json", status=1)
    assert not assay.report()["findings"][0]["known"]

    assay.faulty(ELSEWHERE, "--op", "Abs", "--suite", "layer", "--cases", 1, "--known", "known.json")
    assert f"MENDED  {entry['id']}" in assay.faulty(ELSEWHERE, *KNOWN, status=1).stdout
    assert "removed" in assay("known", "known.json").stdout
    assert entries(assay) == []


@pytest.fixture
def wrong_file(assay):
    """A test folder whose stored output is wrong, listed in known.json."""
    data = assay.folder / "theirs/test_data_set_0"
    data.mkdir(parents=True)
    graph = '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[2] y) { y = Neg(x) }'
    onnx.save(onnx.parser.parse_model(graph), assay.folder / "theirs/model.onnx")
    for name in ("input_0.pb", "output_0.pb"):
        onnx.save_tensor(onnx.numpy_helper.from_array(np.float32([1, 2])), data / name)
    assay("check", "theirs", "--backend", "reference", status=1)
    assay("known", "known.json", "--because", "It is not negated \N{EM DASH} see the spec", "--any", "version")
    return ["check", "--backend", "reference", "--known", "known.json"]


def test_someone_elses_file_is_known_by_its_content(assay, wrong_file):
    [entry] = entries(assay)
    assert "repro" not in entry
    assert "version" not in entry
    (assay.folder / "theirs").rename(assay.folder / "moved")
    assay(*wrong_file, "moved")
    other = onnx.numpy_helper.from_array(np.float32([1, 3]))
    onnx.save_tensor(other, assay.folder / "moved/test_data_set_0/output_0.pb")
    assay(*wrong_file, "moved", status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_works(assay, wrong_file, encoding):
    path = assay.folder / "known.json"
    path.write_text(path.read_text().replace("\n", "\r\n\r\n").replace('"because"', '"Because"'), encoding=encoding)
    assert "negated \N{EM DASH} see" in assay(*wrong_file, "theirs").stdout


def test_a_damaged_file_is_refused_by_name_and_left_alone(assay, wrong_file):
    path = assay.folder / "known.json"
    clean = path.read_text()
    for old, new, complaint in [
        ('"because"', '"becuase"', "unknown key 'becuase'"),
        ('"fail"', '"pass"', "'status' must be fail, crash or timeout"),
        ('"backend": "reference",', "", '"backend" is missing'),
        ('"ops"', '"repro": [{"model": "AAAA", "inputs": [[]]}], "ops"', "is damaged"),
        ("]\n}", "", "not JSON"),
    ]:
        path.write_text(clean.replace(old, new))
        for command in ([*wrong_file, "theirs"], ["known", "known.json"]):
            message = assay(*command, status=2).stderr
            assert "known.json: " in message
            assert complaint in message
        assert path.read_text() == clean.replace(old, new)


def test_an_older_entry_that_calls_a_vendors_operator_by_its_bare_name_still_covers_it(assay):
    header = '<ir_version: 8, opset_import: ["" : 20, "vendor" : 1]>'
    model = onnx.parser.parse_model(header + "g (float[2] x) => (float[2] y) { y = vendor.Gelu(x) }")
    onnx.save(model, assay.folder / "m.onnx")
    (assay.folder / "dying.py").write_text("import os\ndef prepare(model, device): os.abort()\n")
    check = ["check", "m.onnx", "--backend", "python:dying.py", "--jobs", 1]
    assay(*check, status=1)
    assay("known", "known.json", "--because", "Reported upstream")
    listed = entries(assay)
    assert {op for entry in listed for op in entry["ops"]} == {"vendor.Gelu"}

    older = [{**entry, "ops": ["Gelu"]} for entry in listed]
    (assay.folder / "known.json").write_text(json.dumps({"schema_version": 1, "known": older}))
    assay(*check, "--known", "known.json")
    assert {finding["known"] for finding in assay.report()["findings"]} == {True}
