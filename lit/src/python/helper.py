"""Loads Python configs with the user's own lit package, as rlit asks for them.

Requests and replies are lines of JSON on the socket that is standard input. A request names a
method of `Helper`. rlit walks the folders and runs ShTest tests itself; `worker.py`, which is sent
only when needed, runs everything else.

Every run of a Python suite waits for this file, so it imports as little as it can.
"""

from __future__ import annotations

import atexit
import json
import os
import re
import resource
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

OLDEST_LIT = 18

# lit imports these, and few configs need them. Together they would double the time to load.
DEFERRED = """
    getopt inspect pathlib shlex shutil signal subprocess tempfile threading traceback unittest
"""

# GoogleTest splits a program by the number of cores. Shards on unlike machines must agree.
CORES_WHEN_SHARDED = 16

# The methods by which a format finds its tests.
LISTING = ("getTestsInDirectory", "getTestsForPath")

# The attributes of a config that only rlit reads, after "rlit_", and their defaults.
OWN_SETTINGS = {
    "external_filecheck": False,
    "side_by_side": True,
    "side_by_side_tools": (),
    "warm": True,
    "warm_tools": (),
}


class Deferred:
    """Stands in for a module until something in it is used."""

    __spec__ = None

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, attribute: str) -> Any:
        self.withdraw()
        return getattr(__import__(self.__name__), attribute)

    def withdraw(self) -> None:
        if id(sys.modules.get(self.__name__)) == id(self):
            del sys.modules[self.__name__]


def import_lit() -> Any:
    modules: dict[str, Any] = sys.modules
    deferred = {name: Deferred(name) for name in DEFERRED.split() if name not in modules}
    # lit derives its own unit tests from this class as it loads.
    vars(deferred.get("unittest", Deferred("")))["TestCase"] = object
    modules.update(deferred)
    try:
        lit = __import__("lit.discovery")
    finally:
        for module in deferred.values():
            module.withdraw()
    if lit.__versioninfo__[0] < OLDEST_LIT:
        raise ImportError(f"lit {lit.__version__} is too old: rlit needs {OLDEST_LIT} or later")
    # rlit keeps the times, and enforces time-outs without psutil.
    lit.Test.read_test_times = lambda *_: {}
    lit.util.killProcessAndChildrenIsSupported = lambda: (True, "")
    # The same result for text, without the import of pathlib.
    resolve = lit.util.abs_path_preserve_drive
    lit.util.abs_path_preserve_drive = lambda p: (os.path.realpath if type(p) is str else resolve)(
        p
    )
    return lit


def run_launcher(path: str) -> dict[str, Any]:
    """Lets a `lit` or `llvm-lit` script set up the import path. Returns its built-in parameters."""
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    names: dict[str, Any] = {"__name__": "launcher", "__file__": path}
    with open(path, "rb") as script:
        exec(compile(script.read(), path, "exec"), names)  # noqa: S102
    return dict(names.get("builtin_parameters", {}))


def replace_configs(lit: Any, replaced: dict[str, str | None]) -> None:
    """Makes lit read these texts in place of config files and modules. None stands for no file."""

    def read(path: Any, *rest: Any, **named: Any) -> Any:
        real = os.path.realpath(path) if isinstance(path, (str, os.PathLike)) else ""
        if real in replaced:
            return __import__("io").StringIO(replaced[real])
        return open(path, *rest, **named)

    def exists(path: str) -> bool:
        real = os.path.realpath(path)
        return replaced[real] is not None if real in replaced else os.path.exists(path)

    def choose(folder: str, names: list[str]) -> str | None:
        return next(filter(exists, (os.path.join(folder, name) for name in names)), None)

    loader = __import__("importlib.machinery").machinery.SourceFileLoader
    get_code = loader.get_code

    def get_replaced_code(self: Any, name: str) -> Any:
        text = replaced.get(os.path.realpath(self.path))
        return get_code(self, name) if text is None else compile(text, self.path, "exec")

    loader.get_code = get_replaced_code
    lit.TestingConfig.open = read
    lit.discovery.chooseConfigFileFromDir = choose


class Fatal(SystemExit):
    """Passes through lit's handlers as `sys.exit` would, and carries the message."""


def fatal(message: str) -> NoReturn:
    caller = sys._getframe(1)
    raise Fatal(f"{caller.f_code.co_filename}:{caller.f_lineno}: fatal: {message}")


def code_of(modules: list[Any]) -> list[Any]:
    """The functions, classes and methods that these modules have now."""
    classes = [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]
    kinds = (staticmethod, classmethod, property)
    values = [value for owner in [*modules, *classes] for value in vars(owner).values()]
    return [value for value in values if callable(value) or isinstance(value, kinds)]


def process_state() -> list[Any]:
    """What a process passes on to those that it starts, apart from its environment and folder."""
    umask = os.umask(0)
    os.umask(umask)
    limits = [value for name, value in vars(resource).items() if name.startswith("RLIMIT_")]
    state = [umask, os.nice(0), os.getuid(), os.getgid(), *map(resource.getrlimit, limits)]
    try:
        with open("/proc/self/status", "rb") as status, open("/proc/self/personality") as flags:
            inherited = (b"SigIgn", b"SigBlk", b"Cpus_allowed:", b"NoNewPrivs", b"Seccomp")
            state += [flags.read(), *(line for line in status if line.startswith(inherited))]
    except OSError:
        pass
    return state


def own_settings(config: Any) -> dict[str, Any]:
    """Reads and checks the `rlit_` attributes. A wrong type could silently disable a speed-up."""
    settings: dict[str, Any] = {}
    for name, default in OWN_SETTINGS.items():
        value = getattr(config, "rlit_" + name, default)
        if isinstance(default, bool):
            if isinstance(value, str):
                raise Fatal(f"config.rlit_{name} must be True or False, not {value!r}")
            settings[name] = bool(value)
        elif isinstance(value, (list, tuple, set)) and all(isinstance(t, str) for t in value):
            settings[name] = list(value)
        else:
            raise Fatal(f"config.rlit_{name} must be a list of programs' names, not {value!r}")
    return settings


def index_in(table: list[Any], value: Any) -> int:
    """Returns the index of `value`, adding it if it is new. Equal settings are thus sent once."""
    if value not in table:
        table.append(value)
    return table.index(value)


class Helper:
    def __init__(self, channel: int) -> None:
        self.channel = channel
        self.suite_cache: dict[str, Any] = {}
        self.config_cache: dict[Any, Any] = {}
        # rlit refers to these by index.
        self.directories: list[tuple[Any, Any]] = []
        self.tests: list[Any] = []
        self.worker: dict[str, Any] = {}

    def start(
        self,
        package: str | None,
        params: list[list[str]],
        sharded: bool,
        replaced: dict[str, str | None],
        settings: dict[str, Any],
    ) -> None:
        builtin = {}
        if package and os.path.isdir(package):
            sys.path.insert(0, package)
        elif package:
            builtin = run_launcher(package)
        self.lit = import_lit()
        if replaced:
            replace_configs(self.lit, replaced)
        self.modules = [m for name, m in sys.modules.items() if name.startswith("lit.")]
        self.pristine = self.state()
        self.plain_methods = {
            name: getattr(self.lit.formats.ShTest, name) for name in ("execute", *LISTING)
        }
        # An older lit hands even plain text to `re.sub` as a template.
        substitute = self.lit.TestRunner.applySubstitutions
        self.escapes_text = substitute(["x"], [("x", r"\\")]) == [r"\\"]
        self.retries = settings["maxRetriesPerTest"]
        if sharded and "TEST_TOTAL_SHARDS" in os.environ:
            # Bazel sets these too. With them, each piece of a GoogleTest program would run Bazel's
            # share of the cases and not its own.
            for name in ("GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE"):
                os.environ.pop(name, None)
        self.sharded = sharded
        self.timeout = settings["maxIndividualTestTime"]
        # The constructor's parameters vary with lit's version.
        constructor = self.lit.LitConfig.LitConfig
        known = constructor.__init__.__code__.co_varnames
        self.pass_env = [] if "pass_env" in known else settings["pass_env"]
        settings = {k: v for k, v in settings.items() if k in known and v is not None}
        self.lit_config = constructor(params={**builtin, **{k: v for k, v in params}}, **settings)
        self.lit_config.fatal = fatal

    def state(self) -> list[Any]:
        """Snapshots lit's code and the process. If a config changes it, tests run in Python."""
        return [code_of(self.modules), process_state()]

    def has_plain(self, form: object, method: str) -> bool:
        """Whether a format has this method as ShTest had it before any config was loaded."""
        function = getattr(getattr(form, method, None), "__func__", None)
        return function is self.plain_methods[method]

    def suite(self, path: str) -> dict[str, Any]:
        find = self.lit.discovery.getTests
        suite, _ = find(path, self.lit_config, self.suite_cache, self.config_cache)
        # Before release 24, lit has no --pass-env.
        for name in filter(os.environ.get, self.pass_env):
            suite.config.environment.setdefault(name, os.environ[name])
        return {
            "name": suite.name,
            "source_root": str(suite.source_root),
            "exec_root": str(suite.exec_root),
            "directory": self.add_directory(suite, suite.config),
        }

    def local(self, parent: int, path: list[str]) -> dict[str, Any]:
        suite, _ = self.directories[parent]
        load = self.lit.discovery.getLocalConfig
        config = load(suite, tuple(path), self.lit_config, self.config_cache)
        return self.add_directory(suite, config)

    def add_directory(self, suite: Any, config: Any) -> dict[str, Any]:
        """Returns what the search needs. Later configs can still change the rest."""
        self.directories.append((suite, config))
        suffixes, needs_python = list(config.suffixes), callable(config.parallelism_group)
        if "splitext" in self.plain_methods["getTestsForPath"].__code__.co_names:
            # An older lit compares whole extensions, so "" stands for files that have none.
            needs_python = needs_python or "" in suffixes
            suffixes = [suffix for suffix in suffixes if suffix.rfind(".") == 0]
        return {
            "id": len(self.directories) - 1,
            "suffixes": suffixes,
            "excludes": [name for name in config.excludes if isinstance(name, str)],
            "standalone_tests": bool(config.standalone_tests),
            "lists_tests": needs_python
            or not all(self.has_plain(config.test_format, method) for method in LISTING),
        }

    def list_tests(self, directory: int, path: list[str], is_folder: bool) -> list[dict[str, Any]]:
        """Asks a format for the tests of one folder or file."""
        suite, config = self.directories[directory]
        cores = self.lit.util.usable_core_count
        if self.sharded:
            self.lit.util.usable_core_count = lambda: CORES_WHEN_SHARDED
        if not is_folder:
            caches = (self.suite_cache, self.config_cache)
            found = self.lit.discovery.getTestsInSuite(suite, tuple(path), self.lit_config, *caches)
        elif config.test_format is not None:
            search = config.test_format.getTestsInDirectory
            found = search(suite, tuple(path), self.lit_config, config)
        else:
            found = []
        tests = [self.add_test(test) for test in found]
        self.lit.util.usable_core_count = cores
        return tests

    def add_test(self, test: Any) -> dict[str, Any]:
        self.tests.append(test)
        group = test.config.parallelism_group
        group = group(test) if callable(group) else group
        return {
            "id": len(self.tests) - 1,
            "path": "/".join(test.path_in_suite),
            "file": str(test.getFilePath()),
            "group": None if group is None else str(group),
            "is_shard": test.gtest_json_file is not None,
        }

    def finish(self) -> dict[str, Any]:
        """Returns every directory's settings, now that no config is left to change them."""
        lit_config = self.lit_config
        overridden = self.timeout not in (None, lit_config.maxIndividualTestTime)
        if overridden:
            lit_config.maxIndividualTestTime = self.timeout
        tables: dict[str, list[Any]] = {"features": [], "environments": [], "substitutions": []}
        patched = self.state() != self.pristine
        configs = [self.describe(config, tables, patched) for _, config in self.directories]
        groups = lit_config.parallelism_groups.items()
        return {
            "configs": configs,
            "features": [[str(name) for name in names] for names in tables["features"]],
            "environments": [
                {str(name): str(value) for name, value in environment.items()}
                for environment in tables["environments"]
            ],
            "substitutions": [
                [(str(old), str(new), self.is_template(new)) for old, new in pairs]
                for pairs in tables["substitutions"]
            ],
            "groups": {str(name): limit for name, limit in groups if limit is not None},
            "timeout_overridden": overridden,
            "per_test_coverage": lit_config.per_test_coverage,
            "release": self.lit.__versioninfo__[0],
            "warnings": lit_config.numWarnings,
            "errors": lit_config.numErrors,
        }

    def is_template(self, replacement: object) -> bool:
        is_escaped = self.escapes_text and isinstance(replacement, str)
        return "\\" in str(replacement) and not is_escaped

    def substitute(self, pattern: str, template: str, line: str) -> str:
        try:
            return re.sub(pattern, template, line)
        except (re.error, IndexError) as error:
            raise Fatal(error) from None

    def describe(self, config: Any, tables: dict[str, list[Any]], patched: bool) -> dict[str, Any]:
        form, group = config.test_format, config.parallelism_group
        substitutions = [*getattr(form, "extra_substitutions", ()), *config.substitutions]
        text = (str, self.lit.TestingConfig.SubstituteCaptures)
        native = (
            not patched
            and self.has_plain(form, "execute")
            and all(isinstance(old, str) and isinstance(new, text) for old, new in substitutions)
        )
        # An older lit does not know --max-retries-per-test.
        if self.retries is not None and getattr(config, "test_retry_attempts", None) is None:
            config.test_retry_attempts = self.retries
        timeout = getattr(config, "maxIndividualTestTime", 0)
        return {
            "native": native,
            "features": index_in(tables["features"], config.available_features),
            "environment": index_in(tables["environments"], config.environment),
            "substitutions": index_in(tables["substitutions"], substitutions),
            "unsupported": bool(config.unsupported),
            "limit_to_features": list(config.limit_to_features),
            "recursive_expansion_limit": config.recursiveExpansionLimit,
            "pipefail": bool(config.pipefail),
            "external_shell": native and bool(form.execute_external),
            "preamble": list(form.preamble_commands) if native else [],
            "retries": getattr(config, "test_retry_attempts", None) or 0,
            "timeout": timeout or self.lit_config.maxIndividualTestTime or 0,
            "group": None if group is None or callable(group) else str(group),
            **own_settings(config),
        }

    def load_worker(self, source: str) -> None:
        exec(compile(source, "<rlit worker>", "exec"), self.worker)  # noqa: S102

    def fork_worker(self, ended: list[int]) -> Any:
        return self.worker["fork"](self, ended)

    def run(self, job: dict[str, Any]) -> Any:
        return self.worker["run"](self, job)

    def send(self, reply: dict[str, Any]) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        with open(self.channel, "wb", closefd=False) as stream:
            stream.write(json.dumps(reply, ensure_ascii=False).encode("utf-8", "replace") + b"\n")

    def serve(self) -> None:
        self.send({"Ok": None})
        with open(self.channel, "rb", closefd=False) as requests:
            for line in requests:
                ((method, arguments),) = json.loads(line).items()
                try:
                    reply = {"Ok": getattr(self, method)(**arguments)}
                except (Fatal, ImportError) as error:
                    reply = {"Err": str(error)}
                except SystemExit as error:
                    reply = {"Err": f"a config exited with {error.code!r}"}
                except Exception:  # noqa: BLE001
                    reply = {"Err": __import__("traceback").format_exc().rstrip()}
                self.send(reply)


def main() -> None:
    channel = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        Helper(channel).serve()
    except (KeyboardInterrupt, ConnectionError):
        pass
    # Configs clean up in exit handlers. The rest of Python's shutdown only takes time.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
