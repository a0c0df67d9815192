"""The main program of a `pool.Worker`."""

import contextlib
import io
import pickle
import pkgutil
import sys
from multiprocessing.connection import Connection

from subgoal.errors import SimulatorError

if __name__ == "__main__":
    with Connection(int(sys.argv[2])) as connection, contextlib.suppress(EOFError, ConnectionError):
        try:
            with contextlib.redirect_stderr(io.StringIO()):  # whatever imports print, the trainer has shown once
                arguments = pickle.loads(connection.recv())
            pkgutil.resolve_name(sys.argv[1])(connection, *arguments)
        except (EOFError, ConnectionError):
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, SimulatorError) else f"{type(error).__name__}: {error}"
            connection.send(SimulatorError(cause))
