"""Talks to a project's build backend. Runs on Python 3.6 and newer, from the project's root.

inspect: writes the project's name and requirements, and what the backend needs beyond what it declared.
develop: installs the project, in editable form, into the running virtual environment.
"""

import configparser
import email.parser
import glob
import importlib
import json
import os
import re
import shlex
import site
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import zipfile


def load_backend(options):
    backend = options["backend"]
    # The standard library, then the backend's own packages, and only then whatever the tests use.
    standard = [path for path in sys.path[1:] if path.startswith(sys.base_prefix) and "-packages" not in path]
    others = [path for path in sys.path[1:] if path not in standard]
    sys.path[:] = [os.path.abspath(path) for path in backend["path"]] + standard
    site.addsitedir(options["buildFolder"])
    sys.path.extend(others)
    os.environ["PYTHONPATH"] = options["buildFolder"]
    module, _, attribute = backend["name"].partition(":")
    loaded = importlib.import_module(module)
    for name in filter(None, attribute.split(".")):
        loaded = getattr(loaded, name)
    if module.startswith("setuptools"):
        sys.path.insert(0, os.getcwd())  # Setup scripts import the package to learn its version.
    return loaded


def attempt(action):
    try:
        return action()
    except (Exception, SystemExit):
        traceback.print_exc()
        return None


def write_metadata(backend, folder):
    """Returns the dist-info folder that it wrote into `folder`."""
    if hasattr(backend, "prepare_metadata_for_build_wheel"):
        with tempfile.TemporaryDirectory(dir=folder) as empty:
            name = backend.prepare_metadata_for_build_wheel(empty)
            os.rename(os.path.join(empty, name), os.path.join(folder, name))
        return os.path.join(folder, name)
    return unpack(backend.build_wheel, folder, lambda name: ".dist-info/" in name)


def unpack(build, folder, wanted=lambda name: True):
    with tempfile.TemporaryDirectory() as wheels:
        with zipfile.ZipFile(os.path.join(wheels, build(wheels))) as wheel:
            names = list(filter(wanted, wheel.namelist()))
            wheel.extractall(folder, names)
    return os.path.join(folder, next(name.split("/")[0] for name in names if ".dist-info/" in name))


def inspect(options):
    backend = load_backend(options)
    answer = {"name": None, "requires": [], "buildRequires": []}
    hook = getattr(backend, "get_requires_for_build_editable", None)
    hook = hook or getattr(backend, "get_requires_for_build_wheel", list)
    answer["buildRequires"] = list(attempt(hook) or [])
    with tempfile.TemporaryDirectory() as folder:
        info = attempt(lambda: write_metadata(backend, folder))
        if info:
            with open(os.path.join(info, "METADATA"), encoding="utf-8") as file:
                metadata = email.parser.HeaderParser().parse(file)
            answer.update(name=metadata["Name"], requires=metadata.get_all("Requires-Dist", []))
    with open(options["answer"], "w") as file:
        json.dump(answer, file)


def develop(options):
    if not os.path.isdir(options["folder"]):
        return
    os.chdir(options["folder"])
    packages = os.path.join(sys.prefix, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")
    backend = options.get("backend") and attempt(lambda: load_backend(options))
    info = hasattr(backend, "build_editable") and attempt(lambda: unpack(backend.build_editable, packages))
    if not info:
        # Backends from before editable wheels, and folders of code that are no package.
        roots = [root for root in ("src", "lib") if is_source_root(root)] + ["."]
        with open(os.path.join(packages, "project.pth"), "ab") as file:
            file.writelines(os.fsencode(os.path.abspath(root)) + b"\n" for root in roots)
        info = backend and attempt(lambda: write_metadata(backend, packages))
        if has_extensions():
            subprocess.call([sys.executable, "setup.py", "build_ext", "--inplace"])
    if info:
        write_scripts(info)
    elif options.get("name"):
        write_bare_metadata(options["name"], packages)


def is_source_root(folder):
    has_code = glob.glob(folder + "/*.py") or glob.glob(folder + "/*/*.py")
    return has_code and not os.path.exists(folder + "/__init__.py")


def has_extensions():
    if not os.path.exists("setup.py"):
        return False
    with open("setup.py", "rb") as file:
        return b"ext_modules" in file.read()


def write_bare_metadata(name, packages):
    info = os.path.join(packages, re.sub(r"\W+", "_", name) + "-0.dist-info")
    os.mkdir(info)
    with open(os.path.join(info, "METADATA"), "w", encoding="utf-8") as file:
        file.write("Metadata-Version: 2.1\nName: %s\nVersion: 0\n" % name)


def write_scripts(info):
    entry_points = configparser.ConfigParser(delimiters=("=",), interpolation=None)
    entry_points.optionxform = str
    entry_points.read(os.path.join(info, "entry_points.txt"), encoding="utf-8")
    if not entry_points.has_section("console_scripts"):
        return
    for name, target in entry_points.items("console_scripts"):
        module, _, function = target.split("[")[0].strip().partition(":")
        path = os.path.join(sysconfig.get_path("scripts"), os.path.basename(name))
        if os.path.islink(path):
            continue
        with open(path, "w", encoding="utf-8") as file:
            # Valid as both shell and Python: a first line cannot name an interpreter whose path has a space.
            file.write("#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n" % shlex.quote(sys.executable))
            file.write("import sys\nfrom %s import %s\nsys.exit(%s())\n" % (module, function.split(".")[0], function))
        os.chmod(path, 0o755)


if __name__ == "__main__":
    {"inspect": inspect, "develop": develop}[sys.argv[1]](json.loads(sys.argv[2]))
