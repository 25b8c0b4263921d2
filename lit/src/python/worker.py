"""Runs tests through lit's own classes, in forks of the helper, which have every config loaded."""

from __future__ import annotations

import contextlib
import copy
import importlib
import json
import os
import signal
import socket
import sys
from typing import Any


def fork(helper: Any, ended: list[int]) -> int:
    """Starts a worker that leads its own process group. Returns its process id."""
    for module in ("lit.worker", "lit.cl_arguments"):
        importlib.import_module(module)
    # rlit kills the rest of the group.
    helper.lit.util.killProcessAndChildren = lambda pid: os.kill(pid, signal.SIGKILL)
    for pid in ended:
        os.waitpid(pid, 0)
    channel = receive_descriptor(helper)
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            os.close(helper.channel)
            helper.channel = channel
            helper.serve()
        finally:
            os._exit(0)
    os.close(channel)
    return pid


def receive_descriptor(helper: Any) -> int:
    # Asking first keeps the descriptor out of the helper's read buffer.
    helper.send({"Ok": None})
    with socket.socket(fileno=os.dup(helper.channel)) as channel:
        _, ((_, _, data),), _, _ = channel.recvmsg(1, socket.CMSG_LEN(4))
    descriptor = int.from_bytes(data, sys.byteorder)
    os.set_inheritable(descriptor, False)
    return descriptor


def run(helper: Any, job: dict[str, Any]) -> dict[str, Any]:
    lit = helper.lit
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
    # As in lit, what a format changes in one test's config does not reach the next.
    test = copy.deepcopy(test)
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
