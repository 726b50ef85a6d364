"""Runs the job in deploy/flink on Flink, in streaming mode, and prints each change of a count.

    flink.py EVENTS

PyPI's Flink has no connector for Kafka, so the records come from a file with one on each line.
"""

import os
import re
import sys
from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment

JOB = Path(__file__).parent.parent / "deploy/flink"
KAFKA_OPTION = re.compile(
    r"^ *'(properties\.[\w.]+|topic|scan\.startup\.mode)' = .*\n", re.MULTILINE
)
SETTING = re.compile(r"SET '(.*)' = '(.*)'")


def statements(name: str) -> list[str]:
    text = re.sub(r"--.*", "", (JOB / name).read_text())
    return [statement.strip() for statement in text.split(";") if statement.strip()]


def main(events: Path) -> None:
    # Otherwise it starts a server for functions in Python, which needs Beam.
    os.environ["_python_worker_execution_mode"] = "process"
    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    settings = flink.get_config()
    settings.set("parallelism.default", "1")
    for part in ["rest", "jobmanager", "taskmanager"]:
        settings.set("rest.bind-address" if part == "rest" else f"{part}.bind-host", "127.0.0.1")
    source, sink = statements("tables.sql")
    from_file = f"'filesystem', 'path' = '{events.absolute()}'"
    flink.execute_sql(KAFKA_OPTION.sub("", source).replace("'kafka'", from_file))
    flink.execute_sql(sink.split("WITH")[0] + "WITH ('connector' = 'print')")
    for statement in statements("minutes.sql"):
        if setting := SETTING.fullmatch(statement):
            settings.set(setting[1], setting[2])
        else:
            flink.execute_sql(statement).wait()


main(Path(sys.argv[1]))
