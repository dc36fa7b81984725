"""Real servers on loopback, from a scratch configuration."""

import contextlib
import getpass
import http.client
import os
import socket
import subprocess

from conftest import ROOT, wait_for

TOOLS = ROOT / ".tools"
SLURM_CONF = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
PartitionName=secret Nodes=ALL Hidden=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command, log, env=None):
    with log.open("a") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, **(env or {})}
        )
    try:
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
        process.wait()


@contextlib.contextmanager
def slurm(folder):
    """Yields the environment that its commands need."""
    conf, key, shim = folder / "slurm.conf", folder / "key", folder / "host.so"
    conf.write_text(
        SLURM_CONF.format(ports=(free_port(), free_port()), user=getpass.getuser(), folder=folder)
    )
    key.write_bytes(os.urandom(64))
    key.chmod(0o600)
    subprocess.run(
        ["gcc", "-shared", "-fPIC", ROOT / "tests/integration/loopback_host.c", "-o", shim],
        check=True,
    )
    env = {"SLURM_CONF": str(conf)}
    munge = [
        f"--{name}={folder}/{file}"
        for name, file in (
            ("socket", "munge"),
            ("key-file", "key"),
            ("pid-file", "munge.pid"),
            ("seed-file", "seed"),
        )
    ]

    def is_idle():
        return (
            b"idle"
            in subprocess.run(
                ["sinfo", "-h"], env={**os.environ, **env}, capture_output=True, check=False
            ).stdout
        )

    with contextlib.ExitStack() as stack:
        stack.enter_context(
            running(["/usr/sbin/munged", "--foreground", "--force", *munge], folder / "munge.log")
        )
        wait_for((folder / "munge").exists)
        for daemon in ("slurmctld", "slurmd"):
            stack.enter_context(
                running(
                    [f"/usr/sbin/{daemon}", "-D"],
                    folder / f"{daemon}.log",
                    {**env, "LD_PRELOAD": str(shim)},
                )
            )
        wait_for(is_idle, pause=0.2)
        yield env


@contextlib.contextmanager
def llama(log):
    """Yields a backend."""
    port = free_port()
    command = [
        TOOLS / "conda/bin/llama-server",
        "--model",
        TOOLS / "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--threads",
        "1",
        "--parallel",
        "1",
        "--ctx-size",
        "8192",
        "--seed",
        "1",
    ]

    def is_ready():
        with (
            contextlib.suppress(OSError),
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
        ):
            connection.request("GET", "/health")
            return connection.getresponse().status == 200

    with running(command, log):
        wait_for(is_ready, pause=0.1)
        yield {"url": f"http://127.0.0.1:{port}/v1", "model": "SmolLM2-135M-Instruct"}
