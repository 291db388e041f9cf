"""A real standalone Spark master and its workers, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pyspark

HOST = "127.0.0.1"
SPARK_HOME = Path(pyspark.__file__).parent
# These runs are short, so the JVM's optimising compiler would cost more than it saves.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.port, self.web_port = free_port(), free_port()
        self.url = f"spark://{HOST}:{self.port}"
        settings = [
            "spark.master.rest.enabled false",
            "spark.executor.memory 600m",
            f"spark.driver.extraJavaOptions {QUICK_JVM}",
            f"spark.executor.extraJavaOptions {QUICK_JVM}",
        ]
        (folder / "spark-defaults.conf").write_text("\n".join(settings))
        self.environment = {
            "SPARK_HOME": str(SPARK_HOME),
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_DIRS": str(folder / "local"),
            "SPARK_DAEMON_JAVA_OPTS": QUICK_JVM,
            "PYSPARK_PYTHON": sys.executable,
        }

    def start(self, workers):
        self._start("master.Master", "--port", self.port, "--webui-port", self.web_port)
        wait_for(self.state, "the master")
        self.workers = [
            self._start(
                "worker.Worker",
                *("--cores", 1, "--memory", "1g", "--webui-port", free_port()),
                *("--work-dir", self.folder / f"worker-{index}", self.url),
            )
            for index in range(workers)
        ]
        wait_for(lambda: self.state().get("aliveworkers") == workers, "the workers")

    def _start(self, role, *arguments):
        command = [SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{role}"]
        with (self.folder / f"daemon-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, [*command, "--host", HOST, *arguments])),
                env=os.environ | self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def state(self):
        with suppress(OSError, ValueError):
            page = build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.web_port}/json/")
            return json.load(page)
        return {}

    def executor_log(self, worker):
        logs = (self.folder / f"worker-{worker}").glob("*/*/stderr")
        return "".join(log.read_text() for log in logs)

    def kill(self, process):
        """End a daemon and its executors at once, as a machine's failure would."""
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def stop(self):
        for process in self.processes:
            self.kill(process)
