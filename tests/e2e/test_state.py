"""Each run, finding and card is one file, and the database of earlier releases moves into those."""

import contextlib
import json
import shutil
import sqlite3

import pytest
from conftest import ROOT

FINDINGS = ["8d3b758d66", "41c1bf1972"]


def released_state(project, name):
    shutil.copytree(ROOT / "tests/stored" / name, project.root, dirs_exist_ok=True)
    state = (project.root / "state").rename(project.root / ".fuzzgate")
    database = sqlite3.connect(state / "state.db")
    database.executescript((state / "state.sql").read_text())
    return state, database


def last_run(project, **options):
    return project("report", "--json", **options).json["run"]


@pytest.mark.parametrize("name", ["state-1", "state-2"])
def test_every_row_of_an_old_database_becomes_a_file(project, name):
    state, database = released_state(project, name)
    places = {"runs": "runs/{}/receipt.json"}
    if name == "state-2":
        places |= {table: f"audit/{table}/{{}}.json" for table in ("cards", "reports")}
    with contextlib.closing(database):
        rows = {
            place.format(key): json.loads(text)
            for table, place in places.items()
            for key, text in database.execute(f"SELECT * FROM {table}")
        }
    shutil.rmtree(state / "runs")
    listing = project("findings", "list", "--json")
    assert (len(listing.findings), listing.err) == (len(FINDINGS), "")
    assert {path: json.loads((state / path).read_text()) for path in rows} == rows
    assert not (state / "state.db").exists()
    (state / "state.db.imported").unlink()
    assert project.listed() == listing.findings


def test_rows_that_are_only_in_the_write_ahead_log_are_imported(project):
    state, database = released_state(project, "state-2")
    with contextlib.closing(database):
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("""INSERT INTO cards VALUES('late', '{"id": "late"}')""")
        database.commit()
        database.execute("BEGIN IMMEDIATE")  # and another program holds it
        project.listed()
    assert (state / "audit/cards/late.json").exists()


@pytest.mark.parametrize("name", ["state-1", "state-2"])
def test_a_damaged_old_database_loses_no_run_or_finding(project, name):
    state, database = released_state(project, name)
    database.close()
    (state / "state.db").write_bytes(b"no database at all" * 300)
    assert len(project.listed()) == len(FINDINGS)
    assert (state / "state.db.damaged").exists()
    assert last_run(project) == max(path.name for path in (state / "runs").iterdir())


def test_a_newer_database_is_refused_and_left_alone(project):
    state, database = released_state(project, "state-2")
    with contextlib.closing(database):
        database.execute("PRAGMA user_version = 99")
    before = (state / "state.db").read_bytes()
    assert "schema version 99" in project("findings", "list", code=2).err
    assert (state / "state.db").read_bytes() == before


def test_the_last_run_is_the_one_stored_last_and_never_an_older_one(project):
    state, database = released_state(project, "state-2")
    first = min(path.name for path in (state / "runs").iterdir())
    with contextlib.closing(database), database:
        database.execute("UPDATE runs SET rowid = 99 WHERE id = ?", [first])
    assert last_run(project) == first
    (state / "runs" / first / "receipt.json").write_text("{")
    assert "receipt.json is damaged" in project("report", code=4).err


def test_a_finding_whose_file_is_damaged_comes_from_its_receipt(project):
    project.target('if (STARTS("go")) abort();')
    project.seed("go")
    finding = project.run("--runs", 1, time=60, code=1).finding
    project.write(f".fuzzgate/findings/{finding['id']}/finding.json", "")
    listing = project("findings", "list", "--json")
    assert "rebuilt" in listing.err
    assert listing.finding["input"] == finding["input"]
    project.run("--runs", 1, time=60, code=1)
    assert not project("findings", "list").err
