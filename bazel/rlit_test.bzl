"""A test rule that runs lit tests with rlit. Copy this file into your workspace."""

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _runnable(file):
    # A test starts in its workspace's folder of the runfiles tree.
    return "./" + file.short_path

def _rlit_test_impl(ctx):
    # The tests go in a file, since thousands would not fit on a command line.
    folders = depset([_runnable(tool).rpartition("/")[0] for tool in ctx.files.tools]).to_list()
    lines = ["--path=" + folder for folder in folders] + [_runnable(src) for src in ctx.files.srcs]
    arguments = ctx.actions.declare_file(ctx.label.name + ".args")
    ctx.actions.write(arguments, "\n".join(lines) + "\n")

    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    command = [_runnable(ctx.executable.rlit), "-v", "@" + _runnable(arguments)]
    text = '#!/bin/sh\nexec %s "$@"\n' % " ".join([_quote(word) for word in command])
    ctx.actions.write(script, text, is_executable = True)

    files = [arguments, ctx.executable.rlit] + ctx.files.srcs + ctx.files.data + ctx.files.tools
    runfiles = ctx.runfiles(files = files)
    for target in [ctx.attr.rlit] + ctx.attr.data + ctx.attr.tools:
        runfiles = runfiles.merge(target[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

rlit_test = rule(
    implementation = _rlit_test_impl,
    doc = "Runs lit tests as one Bazel test, which `shard_count` spreads over workers.",
    test = True,
    attrs = {
        "srcs": attr.label_list(
            doc = "The test files.",
            allow_files = True,
            allow_empty = False,
            mandatory = True,
        ),
        "data": attr.label_list(
            doc = "The suite's config files, and whatever else the tests read.",
            allow_files = True,
        ),
        "tools": attr.label_list(
            doc = "Programs that RUN lines call by name. Their folders go first on PATH.",
            allow_files = True,
        ),
        "rlit": attr.label(
            doc = "The rlit program.",
            allow_files = True,
            executable = True,
            cfg = "target",
            mandatory = True,
        ),
    },
)
