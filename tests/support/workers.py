"""Running a test's own function in a new process, where it may set limits, change its user, fork or be killed."""

import inspect
import json
from pathlib import Path

from support.programs import output_of, start_python

_CALL = """
    import json, runpy, sys
    folder, file, name, arguments = sys.argv[1:]
    sys.path.insert(0, folder)
    function = runpy.run_path(file)[name]
    print(json.dumps(function(*json.loads(arguments))))
"""


def start_apart(function, *arguments, **environment):
    place = Path(__file__).parents[1], inspect.getfile(function), function.__name__
    return start_python(_CALL, *place, json.dumps(arguments, default=str), **environment)


def run_apart(function, *arguments, **environment):
    """The function's result, by way of JSON. An assertion that fails there fails the test."""
    return json.loads(output_of(start_apart(function, *arguments, **environment)))
