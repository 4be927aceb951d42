"""The way into every process of ours: `python -m modelbuilder`, and the executable of a desktop bundle."""

import sys
from pathlib import Path

from modelbuilder.worker.loading import loading
from modelbuilder.worker.parent import ParentConnection
from modelbuilder.worker.workspace import Workspace


def main() -> None:
    # A child connects to its parent before it loads anything slow, or it would outlive a parent that dies meanwhile.
    match sys.argv[1:]:
        case ["--role", "worker", folder]:
            workspace = Workspace(Path(folder))
            connection = ParentConnection(workspace)
            with loading():
                from modelbuilder.jobs.__main__ import serve

            serve(connection, workspace)
        case ["--role", "trainer", name]:
            connection = ParentConnection()
            with loading():
                from modelbuilder.trainers.host import host

            host(connection, name)
        case ["--role", "station", folder]:
            workspace = Workspace(Path(folder))
            connection = ParentConnection(workspace)
            from modelbuilder.engine.cluster import station

            station.serve(connection, workspace)
        case ["--role", "probe", "gpu"]:
            connection = ParentConnection()
            from modelbuilder.trainers.pytorch.probe import probe_gpu

            probe_gpu(connection)
        case ["--role", "printer", out]:
            connection = ParentConnection()
            from modelbuilder.analysis.pdf import printer

            printer.serve(connection, Path(out))
        case ["--role", "tracer", folder]:
            connection = ParentConnection()
            from modelbuilder.trainers.hub import tracing

            tracing.serve(connection, Path(folder))
        case _:
            from modelbuilder import cli

            cli.main()


if __name__ == "__main__":
    main()
