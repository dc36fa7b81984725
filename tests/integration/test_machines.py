"""A campaign on a real Slurm, and corpora on a real S3 server."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from conftest import BRANCHES, OVERFLOW, Campaign, process_words, wait_for
from servers import TOOLS, free_port, listens, running, slurm
from test_sharing import with_inputs


def processes_of_worker(project, number):
    variable = f"SLURM_ARRAY_TASK_ID={number}".encode()
    return [pid for pid in project.processes() if variable in process_words(pid, "environ")]


def test_a_job_array_shares_inputs_and_loses_nothing_with_a_job(project, tmp_path):
    project.target(BRANCHES + 'if (STARTS("boom")) fill(size);', OVERFLOW, timeout="2s")
    project.commit()
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, slurm(Path(folder)) as cluster:
        env = {**cluster, "TMPDIR": str(tmp_path)}
        refused = project(
            "campaign",
            "start",
            "--on",
            "slurm",
            "--time",
            9,
            env={**env, "SBATCH_PARTITION": "none"},
            code=4,
        )
        assert "partition" in refused.err
        one = Campaign(project, "--on", "slurm", "--workers", 2, "--time", 20, env=env)
        try:
            before = one.until(
                lambda status: all(worker["legs"] > 1 for worker in status["workers"])
            )
            assert project.listed()[0]["id"] == before["findings"][0]["id"]
            for pid in processes_of_worker(project, 2):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            died = one.until(lambda status: status["state"] != "running")
            assert [died["state"], *(worker["state"] for worker in died["workers"])] == [
                "died",
                "finished",
                "died",
            ]
            one("resume")
            one.until(
                lambda status: status["workers"][1]["seconds"] > died["workers"][1]["seconds"]
            )
            assert one("stop", "--json").json["state"] == "stopped"
            assert not subprocess.check_output(["squeue", "-h"], env={**os.environ, **env})
            one("resume")
            after = one.wait(code=1)
        finally:
            one("stop", code=None)
    assert after.json["state"] == "finished"
    assert all(worker["seconds"] > 19.7 for worker in after.json["workers"])
    assert after.target()["edges"] >= before["targets"][0]["edges"]
    assert project.shell(after.finding["reproduce"]).returncode == 1
    log = one("log").out.splitlines()
    assert all(any(line.startswith(f"{n}: ") and "pulled" in line for line in log) for n in (1, 2))
    assert len(project.corpus()) >= after.target()["corpus"] > 0
    assert not project.processes()


def program(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_a_job_in_a_hidden_partition_is_seen_whatever_the_users_filters(project, tmp_path):
    project.target()
    # Slurm hides nothing from root or from its own user, so only root can set the case up in full.
    plain = "setpriv --reuid 65534 --regid 65534 --clear-groups" if os.getuid() == 0 else ""
    path = program(tmp_path / "bin", "squeue", f'exec {plain} {shutil.which("squeue")} "$@"')
    with tempfile.TemporaryDirectory() as folder, slurm(Path(folder)) as cluster:
        Path(folder).chmod(0o755)
        env = {**cluster, "TMPDIR": str(tmp_path), "PATH": path, "SBATCH_PARTITION": "secret"}
        filters = {"SQUEUE_PARTITION": "all", "SQUEUE_STATES": "PD", "SCANCEL_PARTITION": "all"}

        def queue(*words):
            return subprocess.check_output(["squeue", "-h", *words], env={**os.environ, **env})

        one = Campaign(project, "--on", "slurm", "--time", "1h", env=env | filters)
        try:
            wait_for(lambda: queue("--all", "--states=RUNNING"), pause=0.1)
            assert bool(queue()) == (not plain)
            assert one.status()["state"] == "running"
            assert one("stop", "--json").json["state"] == "stopped"
            assert not queue("--all")
        finally:
            one("stop", code=None)


def test_jobs_are_looked_for_on_the_cluster_that_took_them(project, tmp_path):
    """Several real clusters need an accounting database, so scripts answer as Slurm's manual says."""
    project.target()
    queued, there = tmp_path / "queued", 'case "$*" in *--clusters=far*) ;; *) exit 0 ;; esac'
    program(tmp_path / "bin", "sbatch", f"echo 'job 7_1' >{queued}; echo '7;far'")
    program(tmp_path / "bin", "scancel", f"{there}; : >{queued}")
    path = program(tmp_path / "bin", "squeue", f"{there}; echo 'CLUSTER: far'; cat {queued}")
    one = Campaign(project, "--on", "slurm", "--time", "1h", env={"PATH": path})
    assert (one.status()["state"], one.status()["job"]) == ("running", "7")
    assert one("stop", "--json").json["state"] == "stopped"
    assert not queued.read_text()


def test_two_writers_share_a_bucket_through_an_outage(tmp_path):
    port = free_port()
    secrets = {
        "MINIO_ROOT_USER": "tester",
        "MINIO_ROOT_PASSWORD": "only-for-this-test",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "HOME": str(tmp_path),
    }
    remote = {
        "TYPE": "s3",
        "PROVIDER": "Minio",
        "ENDPOINT": f"http://127.0.0.1:{port}",
        "ACCESS_KEY_ID": "tester",
        "SECRET_ACCESS_KEY": "only-for-this-test",
    }
    env = {
        "RCLONE_CONFIG": "/dev/null",
        "NO_PROXY": "127.0.0.1",
        "AWS_CA_BUNDLE": "",
        **{f"RCLONE_CONFIG_BUCKET_{key}": value for key, value in remote.items()},
    }
    store = "bucket:corpora/widget"

    @contextlib.contextmanager
    def server():
        command = [
            TOOLS / "conda/bin/minio",
            "server",
            "--address",
            f"127.0.0.1:{port}",
            tmp_path / "data",
        ]
        with running(command, tmp_path / "minio.log", secrets) as process:
            wait_for(lambda: listens(port))
            wait_for(
                lambda: subprocess.run(
                    ["rclone", "mkdir", "bucket:corpora"],
                    env={**os.environ, **env},
                    capture_output=True,
                    check=False,
                ).returncode
                == 0
            )
            yield process

    one, other = (
        with_inputs(tmp_path / name, inputs)
        for name, inputs in (("a", range(3000)), ("b", range(2000, 5000)))
    )
    with server() as process:
        assert [
            push.wait()
            for push in [p.start("corpus", "push", store, env=env) for p in (one, other)]
        ] == [0, 0]
        assert one("corpus", "pull", store, "--json", env=env).json["inputs"] == 2000
        one("corpus", "add", "t", one.write("late", "late"))
        process.send_signal(signal.SIGSTOP)
        assert (
            "did not answer in time"
            in one("corpus", "push", store, "--time", 1, env=env, code=4).err
        )
        process.kill()
    other("corpus", "pull", store, "--time", 3, env=env, code=4)
    assert not one.processes()
    with server():
        assert one("corpus", "push", store, "--json", env=env).json["inputs"] == 1
        assert other("corpus", "pull", store, "--json", env=env).json["packs"] == 2
        assert [path.name for path in one.corpus()] == [path.name for path in other.corpus()]
        assert len(other.corpus()) == 5001
        pruned = one("corpus", "prune", "--store", store, "--json", env=env).target()
        assert (pruned["store"]["packs_before"], pruned["store"]["packs"]) == (3, 1)
        assert other("corpus", "push", store, "--json", env=env).json["inputs"] == 0
        fresh = other("corpus", "pull", store, "--state", "fresh", "--json", env=env).json
        assert fresh["inputs"] == pruned["files"] < 10
