"""A campaign on a real Slurm, and corpora on a real S3 server."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from conftest import BRANCHES, OVERFLOW, Campaign, wait_for
from servers import TOOLS, free_port, listens, running, slurm
from test_sharing import with_inputs


def processes_of_worker(project, number):
    def words(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        return []

    return [
        pid for pid in project.processes() if f"SLURM_ARRAY_TASK_ID={number}".encode() in words(pid)
    ]


def test_a_job_array_shares_inputs_and_loses_nothing_with_a_job(project, tmp_path):
    project.target(BRANCHES + 'if (STARTS("boom")) fill(size);', OVERFLOW, timeout="0.5s")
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
        one = Campaign(project, "--on", "slurm", "--workers", 2, "--time", 12, env=env)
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
    assert all(11.7 < worker["seconds"] < 15 for worker in after.json["workers"])
    assert after.target()["edges"] >= before["targets"][0]["edges"]
    assert project.shell(after.finding["reproduce"]).returncode == 1
    log = one("log").out.splitlines()
    assert all(any(line.startswith(f"{n}: ") and "pulled" in line for line in log) for n in (1, 2))
    assert len(project.corpus()) >= after.target()["corpus"] > 0
    assert [path.name for path in project.root.glob("**/state.db")] == ["state.db"]
    assert not project.processes()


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
