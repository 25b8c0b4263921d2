"""Runs one test through lit's own classes, in a fork of the helper.

A fork has every config loaded already, and whatever the test's format changes ends with it.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from typing import Any


def fork(helper: Any, job: dict[str, Any]) -> int:
    """Starts a worker that leads its own process group. Returns its process id."""
    for module in ("lit.worker", "lit.cl_arguments", "subprocess", "tempfile"):
        importlib.import_module(module)
    for pid in job["finished"]:
        os.waitpid(pid, 0)
    reply = receive_descriptor(helper)
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            os.close(helper.channel)
            helper.send(reply, {"Ok": run(helper, job)})
        except BaseException:  # noqa: BLE001
            helper.send(reply, {"Err": traceback.format_exc()})
        finally:
            os._exit(0)
    # Both sides do this, so that the group exists before either goes on.
    with contextlib.suppress(OSError):
        os.setpgid(pid, pid)
    os.close(reply)
    return pid


def receive_descriptor(helper: Any) -> int:
    # Asking first keeps the descriptor out of the helper's read buffer.
    helper.send(helper.channel, {"Ok": None})
    with socket.socket(fileno=os.dup(helper.channel)) as channel:
        _, ((_, _, data),), _, _ = channel.recvmsg(1, socket.CMSG_LEN(4))
    descriptor = int.from_bytes(data, sys.byteorder)
    os.set_inheritable(descriptor, False)
    return descriptor


def run(helper: Any, job: dict[str, Any]) -> dict[str, Any]:
    lit = helper.lit
    # rlit kills the rest of the group.
    lit.util.killProcessAndChildren = lambda pid: os.kill(pid, signal.SIGKILL)
    test = prepare(helper, job)
    test.setResult(lit.worker._execute(test, helper.lit_config))
    report = describe(lit, test.result)
    with contextlib.suppress(ValueError):
        report["missing_features"] = test.getMissingRequiredFeatures()
    if test.gtest_json_file:
        cases, _ = lit.formats.GoogleTest.post_process_shard_results([test], [test])
        report["cases"] = [
            ("/".join(case.path_in_suite), describe(lit, case.result)) for case in cases
        ]
    return report


def prepare(helper: Any, job: dict[str, Any]) -> Any:
    if job["listed"] is None:
        suite, config = helper.directories[job["directory"]]
        test = helper.lit.Test.Test(suite, tuple(job["path"]), config)
    else:
        test = helper.tests[job["listed"]]
    test.suite.exec_root = job["exec_root"]
    os.environ.update(job["environment"])
    test.config.environment.update(job["environment"])
    marks = job["marks"]
    if marks["xfail"]:
        test.xfails.append("*")
    if marks["unsupported"]:
        test.unsupported.append("true")
    for mark in ("xfail_not", "exclude_xfail", "unsupported_not"):
        if marks[mark]:
            setattr(test, mark, True)
    return test


def describe(lit: Any, result: Any) -> dict[str, Any]:
    code, output = result.code, result.output or ""
    return {
        "code": {
            "rank": lit.Test.ResultCode.all_codes().index(code),
            "name": code.name,
            "label": code.label,
            "is_failure": bool(code.isFailure),
        },
        "output": output.decode("utf-8", "replace") if isinstance(output, bytes) else str(output),
        "elapsed": result.elapsed,
        "attempts": getattr(result, "attempts", 1),
        "max_attempts": getattr(result, "max_allowed_attempts", None) or 1,
        "updates": [text or "" for text in getattr(result, "test_updater_outputs", ())],
        "metrics": {
            # JSON has no NaN or infinity, so those become strings.
            name: (value.format(), json.loads(json.dumps(value.todata()), parse_constant=str))
            for name, value in result.metrics.items()
        },
        "micro_results": {
            name: describe(lit, micro) for name, micro in result.microResults.items()
        },
    }
