"""Running the product in other processes."""

import json
import os
import subprocess
import sys
import textwrap


def start_python(code, *arguments, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, text=True, env={**os.environ, **environment})


def output_of(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output


def run_python(code, *arguments, **environment):
    return output_of(start_python(code, *arguments, **environment))


def cli(*arguments, input=None, **environment):
    command = [sys.executable, "-m", "yoriai", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, input=input, env={**os.environ, **environment})


def cli_json(*arguments, **environment):
    result = cli(*arguments, "--json", **environment)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
