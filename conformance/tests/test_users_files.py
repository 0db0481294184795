"""No command replaces or removes a file that Assay did not write, or that has changed since."""

import os
import shutil
from pathlib import Path

import onnx
import pytest
from switched import tensor, write_case

STORED = Path(__file__).with_name("stored")
PAGES = ["report.html", "report.md", "support.md", "junit.xml"]
RIGHT = ("check", "--backend", "reference", "--op", "Abs", "--suite", "layer", "--cases", 2)


def wrong(assay, *arguments):
    options = ["--op", "Tanh", "--dtype", "f32", "--suite", "layer", "--cases", 2, "--jobs", 1]
    assay("check", "--backend", assay.planted("always-wrong/Tanh") + ",name=planted", *options, *arguments, status=1)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [*PAGES, "results.jsonl"])
def test_a_file_that_was_edited_or_is_a_link_stops_a_run_and_a_merge(assay, name):
    assay(*RIGHT, "--out", "shard")
    assay(*RIGHT)
    path = assay.folder / "assay-out" / name
    original = path.read_text()

    def assert_refused():
        before = contents(assay.folder)
        for command in RIGHT, (*RIGHT, "--resume"), ("report", "merge", "shard", "--out", "assay-out"):
            assert name in assay(*command, status=2).stderr
        assert contents(assay.folder) == before

    path.write_text(original + "My notes\n")
    assert_refused()
    path.unlink()
    (assay.folder / "mine").write_text(original)
    path.symlink_to(assay.folder / "mine")
    assert_refused()


def test_an_edited_report_is_kept(assay):
    assay(*RIGHT)
    path = assay.folder / "assay-out/report.json"
    edited = path.read_text().replace("{", '{"mine": 1,', 1)
    path.write_text(edited)
    assert "report.json.old" in assay(*RIGHT).stderr
    assert path.with_suffix(".json.old").read_text() == edited


def test_hard_links_and_partial_files_keep_their_content(assay):
    wrong(assay)
    out = assay.folder / "assay-out"
    shutil.copytree(out, assay.folder / "baseline", copy_function=os.link)
    write_case(out / (assay.report()["findings"][0]["repro"] + ".partial"), tensor(3))
    for name in "report.json.partial", "report.json.partial0", "../known.json.partial0":
        (out / name).write_text("Mine")
    mine = {
        path: data for path, data in contents(assay.folder).items() if "partial" in str(path.relative_to(assay.folder))
    }
    mine |= contents(assay.folder / "baseline")
    wrong(assay, "--seed", 1)
    assay("known", "known.json", "--because", "Later")
    assert mine.items() <= contents(assay.folder).items()


def test_an_edited_repro_stays_and_an_untouched_one_goes(assay):
    wrong(assay)
    wrong(assay, "--out", "shard")
    repro = assay.folder / "assay-out" / assay.report()["findings"][0]["repro"]
    onnx.save_tensor(onnx.numpy_helper.from_array(tensor(1)), repro / "test_data_set_0/input_0.pb")
    edited = contents(repro)
    for _ in range(2):
        wrong(assay)
        assert assay.report()["findings"][0]["repro"] == f"findings/{repro.name}-2"
        assay("report", "merge", "shard", "--out", "assay-out", status=1)
    assay(*RIGHT)
    assert contents(repro.parent) == edited


def test_a_repro_is_written_again_beside_the_users_notes(assay):
    wrong(assay)
    repro = assay.folder / "assay-out" / assay.report()["findings"][0]["repro"]
    (repro / "notes.txt").write_text("Mine")
    before = contents(repro.parent)
    wrong(assay)
    assert contents(repro.parent) == before


def test_a_known_file_that_is_a_link_stays_one(assay):
    wrong(assay)
    shared = assay.folder / "shared.json"
    shared.touch(0o600)
    (assay.folder / "known.json").symlink_to(shared)
    assay("known", "known.json", "--because", "Shared")
    assert (assay.folder / "known.json").is_symlink()
    assert "Shared" in shared.read_text()
    assert shared.stat().st_mode & 0o777 == 0o600


def test_run_spares_expected_outputs_and_its_own_once_edited(assay):
    write_case(assay.folder / "case", tensor(3))
    expected = assay.folder / "case/test_data_set_0/output_0.pb"
    onnx.save_tensor(onnx.numpy_helper.from_array(-tensor(3)), expected)
    before = contents(assay.folder)
    assert "output_0.pb" in assay("run", "case/model.onnx", "--out", expected.parent, status=2).stderr
    assert contents(assay.folder) == before

    for seed in 1, 2:
        assay("run", "case/model.onnx", "--seed", seed)
    shutil.copy(expected, assay.folder / "assay-out/run")
    assay("run", "case/model.onnx", status=2)


@pytest.fixture
def first_release(assay):
    """A folder that the first release wrote, with its report as the newest file."""
    out = shutil.copytree(STORED / "run", assay.folder / "assay-out")
    (out / "report.json").touch()
    return out


def test_a_folder_of_the_first_release_can_be_compared_merged_and_run_in(assay, first_release):
    wrong(assay, "--out", "new")
    for baseline in first_release, shutil.copy(first_release / "report.json", assay.folder / "alone.json"):
        assay("report", "diff", baseline, "new")
    assay("report", "merge", first_release, "--out", "merged", status=1)
    assay(*RIGHT)
    assert list((first_release / "findings").iterdir()) == []


def test_what_was_changed_in_a_folder_of_the_first_release_is_kept(assay, first_release):
    [model] = first_release.glob("findings/*/model.onnx")
    os.utime(model, (2**32, 2**32))
    notes = (first_release / "report.md").read_text() + "My notes\n"
    (first_release / "report.md").write_text(notes)
    (first_release / "junit.xml").write_text('<testsuites name="pytest"/>')
    assert "junit.xml" in assay(*RIGHT, status=2).stderr
    (first_release / "junit.xml").unlink()
    assay(*RIGHT)
    assert model.exists()
    assert (first_release / "report.md.old").read_text() == notes
