"""Bad input ends with exit code 2 and one message, and leaves nothing behind."""

import json
import zipfile

import polars as pl
import pytest

from gazesim.importers import archive
from gazesim.recording import load_recording
from tests.importers.samples import assert_clean_imu, imu_lines, write

TABLE = "\n".join(imu_lines())


@pytest.fixture
def refusal(cli, tmp_path):
    def refuse(source, *options):
        before = set(tmp_path.rglob("*"))
        done = cli("import", source, "--out", tmp_path / "out", *options)
        assert (done.returncode, done.stdout) == (2, "")
        assert set(tmp_path.rglob("*")) == before
        return done.stderr

    return refuse


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def test_a_folder_zipped_by_hand(tmp_path, cli):
    path = zipped(tmp_path / "a.zip", {"walk/imu.csv": TABLE, "__MACOSX/walk/._imu.csv": b"\0"})
    assert cli("import", path, "--out", tmp_path / "out").returncode == 0
    assert_clean_imu(load_recording(tmp_path / "out"))


@pytest.mark.parametrize("member", ["../imu.csv", "a/../../imu.csv", "..\\imu.csv", "{folder}/imu.csv"])
def test_a_member_that_points_outside(tmp_path, refusal, member):
    assert "points outside" in refusal(zipped(tmp_path / "a.zip", {member.format(folder=tmp_path): TABLE}))


def test_a_zip_past_the_limits(tmp_path, refusal, monkeypatch):
    assert "past the limit" in refusal(zipped(tmp_path / "a.zip", {"imu.csv": bytes(70_000_000)}))
    monkeypatch.setattr(archive, "MAX_UNPACKED_GB", 1e-6)
    assert "past the limit" in refusal(zipped(tmp_path / "b.zip", {"imu.csv": TABLE}))


@pytest.mark.parametrize("name", ["a.zip", "a.parquet", "a.json", "a.xlsx", "a.xls"])
def test_a_file_cut_short_or_of_another_kind(tmp_path, refusal, name):
    path = tmp_path / name
    if name == "a.parquet":
        pl.read_csv(TABLE.encode()).write_parquet(path)
    elif name == "a.json":
        path.write_text(json.dumps([{"sensor": "Gravity", "time": "1"}] * 9))
    else:
        zipped(path, {"imu.csv": TABLE})
    for content in (path.read_bytes()[:-30], b"", b"Dear reader,\n", b'{"a": [1]}', b"[1, 2]", b"[]"):
        path.write_bytes(content)
        assert name in refusal(path)


def test_a_message_names_the_zip_and_its_member(tmp_path, refusal):
    path = zipped(tmp_path / "a.zip", {"imu.csv": TABLE.replace("1.50,", "1.50,x")})
    assert f"{path}/imu.csv, line 77" in refusal(path)


def test_a_newer_format(tmp_path, refusal, cli):
    cli("import", write(tmp_path / "a.csv", imu_lines()), "--out", tmp_path / "new")
    (tmp_path / "new/session.json").write_text('{"format": 2, "added": true}')
    assert "format 2" in refusal(tmp_path / "new")
    done = cli("inspect", tmp_path / "new")
    assert (done.returncode, "Upgrade gazesim" in done.stderr) == (2, True)


def test_one_bad_session_leaves_none_of_a_collection(tmp_path, refusal):
    write(tmp_path / "walks/a.csv", imu_lines())
    write(tmp_path / "walks/b.csv", imu_lines()[:1])
    assert "b.csv has no rows" in refusal(tmp_path / "walks")


def test_a_folder_of_someone_elses_is_not_replaced(tmp_path, refusal):
    write(tmp_path / "out/thesis.txt", ["Chapter 1"])
    assert "did not write" in refusal(write(tmp_path / "a.csv", imu_lines()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--screen-cm", "7"], "not a size"),
        (["--screen-cm", "1080x2340"], "pixels go in --screen-px"),
        (["--column", "time"], "needs a name and a value"),
        (["--time-unit", "sec"], "Valid names: s, ms, us, ns"),
        (["--offset", "frames=soon"], "not a number of seconds"),
        (["--offset", "frames=nan"], "not a number of seconds"),
        (["--offset", "frames=1"], "no such table"),
        (["--labels", "missing.csv"], "missing.csv"),
    ],
)
def test_wrong_options(tmp_path, refusal, options, message):
    assert message in refusal(write(tmp_path / "a.csv", imu_lines()), *options)
